import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from search.document import Section
from tests.pdf_files import lines, pdf
from tse_spider.extract import Link, UnreadableError, extract, registry


def read_pdf(body):
    return extract("http://site.test/a.pdf", body, "application/pdf")


def reason_for(body):
    with pytest.raises(UnreadableError) as rejection:
        read_pdf(body)
    return rejection.value.reason


def test_each_page_is_a_section_that_links_to_it():
    page = read_pdf(
        pdf(lines("On bees", "and wasps.", "More"), "", lines("hyphen-", "ated"), title="Insects")
    )
    assert (page.title, page.language, page.filetype) == ("Insects", "de", "pdf")
    assert page.sections == [
        Section("page=1", "Opening", "On bees and wasps.\nMore"),
        Section("page=3", "", "hyphenated"),
    ]
    assert page.links == [Link("http://site.test/next.html", "On bees")]


@pytest.mark.parametrize("title", ["", "Microsoft Word - draft3", "paper.dvi"])
def test_the_first_line_stands_for_a_missing_or_useless_title(title):
    assert read_pdf(pdf(lines("On bees", "text"), title=title)).title == "On bees"


def test_a_pdf_that_cannot_be_read_is_skipped_with_its_reason():
    locked = (
        f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'1' * 64}> /U <{'2' * 64}> >> /ID [<00> <00>]"
    )
    assert reason_for(pdf(lines("secret"), trailer=locked)) == "encrypted"
    assert reason_for(pdf("0 0 100 100 re f")) == "pdf-without-text"
    assert reason_for(b"<html>Not found") == reason_for(b"") == "damaged"
    assert reason_for(pdf(*[""] * 10_001)) == "too-large"


def test_a_pdf_that_would_take_for_ever_is_given_up_and_the_next_is_read(monkeypatch):
    monkeypatch.setattr(registry, "MAX_SECONDS", 0.3)
    each_draws_the_next = [f"/X{level + 1} Do " * 50 for level in range(10)]
    assert reason_for(pdf("/X0 Do", forms=[*each_draws_the_next, lines("x")])) == "too-large"
    assert read_pdf(pdf(lines("fine"))).title == "fine"


def test_no_damage_to_a_pdf_gets_past_a_reason():
    sound, chance, outcomes = pdf(lines("On bees"), lines("and wasps")), random.Random(1), set()
    for _ in range(300):
        body = bytearray(sound)
        for _ in range(chance.randrange(30)):
            body[chance.randrange(len(body))] = chance.randrange(256)
        try:
            outcomes.add(read_pdf(bytes(body)).filetype)
        except UnreadableError as error:
            outcomes.add(error.reason)
    assert outcomes == {"pdf", "damaged", "pdf-without-text"}


def test_threads_get_their_own_files_back():
    titles = [f"title {number}" for number in range(20)]
    with ThreadPoolExecutor(4) as threads:
        assert [
            page.title for page in threads.map(read_pdf, (pdf(lines(title)) for title in titles))
        ] == titles


@pytest.mark.parametrize("title", ["PowerPoint Presentation", "budget_v3.xlsx", r"\(anonymous\)", ""])
def test_the_large_heading_stands_for_a_useless_title(title):
    heading = "BT /F 24 Tf 50 600 Td 30 TL (Budget for) Tj T* (next year) Tj ET"
    text = lines("The text", "of the page", "goes on").replace("700", "500")
    assert read_pdf(pdf(f"{lines('Acme Ltd')} {heading} {text}", title=title)).title == "Budget for next year"


def test_a_page_number_is_no_title():
    assert read_pdf(pdf(lines("Page 1 of 1", "On bees", "text"))).title == "On bees"


def test_a_word_that_is_split_at_a_hyphen_is_kept_both_ways():
    page = read_pdf(pdf(lines("The self-", "service desk")))
    assert (page.sections[0].text, page.alt_text) == ("The selfservice desk", "self-service")


def test_arabic_from_a_browser_is_read_as_typed_and_dated():
    page = read_pdf(Path(__file__).with_name("arabic-from-chromium.pdf").read_bytes())
    assert (page.title, page.language) == ("سياسة الإجازة السنوية", "ar")
    for words in (
        "يحق لكل موظف الحصول على إجازة",
        "على الأقل",
        "لا يمكن ترحيل",
        "שלום עולם",
        "مرحبا بالعالم",
    ):
        assert words in page.sections[0].text
    assert page.published == page.modified == "2027-01-03T04:11:02+00:00"
