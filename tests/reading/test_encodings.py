import re

import pytest

# Where w3lib and html5lib differ: a declaration in a script or a style, a name with a space at its end, and a
# quoted `utf-8`, which valid UTF-8 does not need.
KNOWN_DIFFERENCE = re.compile(rb"""<(script|style)[^>]*>[^>]*<meta|"Content-Type "|charset='utf-8'.>""")


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("Привет, мир".encode("utf-8-sig"), "text/html; charset=windows-1251"),
        ("Привет, мир".encode("utf-16"), "text/html"),
        ("<meta charset=utf-8>Привет, мир".encode("koi8-r"), "text/html; charset=KOI8-R"),
        ("<meta charset=windows-1251>Привет, мир".encode("cp1251"), "text/html; charset=nonsense"),
        ("Привет, мир".encode(), "text/html"),
        ("Привет, мир".encode("cp1251"), "text/plain; charset=windows-1251"),
    ],
)
def test_the_mark_beats_the_header_which_beats_the_meta_tag(text_of, body, content_type):
    assert text_of(body, content_type=content_type) == "Привет, мир"


def test_a_page_that_is_cut_off_in_a_meta_tag_is_read(text_of):
    assert text_of(b"text<meta") == "text"


def test_latin_1_means_windows_1252(text_of):
    assert text_of(b"\x93caf\xe9\x94", content_type="text/html; charset=iso-8859-1") == "“café”"


def test_declarations_are_found_as_the_html5lib_tests_say(public_data, read):
    probe = " Mañana, el niño comerá crème brûlée à São Paulo".encode("cp1252")
    wrong, checked = [], 0
    for path in sorted((public_data / "encoding").glob("*.dat")):
        for data, label in re.findall(rb"#data\n(.*?)\n#encoding\n(\S+)", path.read_bytes(), re.DOTALL):
            page = read(data + b"\"'>\"'>--></script></style></title><p>" + probe)
            expected = probe.decode(label.decode(), "replace")
            checked += 1
            if not page.sections[-1].text.endswith(expected[-30:]):
                wrong.append(data)
    assert checked == 82
    assert [data for data in wrong if not KNOWN_DIFFERENCE.search(data)] == []
    assert len(wrong) <= 6
