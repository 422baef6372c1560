import json

import pytest

from tests.pdf_files import lines, pdf
from tse_spider.exchange.formats import cs50_index

SETS = ["letters-0", "letters-2", "letters-5", "letters-6", "letters-6-slash-seed"]
SETS += ["toscrape-0", "toscrape-1", "toscrape-2", "wikipedia-0", "wikipedia-1"]


def urls_by_number(directory):
    return {path.name: path.read_bytes().partition(b"\n")[0].decode() for path in directory.glob("[0-9]*")}


def counts_in(index, urls):
    entries = (line.split() for line in index.read_text().splitlines())
    return {
        (word, urls[page]): int(count)
        for word, *pairs in entries
        for page, count in zip(pairs[::2], pairs[1::2], strict=True)
    }


def test_a_page_directory_comes_out_as_it_went_in(collection, page_directory, tmp_path):
    crawled = page_directory({"a": b"<p>caf\xe9\r\n", "b.txt": "1 < 2"})
    collection.load(crawled)
    exported = collection.export("cs50", tmp_path / "out")
    assert {path.name: path.read_bytes() for path in exported.iterdir()} == {
        path.name: path.read_bytes() for path in crawled.iterdir()
    }
    assert "2 unchanged" in collection.load(exported)


@pytest.mark.parametrize("run_postings", [1, cs50_index.RUN_POSTINGS])
def test_the_index_follows_the_courses_word_rule(
    collection, page_directory, tmp_path, monkeypatch, run_postings
):
    monkeypatch.setattr(cs50_index, "RUN_POSTINGS", run_postings)
    pages = {
        "a": "<p title=no>The cat's CAT&amp;<script>var</script>",
        "b": "cats<b>cat2cat",
        "c": pdf(lines("cat")),
    }
    collection.load(page_directory(pages))
    index = collection.export("cs50-index", tmp_path / "index").read_text()
    assert index == "amp 1 1\ncat 1 2 2 2 3 2\ncats 2 1\nopening 3 1\nthe 1 1\nvar 1 1\n"


def test_a_bad_page_file_is_named_and_the_rest_are_kept(collection, page_directory):
    crawled = page_directory({"a": "one"})
    (crawled / "2").write_text("no url\n0\ntwo")
    (crawled / "3").write_text("http://site.test/c\n<html>")
    (crawled / "4").mkdir()
    (crawled / "10").write_bytes("http://site.test/d\r\n1\r\nten".encode("utf-8-sig"))
    places = [line.split(": ")[1] for line in collection.load(crawled, status=1).splitlines()[:-1]]
    assert places == [f"{crawled}/2, line 1", f"{crawled}/3, line 2", f"{crawled}/4"]
    assert [page["text"] for page in collection.pages().values()] == ["one", "ten"]


@pytest.mark.parametrize("name", SETS)
def test_the_courses_crawls_give_the_courses_indexes(collection, public_data, tmp_path, name):
    folder = public_data / "cs50" / name
    collection.load(folder / "pages")
    ours = {str(page["id"]): url for url, page in collection.pages().items()}
    theirs = urls_by_number(folder / "pages")
    dropped = set(theirs.values()) - set(ours.values())
    assert dropped == (
        {"http://cs50tse.cs.dartmouth.edu/tse/letters/index.html"} if "slash" in name else set()
    )
    expected = {
        key: count for key, count in counts_in(folder / "index", theirs).items() if key[1] not in dropped
    }
    assert counts_in(collection.export("cs50-index", tmp_path / "index"), ours) == expected


@pytest.mark.parametrize("name", ["letters-5", "letters-6"])
def test_counting_gives_the_courses_pages_and_scores(collection, public_data, name):
    folder = public_data / "cs50" / name
    collection.load(folder / "pages")
    urls = urls_by_number(folder / "pages")
    cases = [json.loads(line) for line in (folder / "queries.jsonl").read_text().splitlines()]
    assert cases
    for case in cases:
        hits = collection.search(case["query"], rank="count", match="all", limit=100)
        expected = {urls[str(page)]: score for page, score in case["results"]}
        assert {hit.url: hit.score for hit in hits} == expected, case["query"]
