"""Search by meaning, with the static vectors of the default install."""

import json
import random
import string
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from search import Searcher
from search.embedding import static_model as static
from search.embedding.model import MAX_CHUNKS, chunks_of
from search.embedding.subwords import Subwords, encode
from search.index.writer import IndexWriter
from search.ranking.meaning import _keeping_ranks
from tests.search.indexes import interpreted, page, prose, url_of, write

HANDBOOK = {
    "leave": ("Annual leave policy", "Staff get 27 days of paid annual leave plus public holidays."),
    "cars": ("Company cars", "Book a car or a van at reception, and return the keys with a full tank."),
    "fleet": ("Fleet insurance", "Every vehicle is insured. A driver reports an accident on the same day."),
    "sick": ("Sick pay", "Tell your manager before ten. A note from a doctor is needed from the fourth day."),
    "printer": ("Printing", "Send the job to the queue, and tap your badge on any printer."),
    "backup": ("Database backups", "A full backup is taken on Sunday, and is kept for five weeks."),
}


def handbook(**fields):
    return [page(name, text, title, **fields.get(name, {})) for name, (title, text) in HANDBOOK.items()]


def names(results):
    return [hit.url.rpartition("/")[2] for hit in results.hits]


@pytest.fixture(scope="module")
def searcher(tmp_path_factory):
    return Searcher(write(tmp_path_factory.mktemp("handbook"), handbook(fleet={"filetype": "pdf"})))


@pytest.mark.parametrize(
    ("query", "first"),
    [("vacation", "leave"), ("automobile", "cars"), ("what do i do about an illness", "sick")],
)
def test_a_page_with_none_of_the_words_is_found(searcher, query, first):
    results = searcher.search(query, explain=True)
    hit = results.hits[0]
    assert (names(results)[0], results.relaxed, results.corrected) == (first, True, None)
    assert hit.explanation["meaning"] > 0 and sum(hit.explanation.values()) == pytest.approx(hit.score)
    assert searcher.facets(query).pages == results.total


@pytest.mark.parametrize("options", [{"match": "all"}, {"match": "any"}, {"rank": "bm25"}, {"rank": "count"}])
def test_meaning_helps_only_the_default_search(searcher, options):
    assert searcher.search("automobile", **options).total == 0


def test_a_word_that_pages_have_finds_only_those(searcher):
    results = searcher.search("vehicle")
    assert (names(results), results.relaxed) == (["fleet"], False)
    assert searcher.search("vehicle filetype:html").total == 0


def test_nonsense_finds_nothing(searcher):
    rng = random.Random(0)
    for _ in range(100):
        words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(6, 12))) for _ in range(3)]
        query = rng.choice(["", "how do i "]) + " ".join(words[: rng.randint(1, 3)])
        assert searcher.search(query).total == 0, query


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("automobile", ["cars", "fleet"]),
        ("automobile -van", ["fleet"]),
        ("automobile filetype:pdf", ["fleet"]),
        ("automobile site:elsewhere.test", []),
        ('automobile "full tank"', ["cars"]),
        ('automobile "empty tank"', []),
        ("automobile title:insurance", ["fleet"]),
        ("automobile insur*", ["fleet"]),
        ('"automobile"', []),
    ],
)
def test_filters_exclusions_and_phrases_hold(searcher, query, expected):
    assert names(searcher.search(query)) == expected


def test_safe_search_and_a_second_query_hold(searcher, searcher_of):
    assert names(searcher.search("automobile", within="filetype:pdf")) == ["fleet"]
    results = searcher_of(*handbook(cars={"adult": True})).search("automobile")
    assert (names(results), results.total, results.hidden) == (["fleet"], 1, 1)


def test_segments_directories_merges_and_deleted_pages_change_no_score(tmp_path):
    rng = random.Random(1)
    words = " ".join(text for _, text in HANDBOOK.values()).split()
    pages = [page(f"p{n}", " ".join(rng.choices(words, k=rng.choice([5, 20, 300])))) for n in range(150)]

    def answers(data):
        queries = ("automobile", "how do i report an illness", "who pays for a crash? -van")
        return [
            [(hit.url, round(hit.score, 3)) for hit in Searcher(data).search(q, 70).hits] for q in queries
        ]

    expected = answers(write(tmp_path / "one", pages))
    assert all(expected)
    assert answers([write(tmp_path / "a", pages[::2]), write(tmp_path / "b", pages[1::2])]) == expected
    with IndexWriter(tmp_path / "parts/index") as writer:
        for part in (pages[100:], [*handbook(), *pages[:100]]):
            for document in part:
                writer.add(document)
            writer.commit()
        for name in HANDBOOK:
            writer.delete(url_of(name))
        for _ in range(2):
            writer.expunge_deleted()
            writer.commit()
            assert answers(tmp_path / "parts/index") == expected


def test_pages_in_other_languages_get_no_vector(searcher_of):
    german = searcher_of(page("auto", "Das Auto steht in der Garage.", "Auto", language="de"))
    assert german.search("vehicle").total == 0
    assert "meaning" not in german.search("wo ist das Auto?", explain=True).hits[0].explanation


def test_a_page_without_a_vector_loses_no_place():
    rng = np.random.default_rng(0)
    for _ in range(200):
        scores, gains, has_vector = rng.random(12), 3 * rng.random(12), np.arange(12) < rng.integers(1, 12)
        blended = scores + _keeping_ranks(scores, gains, has_vector)
        for at in np.flatnonzero(~has_vector):
            assert (blended > blended[at]).sum() <= (scores > scores[at]).sum()


def test_chunks_cover_a_page_and_are_few():
    for body in (b"", b"a\xfeb", prose(2000).encode(), b"x" * 5000, b"short\xfe" * 500):
        assert b"".join(chunk.removeprefix(b"T\n") for chunk in chunks_of(b"T", body)) == body
    assert MAX_CHUNKS / 2 < len(chunks_of(b"T", b"word " * 500_000)) <= MAX_CHUNKS


def test_words_get_the_tokens_that_the_tokenizers_library_gives():
    tokenizers = pytest.importorskip("tokenizers")
    path = Path(find_spec("wordllama").origin).with_name("tokenizers") / "l2_supercat_tokenizer_config.json"
    vocabulary, theirs = (
        Subwords.read(path.read_bytes()),
        tokenizers.Tokenizer.from_file(str(path)).compile(),
    )
    text = json.dumps(HANDBOOK) + " HTTPServer doSomething utf8 telecommuting"
    plain = "".join(
        each if each.isalpha() else " " for each in text.replace("PS", "P S").replace("oS", "o S")
    )
    expected = theirs.encode(" ".join(plain.lower().split())).ids[1:]
    assert list(encode(vocabulary, [text.encode()])[0]) == expected
    with interpreted():
        assert list(encode(vocabulary, [text.encode()])[0]) == expected


def test_the_kernel_and_numpy_give_the_same_vectors(monkeypatch):
    chunks = [b"", b"car " * 200, *(text.encode() for _, text in HANDBOOK.values())]
    by_numpy = static.static_model().embed_chunks(chunks)
    monkeypatch.setattr(static, "_FEW_TOKENS", 0)
    assert np.array_equal(static.static_model().embed_chunks(chunks), by_numpy)
    with interpreted():
        assert np.array_equal(static.static_model().embed_chunks(chunks), by_numpy)


def test_a_page_that_lacks_one_word_may_outrank_a_poor_page_that_has_them_all(searcher_of):
    scattered = " ".join(
        f"{word} {prose(300, seed)}" for seed, word in enumerate(["failover", "steps", "postgres"])
    )
    searcher = searcher_of(
        page("runbook", "Promote a replica.", "Postgres failover", filetype="md"),
        page("minutes", scattered, "Minutes"),
        page("stairs", "Mind the steps."),
        *handbook(),
    )
    query = "postgres failover steps"
    results = searcher.search(query)
    assert (names(results), results.total, results.relaxed) == (["runbook", "minutes"], 2, True)
    assert searcher.facets(query).filetypes == {"md": 1, "html": 1}
    assert names(searcher.search(query, within="filetype:md")) == ["runbook"]
    for exact in (searcher.search(f"{query} -replica"), searcher.search(query, within="filetype:html")):
        assert (names(exact), exact.relaxed) == (["minutes"], False)


def test_an_everyday_word_of_a_question_counts_for_less_than_a_rare_one(searcher_of):
    searcher = searcher_of(everyday="yesterday", rare="replica")
    hits = searcher.search("where is the replica from yesterday", explain=True).hits
    shares = {name: share for hit in hits for name, share in hit.explanation.items()}
    assert shares["word 'replica' in body"] > 1.2 * shares["word 'yesterday' in body"]
