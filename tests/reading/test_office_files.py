import json
import random
import re

import pytest

from search.document import text_of
from tests.loopback import Response
from tests.office_files import docx, edited, kitchen_file
from tests.processes import ROOT
from tse_spider.extract import UnreadableError, extract, format_of
from tse_spider.extract.content import RawDocument
from tse_spider.extract.registry import read_document

SITE = "https://site.test/files/"
BINARY = "application/octet-stream"
DOCUMENTS = ("docx", "doc", "odt", "epub", "pptx", "ppt", "odp")
WORKBOOKS = ("xlsx", "xls", "ods")


def read(name, body, content_type=BINARY, **headers):
    body = body.encode() if isinstance(body, str) else body
    return extract(SITE + name, body, content_type, [(k.replace("_", "-"), v) for k, v in headers.items()])


def reason_for(name, body):
    with pytest.raises(UnreadableError) as error:
        read(name, body)
    return error.value.reason


def sections(content):
    return {section.heading: section.text for section in content.sections}


@pytest.mark.parametrize("suffix", [*DOCUMENTS, "rtf"])
def test_a_document_or_presentation_has_its_title_date_links_and_sections(suffix):
    content = read(f"k.{suffix}", kitchen_file(suffix))
    assert (content.title, content.filetype) == ("Kitchen plan", suffix)
    assert content.modified.startswith("2027-01-03")
    assert "https://site.test/manual.html" in [link.url for link in content.links]
    assert "marzipan" in text_of(content.sections)  # a footnote
    if suffix != "rtf":  # whose headings are only bold text
        assert "explain it" in sections(content)["Ovens"]
        assert sections(content)["Fridges"].startswith("cold\ncolder")


@pytest.mark.parametrize("suffix", WORKBOOKS)
def test_a_workbook_has_a_section_for_each_sheet_and_the_links_of_its_cells(suffix):
    content = read(f"k.{suffix}", kitchen_file(suffix))
    assert (content.title, content.filetype) == ("Stock", suffix)
    assert content.modified.startswith("2027-01-03")
    assert sections(content) == {"Fruit": "apple 12553.5\nsupplier", "Veg": "leek 3"}
    assert [link.url for link in content.links] == ["https://site.test/supplier"]


def test_a_slide_without_a_title_is_a_section_of_its_own():
    slides = read("k.pptx", kitchen_file("pptx")).sections
    assert [slide.anchor for slide in slides] == [f"slide-{number}" for number in range(1, 6)]
    assert (slides[3].heading, slides[3].text) == ("", "Untitled slide text")


def test_a_hidden_sheet_is_left_out_and_a_sole_sheet_keeps_its_name():
    body = edited("xlsx", "xl/workbook.xml", b'sheetId="1" state="visible"', b'sheetId="1" state="hidden"')
    assert sections(read("k.xlsx", body)) == {"Veg": "leek 3"}


@pytest.mark.parametrize("suffix", ["docx", "odt"])
def test_a_relative_link_leads_to_a_file_beside_the_document(suffix):
    assert SITE + "other.docx" in [link.url for link in read(f"k.{suffix}", kitchen_file(suffix)).links]


def test_a_file_without_a_real_title_or_a_date_has_its_name_and_the_time_of_its_last_change():
    body, changed = docx("&lt;b&gt;plain", title="Document1"), "Tue, 02 Jun 2026 10:00:00 GMT"
    content = read("Q3_budget-final.docx", body, last_modified=changed)
    assert (content.title, content.modified) == ("Q3 budget-final", "2026-06-02T10:00:00+00:00")
    assert text_of(content.sections) == "<b>plain"
    assert read("a.docx", body, last_modified=changed, date=changed).modified is None


@pytest.mark.parametrize(
    ("name", "content_type", "disposition", "filetype"),
    [
        ("a.DOCX", "application/zip", "", "docx"),
        ("a.docx?v=2", "application/msword", "", "docx"),
        ("a.csv", "application/vnd.ms-excel", "", "csv"),
        ("a.ipynb", "application/json", "", "ipynb"),
        ("a.rst", "text/plain; charset=utf-8", "", "rst"),
        ("get", "application/vnd.ms-excel", "", "xls"),
        ("get.php?id=1", "application/force-download", 'attachment; filename="a; b.odt"', "odt"),
        ("get", BINARY, "attachment; filename=a.bin; filename*=UTF-8''%C3%A9.pptx", "pptx"),
        ("File:a.docx", "text/html", "", "html"),
        ("a.docx", "image/png", "", None),
        ("a.zip", "application/zip", "", None),
        ("get", BINARY, "attachment; filename=setup.exe", None),
    ],
)
def test_the_format_is_known_however_a_server_labels_it(name, content_type, disposition, filetype):
    format = format_of(SITE + name, content_type, disposition)
    assert (format and format.filetype) == filetype


@pytest.mark.parametrize(
    "name", ["filename*=utf-8''Caf%C3%A9.docx", 'filename="CafÃ©.docx"', "filename=Café.docx"]
)
def test_the_name_of_a_download_is_decoded(name):
    assert read("get", docx("x"), content_disposition=f"attachment; {name}").title == "Café"


def test_a_download_without_a_name_is_known_by_its_bytes():
    kinds = ("docx", "xls", "xlsx", "odp")
    assert tuple(read("7f3a", kitchen_file(kind)).filetype for kind in kinds) == kinds
    assert reason_for("7f3a", b"\x7fELF") == "content-type"


@pytest.mark.parametrize("saved", ["<table><tr><td>leek<td>3<tr><td>kale<td>4", "leek\t3\r\nkale\t4\r\n"])
def test_a_table_that_is_exported_under_the_name_of_a_workbook_is_read(saved):
    content = read("stock.xls", saved)
    assert (content.title, text_of(content.sections)) == ("stock", "leek 3\nkale 4")


@pytest.mark.parametrize(
    "saved",
    [
        'name,note\nÉva,"a, b"\nBo,<i>\n',
        "\ufeffname;note\r\nÉva;a, b\r\n;\r\nBo;<i>",
        'sep=;\nname;note\n"Éva";"a, b"\nBo;<i>\n\x1a',
        "name\tnote\rÉva\ta, b\rBo\t<i>\r".encode("utf-16"),
        'name, note\nÉva, "a, b"\nBo, <i>\n'.encode("cp1252"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved):
    content = read("staff_list.csv", saved, "text/csv")
    assert (content.title, text_of(content.sections)) == ("staff list", "name note\nÉva a, b\nBo <i>")


def test_a_table_too_large_for_html_keeps_every_row_and_link():
    rows = [f"a{number}\tb" for number in range(30_000)]
    content = read("big.tsv", "\n".join([*rows, f"{SITE}x\tend"]))
    assert text_of(content.sections).split("\n") == [row.replace("\t", " ") for row in rows] + [
        f"{SITE}x end"
    ]
    assert [link.url for link in content.links] == [f"{SITE}x"]


def test_a_notebook_has_its_text_and_code_but_no_images():
    output = {"data": {"text/plain": ["0.93"], "image/png": "iVBORw0KGgo"}}
    cells = [
        {"cell_type": "markdown", "source": ["# Churn\n", "See [the data](data.csv)."]},
        {"cell_type": "code", "source": "if a<b:\n    fit()", "outputs": [output]},
    ]
    content = read("n.ipynb", json.dumps({"cells": cells}))
    assert (content.title, content.links[0].url) == ("Churn", SITE + "data.csv")
    assert sections(content) == {"Churn": "See the data.\nif a<b:\n\tfit()\n0.93"}
    assert reason_for("n.ipynb", "{}") == reason_for("n.ipynb", '{"cells": 1}') == "damaged"


def test_restructured_text_keeps_the_words_of_directives_that_only_sphinx_knows():
    text = (
        "Bees\n====\n\n:Date: 2026-03-04\n\nSee :ref:`the hive <hive>` and `wax <wax.html>`_.\n\n"
        "Calls\n-----\n\n.. function:: swarm(size)\n\n   Leaves in May.\n\nEnd\n---\n\nDone."
    )
    content = read("bees.rst", text)
    assert (content.title, content.published, content.links[0].url) == (
        "Bees",
        "2026-03-04",
        SITE + "wax.html",
    )
    assert "See the hive and wax." in sections(content)["Bees"]
    assert sections(content)["Calls"].split() == ["swarm(size)", "Leaves", "in", "May."]
    assert [section.anchor for section in content.sections[1:]] == ["calls", "end"]


def test_restructured_text_reads_no_other_file_and_no_url(tmp_path, serve_site, monkeypatch):
    secret, site = tmp_path / "secret.svg", serve_site({"/secret": Response("hunter2")})
    secret.write_text("<svg><text>hunter2</text></svg>")
    (tmp_path / "docutils.conf").write_text("[general]\nfile_insertion_enabled: yes\nraw_enabled: yes")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DOCUTILSCONFIG", str(tmp_path / "docutils.conf"))
    directives = [
        f"include:: {secret}",
        f"raw:: html\n   :file: {secret}",
        f"raw:: html\n   :url: {site / 'secret'}",
        f"csv-table::\n   :file: {secret}",
        f"csv-table::\n   :url: {site / 'secret'}",
        f"image:: {secret}\n   :loading: embed",
        f"figure:: file://{secret}\n   :loading: embed\n   :figwidth: image",
    ]
    text = "Kept.\n\n" + "\n\n".join(f".. {each}" for each in directives)
    content = read_document(RawDocument(SITE + "a.rst", text.encode(), BINARY, []))
    assert "Kept." in repr(content)
    assert "hunter2" not in repr(content)
    assert not site.hits


def test_no_function_of_anydoc_that_can_upload_a_file_is_used():
    sources = "".join(path.read_text() for path in (ROOT / "tse_spider").rglob("*.py"))
    assert set(re.findall(r"\banydoc\.([a-z]\w+)", sources)) == {"format_from_bytes", "to_document"}
    assert not re.search(r"from anydoc import.*\b[a-z]+_", sources)


def test_a_bad_file_gets_its_reason_and_the_next_is_read():
    assert reason_for("a.docx", docx("a" * 140_000_000)) == "too-large"
    assert reason_for("a.docx", docx("x")[:200]) == reason_for("a.ppt", b"") == "damaged"
    assert read("a.docx", docx("fine")).sections[0].text == "fine"


def test_no_damage_to_a_file_gets_past_a_reason():
    chance, outcomes = random.Random(1), set()
    for suffix in ("docx", "doc", "xls", "pptx", "ods", "rtf"):
        sound = kitchen_file(suffix)
        for _ in range(30):
            body = bytearray(sound)
            for _ in range(chance.randrange(40)):
                body[chance.randrange(len(body))] = chance.randrange(256)
            try:
                read(f"a.{suffix}", bytes(body))
                outcomes.add("read")
            except UnreadableError as error:
                assert "crashed" not in str(error)
                outcomes.add(error.reason)
    assert {"read", "damaged"} <= outcomes


def test_every_public_file_is_read_except_the_encrypted_one(public_data):
    files = {path.name: path.read_bytes() for path in (public_data / "office").iterdir()}
    assert reason_for("a.xlsx", files.pop("password_protected.xlsx")) == "encrypted"
    contents = {name: read(name, body) for name, body in files.items()}
    assert all(content.title and name.endswith(content.filetype) for name, content in contents.items())
    without_text = {name for name, content in contents.items() if not content.sections}
    assert without_text == {"empty.xlsx", "picture.pptx", "test-image-jpg-mime.pptx"}
