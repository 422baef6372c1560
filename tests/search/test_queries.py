import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from search import Searcher
from search.document import LinkSignals
from search.errors import QueryError, UsageError
from search.query.limits import MAX_NESTING, MAX_QUERY_LENGTH
from tests.search.indexes import found, interpreted, page, ranked, url_of, write
from tests.search.oracle import SEEDED

PIE, JUICE, TART = "recipes/pie.html", "recipes-old/juice", "http://shop.site.test:8000/tart.pdf"
CODE, GERMAN = "http://other.test/a%20b?id=7", "http://xn--bcher-kva.test/"


@pytest.fixture(scope="module")
def kitchen(tmp_path_factory):
    code = (
        "error: can't open file 'x.py': [Errno 2] No such file (or directory). Use std::vector, printf(fmt), "
        "a[i], int *p, git log --oneline, return -1, url: none, note:this and http://site.test/linked."
    )
    pages = [
        page(PIE, "Bake the apple pie with cinnamon", "Apple pie", language="en"),
        page(JUICE, "Press an apple for juice", "Fresh juice", description="breakfast", alt_text="glass"),
        page(TART, "Bake a cherry tart, never a pie", "Tart", filetype="pdf", language="en"),
        page(CODE, code, "Errors"),
        page(GERMAN, "Apfelkuchen backen", "Kuchen", language="de"),
    ]
    links = {TART: LinkSignals(anchors={"dessert": 1})}
    return Searcher(write(tmp_path_factory.mktemp("kitchen"), pages, links))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("apple pie", {PIE}),
        ("apple AND pie", {PIE}),
        ("cherry or apple juice", {TART, JUICE}),
        ("(cherry or apple) bake", {TART, PIE}),
        ("(cherry)or(juice)", {TART, JUICE}),
        ("apple -pie", {JUICE}),
        ('pie -"apple pie"', {TART}),
        ("-(apple or error) -kuchen", {TART}),
        ('"pie apple"', set()),
        ("breakfast glass", {JUICE}),
        ("title:pie", {PIE}),
        ('TITLE:"fresh juices"', {JUICE}),
        ("pie -title:pie", {TART}),
        ("title:(tart or juice)", {TART, JUICE}),
        ("title:fre*", {JUICE}),
        ("url:recipes", {PIE, JUICE}),
        ("url:recipes/pie", {PIE}),
        ("url:http://site.test/recipes/", {PIE}),
        ("site:site.test", {PIE, JUICE, TART}),
        ("site:SHOP.site.test:8000", {TART}),
        ("site:shop.site.test:80", set()),
        ("site:ite.test", set()),
        ("site:https://site.test/recipes/", {PIE}),
        ("site:bücher.test", {GERMAN}),
        ("bake -site:shop.site.test", {PIE}),
        ("(site:other.test or lang:de)", {CODE, GERMAN}),
        ("lang:DE-at", {GERMAN}),
        ("filetype:.PDF", {TART}),
        ("cinn*", {PIE}),
        ("CHER* or jui*", {TART, JUICE}),
        ("bake -cinn*", {TART}),
        ("std::vec*", {CODE}),
    ],
)
def test_syntax_selects_exactly_its_pages(kitchen, query, expected):
    assert found(kitchen, query) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("std::vector", CODE),
        ("printf(fmt)", CODE),
        ("printf()", CODE),
        ("a[i]", CODE),
        ("int *p", CODE),
        ("git log --oneline", CODE),
        ("return -1", CODE),
        ("url: none", CODE),
        ("note:this", CODE),
        ("error: can't open file 'x.py': [Errno 2] No such file (or directory)", CODE),
        ("http://site.test/linked", CODE),
        (CODE, CODE),
        (url_of(PIE) + "#top", PIE),
        ("“apple pie”", PIE),
        ("„apple pie“", PIE),
        ("«apple pie»", PIE),
        ("apple - pie", PIE),
        ("apple & pie!", PIE),
        ("+apple +pie", PIE),
        ('"apple pie', PIE),
        ("((apple pie", PIE),
        ("apple pie))", PIE),
        ("apple\u3000-juice", PIE),
        ("\ufeffapple\tpie\r\n", PIE),
    ],
)
def test_text_that_only_looks_like_syntax_does_what_its_author_meant(kitchen, query, expected):
    results = kitchen.search(query)
    assert (ranked(results), results.corrected, results.relaxed) == ([expected], None, False)


def test_all_needs_a_pages_own_words_and_auto_lets_link_text_supply_one(kitchen):
    assert found(kitchen, "cherry dessert") == set()
    results = kitchen.search("cherry dessert")
    assert (ranked(results), results.relaxed) == ([TART], False)
    assert found(kitchen, "cherry -dessert", match="auto") == {TART}
    assert kitchen.get_pages({"dessert"}) == []


def test_any_ranks_pages_with_more_words_first_and_keeps_constraints(kitchen):
    assert ranked(kitchen.search("apple bake cinnamon", match="any"))[0] == PIE
    assert found(kitchen, "apple cherry", match="any") == {PIE, JUICE, TART}
    assert found(kitchen, "apple cherry -juice filetype:html", match="any") == {PIE}


@pytest.mark.parametrize(
    ("query", "corrected"),
    [
        ("cinamon", "cinnamon"),
        ("Bake chrery", "Bake cherry"),
        ("aple -pie", "apple -pie"),
        ("juice or cinamon", "juice or cinnamon"),
        ("std::vectr", "std::vector"),
        ("“apple pie” cinamon lang:en", "“apple pie” cinnamon lang:en"),
    ],
)
def test_a_word_that_the_index_lacks_is_corrected(kitchen, query, corrected):
    results = kitchen.search(query)
    assert (results.query, results.corrected, results.relaxed) == (query, corrected, False)
    assert results.hits == kitchen.search(corrected).hits != []
    assert kitchen.search(query, correct=False).corrected is None
    assert kitchen.search(query, match="all").corrected is None


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("apple -cinamon", {PIE, JUICE}),
        ('"cinamon"', set()),
        ('"apple tart"', set()),
        ('bake "apple tart"', set()),
        ("apple title:juise", set()),
        ("apple site:site.tset", set()),
        ("apple lang:de", set()),
        ("apple filetype:pdf", set()),
        ("cherry -pie", set()),
        ("juice cherry -pie", {JUICE}),
        ("juice cherry filetype:pdf", {TART}),
        ('juice cherry "apple pie"', {PIE}),
        ('how do I bake a "cherry tart"?', {TART}),
        ("how do I bake an apple -cinnamon", {JUICE, TART}),
        ("(juice -apple) (cherry tart)", {TART}),
        ('juice ("pie apple" or "tart cherry")', set()),
    ],
)
def test_exclusions_filters_and_phrases_are_never_corrected_or_relaxed(kitchen, query, expected):
    results = kitchen.search(query)
    assert (set(ranked(results)), results.corrected) == (expected, None)


def test_a_question_or_a_query_that_no_page_satisfies_gets_partial_matches(kitchen):
    for query in ("How do I bake with cinnamon?", "bake cinnamon zzzzqqq"):
        results = kitchen.search(query)
        assert (ranked(results), results.relaxed) == ([PIE, TART], True)
    assert kitchen.search("zzzzqqq").as_json()["hits"] == []


@pytest.mark.parametrize(
    "query",
    ['"bake the apple" cinnamon', 'bake apple -"never a pie"', "the cinnamon lang:en filetype:html"],
)
def test_phrases_exclusions_and_filters_do_not_make_a_question(kitchen, query):
    results = kitchen.search(query)
    assert (ranked(results), results.relaxed) == ([PIE], False)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("site.test/guide/a.html#top", ["guide/a.html", "notes"]),
        ("www.site.test/guide/a.html", ["guide/a.html"]),
        ("https://site.test/guide", ["guide/"]),
        ("site.test/guide/index.html", ["guide/"]),
        ("localhost:8000/", ["http://localhost:8000/index.html"]),
        ("http://bücher.test/", [GERMAN]),
        ("conf.d/ssl", ["notes"]),
    ],
)
def test_a_pasted_url_finds_its_page_as_a_browser_would(searcher_of, query, expected):
    names = ("guide/", "guide/a.html", "http://localhost:8000/index.html", GERMAN)
    notes = "ssl is in conf.d, says site.test/guide/a.html"
    results = searcher_of(*(page(name, "text") for name in names), notes=notes).search(query)
    assert (ranked(results), results.corrected, results.relaxed) == (expected, None, False)


def test_within_narrows_the_whole_query(kitchen):
    assert found(kitchen, "apple or cherry", within="filetype:pdf") == {TART}


def test_get_pages_reads_no_entry_as_syntax(kitchen):
    assert [hit.url for hit in kitchen.get_pages({"or", "-oneline"})] == [CODE]
    assert [hit.title for hit in kitchen.get_pages({"Apples"}, {"apple pie"})] == ["Fresh juice"]
    assert kitchen.get_pages({"aple"}) == kitchen.get_pages({"pie"}, {"pie"}) == []


def test_suggestions_finish_the_last_word_and_have_hits(searcher_of):
    searcher = searcher_of(a="vacuum full", b="vacuum freeze", c="vacancy fund max_pool_size", d="Étude")
    assert searcher.suggest("vac") == ["vacuum", "vacancy"]
    assert searcher.suggest("VAC", limit=1) == ["vacuum"]
    assert searcher.suggest("vacuum fu") == ["vacuum full"]
    assert searcher.suggest("max_p") == ["max_pool_size"]
    assert searcher.suggest("étu") == ["Étude"]
    assert searcher.suggest("") == searcher.suggest("zz") == []


def test_suggestions_hold_one_inflection_of_a_word_in_any_language(searcher_of):
    searcher = searcher_of(page("a", "книга книги книгами книжный", language="ru"), b="books")
    assert searcher.suggest("кни") == ["книга", "книжный"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("", "empty"),
        ("-", "no word"),
        ('"" ()', "no word"),
        ("site:", "needs a value"),
        ("a" * (MAX_QUERY_LENGTH + 1), "limit"),
        ("(" * (MAX_NESTING + 1) + "a", "nests"),
    ],
    ids=lambda text: text[:12],
)
def test_a_query_that_cannot_be_read_gets_a_clear_message(kitchen, query, cause):
    with pytest.raises(QueryError, match=cause):
        kitchen.search(query)


@pytest.mark.parametrize("options", [{"limit": -1}, {"offset": -1}, {"match": "most"}, {"rank": "best"}])
def test_a_wrong_option_is_named(kitchen, options):
    with pytest.raises(UsageError, match=next(iter(options))):
        kitchen.search("apple", **options)


def test_a_huge_limit_or_offset_costs_nothing(kitchen):
    assert len(kitchen.search("apple", 10**18).hits) == 2
    assert kitchen.search("apple", offset=10**18).hits == []


@pytest.mark.parametrize("level", ["(pie or apple ", "-(tart or -juice -", "(a b or c,d e.f -", "(zz or -"])
@pytest.mark.parametrize("match", ["auto", "all", "any"])
def test_the_deepest_query_stays_inside_the_executors_memory(kitchen, level, match):
    query = "juice or bake " + level * MAX_NESTING + "apples backen"
    with interpreted():  # which checks bounds
        expected = found(kitchen, query, match=match)
    assert JUICE in expected
    assert found(kitchen, query, match=match) == expected


@pytest.mark.parametrize(
    "unit",
    [
        "a ",
        "apples ",
        "a or ",
        "-a ",
        "a.",
        "a*",
        "a* ",
        "a",
        "東",
        "東 ",
        '"',
        "“a",
        "(a)",
        "a(",
        "aple ",
        "ﷺ",
    ],
)
def test_the_longest_query_is_answered(kitchen, unit):
    query = "juice or " + (unit * MAX_QUERY_LENGTH)[: MAX_QUERY_LENGTH - 9]
    assert JUICE in ranked(kitchen.search(query))
    with pytest.raises(QueryError, match="explained"):
        kitchen.search(query, explain=True)


_PIECES = [
    *("apple", "pie", "aple", "Kuchen", "or", "and", "OR", "NOT", "http://", "site.test"),
    *("site:", "title:", "url:", "lang:", "filetype:"),
    *"()\"“”-*:.?_/#+@'% \0\n\ud800\u0301東é",
    *"  ",
]
_hostile_text = st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=12).map("".join)


@settings(SEEDED, max_examples=600)
@given(_hostile_text, st.sampled_from(["auto", "all", "any"]), st.sampled_from(["default", "bm25", "count"]))
@example("NOT OR foo", "auto", "default")
@example('"unclosed', "auto", "default")
@example("((a", "auto", "default")
def test_any_text_gives_results_or_one_line(kitchen, text, match, rank):
    assert all(kitchen.search(query, match="all").total for query in kitchen.suggest(text))
    try:
        results = kitchen.search(text, match=match, rank=rank, explain=True)
    except QueryError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert len(results.hits) == results.total
        assert all(0 <= start < end <= len(text) for start, end in kitchen.highlight(text, text))
