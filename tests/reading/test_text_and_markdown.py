import gzip
import random

import pytest

from search.document import Section
from tse_spider.extract import UnreadableError, format_of


@pytest.mark.parametrize(
    ("name", "content_type", "filetype"),
    [
        ("a", "TEXT/HTML; charset=utf-8", "html"),
        ("a.pdf", "text/html", "html"),
        ("a", "", "html"),
        ("a", "text/plain", "txt"),
        ("README.MD?raw=1", "text/plain", "md"),
        ("a.pdf", "application/octet-stream", "pdf"),
        ("a.bin", "application/octet-stream", None),
        ("a.html", "image/png", None),
    ],
)
def test_the_type_decides_and_the_name_helps_a_vague_one(name, content_type, filetype):
    format = format_of(f"http://site.test/{name}", content_type)
    assert (format and format.filetype) == filetype


def test_plain_text_is_titled_by_its_first_line_and_unwrapped(read):
    page = read("=====\r\n\r\nBee <b>\r\n\r\nto be or\r\n  not\0to be", content_type="text/plain")
    assert (page.title, page.filetype) == ("Bee <b>", "txt")
    assert page.sections == [Section(text="=====\nBee <b>\nto be or not to be")]


def test_binary_data_under_a_text_type_is_skipped(read):
    with pytest.raises(UnreadableError, match="binary"):
        read(gzip.compress(random.Random(1).randbytes(5000), mtime=0), content_type="text/plain")


def test_markdown_has_sections_and_links(read):
    text = "[Next](b.md)\n\n# Use `tse`, now\n**Bold** <script>x</script>\n\n"
    text += "## Use tse now\n\n|a|b|\n|-|-|\n|c|d|"
    page = read(text, content_type="text/markdown")
    assert (page.title, page.filetype) == ("Use tse, now", "md")
    assert page.sections == [
        Section(text="Next"),
        Section("use-tse-now", "Use tse, now", "Bold"),
        Section("use-tse-now-1", "Use tse now", "a b\nc d"),
    ]
    assert [link.url for link in page.links] == ["http://site.test/docs/b.md"]


def test_front_matter_names_the_page_and_is_not_text(read):
    page = read('---\r\ntitle: "Bees"\r\nlang: de\r\n---\r\nText', content_type="text/markdown")
    assert (page.title, page.language, page.sections) == ("Bees", "de", [Section(text="Text")])
