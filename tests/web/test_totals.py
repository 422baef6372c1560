"""Totals, filter counts and paging agree, for any collection and page size."""

import json
import random
import re
from collections import Counter
from unittest.mock import Mock

from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from search import Searcher
from search.web.facets import facets_of
from search.web.parameters import QueryParameters
from tests.access.config_files import write_config
from tests.web.sites import add_pages, page

SITES = ["a.test", "docs.a.test", "a.test:81", "b.test", "x.b.test:81"]
WORDS = ["apple", "pear", "plum"]
RARE_WORDS = ["quince", "Wi-Fi", "wifi", "pome", "cherry"]
QUERIES = [
    "apple", "apple or pear", "apple -plum", '"plum pear"', "apple pear plum",
    "aplpe",  # corrected
    "pear missing", "quince cherry", "fruit", "which fruit is a pear?",  # partial matches, and meaning
    "wifi", "quince",  # a variant, and a synonym
    "pear", "orchard",  # pinned
]  # fmt: skip


def random_collection(folder, rng):
    """Up to 200 pages in several directories and segments. Many are versions that rank far apart."""
    urls = []
    texts = [[f"w{rng.randrange(5000)}" for _ in range(rng.choice([5, 30, 150]))] for _ in range(60)]
    directories = [folder / str(number) for number in range(rng.randint(1, 2))]
    for directory in directories:
        for segment in range(rng.randint(1, 2)):
            pages = []
            for number in range(rng.choice([1, 20, 50, 50])):
                text = rng.choice(texts[: rng.choice([3, 60])])
                words = text[rng.randrange(len(text) // 4) :] + rng.choices(WORDS, k=rng.randint(1, 4))
                url = f"https://{rng.choice(SITES)}/{segment}/{number}"  # a later directory may repeat it
                traits = {
                    "language": rng.choice(["en", "en", "de", ""]),
                    "filetype": rng.choice(["html", "pdf"]),
                    "published": rng.choice([None, "2020", f"202{rng.randrange(7)}-06"]),
                    "boilerplate": rng.choice(["", "", *WORDS, "quince"]),
                    "version_group": rng.choice(["", "", "", f"guide{rng.randrange(4)}"]),
                    "is_current_version": rng.random() < 0.8,
                }
                words += rng.sample(RARE_WORDS, rng.choice([0, 0, 1, 2]))
                urls.append(url)
                pages.append(
                    page(url, rng.choice(["A", *WORDS]), " ".join(words), adult=rng.random() < 0.1, **traits)
                )
            add_pages(directory, pages)
    pins = ", ".join(f"{word} = {json.dumps(rng.choices(urls, k=2))}" for word in ("pear", "orchard"))
    tuning = f'[search]\nsynonyms = [["quince", "pome"]]\npins = {{ {pins} }}\n'
    return Searcher(directories, write_config(folder, more=tuning))


def test_totals_filter_counts_and_paging_agree(tmp_path_factory):
    queries = st.builds(
        QueryParameters,
        q=st.sampled_from(QUERIES),
        site=st.sampled_from(["", "", "a.test", "b.test"]),
        lang=st.sampled_from(["", "", "en"]),
        after=st.sampled_from(["", "", "", "2022"]),
        sort=st.sampled_from(["relevance", "relevance", "date"]),
        safe=st.booleans(),
    )

    @settings(derandomize=True, max_examples=12, deadline=None, database=None, phases=[Phase.generate])
    @given(st.integers(0, 2**32), st.lists(st.tuples(queries, st.integers(1, 25)), min_size=6, max_size=6))
    def agree(seed, searches):
        searcher = random_collection(tmp_path_factory.mktemp("totals"), random.Random(seed))

        def search(query, limit=0, offset=0, **options):
            options |= {"snippets": False, "safe": query.safe, "within": query.within, "sort": query.sort}
            return searcher.search(query.q, limit, offset, **options)

        for query, page_size in searches:
            whole, paged = search(query, 1000), [search(query, page_size)]
            while paged[-1].more:
                paged.append(search(query, page_size, page_size * len(paged)))
            assert [hit for results in paged for hit in results.hits] == whole.hits
            assert {results.total for results in paged} == {whole.total}
            shown = Counter(each.url for hit in whole.hits for each in (hit, *hit.duplicates))
            assert shown == Counter(hit.url for hit in search(query, 1000, fold=False).hits)
            total, facets = facets_of(searcher, query, whole.corrected or query.q)
            assert total == whole.total == shown.total()
            for facet in facets:
                for value, count in facet.counts.items():
                    assert search(replace(query, **{facet.name: value})).total == count

    agree()


def test_filter_counts_take_one_pass_and_one_more_for_each_chosen_filter(data, monkeypatch):
    add_pages(
        data, [page(f"https://s{n}.test/", "A", "apple", language=["en", "de"][n % 2]) for n in range(30)]
    )
    searcher = Searcher(data)
    monkeypatch.setattr(searcher, "search", None)
    monkeypatch.setattr(searcher, "facets", passes := Mock(wraps=searcher.facets))
    for chosen in ({}, {"lang": "de"}):
        passes.reset_mock()
        assert len(facets_of(searcher, QueryParameters(**chosen), "apple")[1][0].counts) == 10
        assert passes.call_count == 1 + len(chosen)


def test_the_first_page_lists_every_version_however_low_it_ranks(data):
    rng = random.Random(0)
    guides = [" ".join(f"w{rng.randrange(5000)}" for _ in range(200)) for _ in range(300)]
    add_pages(
        data,
        [
            page(f"{version}/{number}", "Apple" if version == 0 else "Old", f"{guide} apple v{version}")
            for number, guide in enumerate(guides)
            for version in range(3)
        ],
    )
    searcher = Searcher(data)
    for offset in (0, 290):
        assert [len(hit.duplicates) for hit in searcher.search("apple", offset=offset).hits] == [2] * 10


def test_a_site_has_one_count_on_the_home_page_and_in_the_filters(serve):
    hosts = ["a.test"] * 3 + ["docs.a.test"] * 5 + ["b.test"]
    client = serve([page(f"https://{host}/{n}", "A", "apple") for n, host in enumerate(hosts)])
    for path in ("/", "/?q=apple"):
        counts = re.findall(r'([\w.]+)(?:</bdi>)? <span class="count">(\d+)', client.get(path).text)
        assert counts == [("a.test", "8"), ("docs.a.test", "5"), ("b.test", "1")]
    assert "Search 8 pages" in client.get("/?site=a.test").text


def test_suggestions_and_live_results_follow_the_filters(serve):
    english = " ".join(f"back{letter}{other}" for letter in "abcdefghij" for other in "klmnopqrst")
    pages = [page(f"en/{n}", "A", f"cake {english}", language="en") for n in range(3)]
    client = serve([*pages, page("de", "B", "cake Backofen", language="de")])
    for typed, suggestion in (("back", "Backofen"), ("cake back", "cake Backofen")):
        assert client.get("/api/suggest", params={"q": typed, "lang": "de"}).json()[1] == [suggestion]
        live = client.get("/api/search", params={"q": typed, "lang": "de", "typing": "on"}).json()
        assert (live["corrected"], live["total"]) == (suggestion, 1)


def test_a_half_word_is_completed_in_a_question_but_a_whole_name_is_not(serve):
    pages = [page(str(n), "A", "I often call os.getenvb, which is how to do it") for n in range(5)]
    client = serve([*pages, page("name", "B", "os.getenv")])
    for typed, answered in {"how do I ca": "how do I call", "os.getenv": None}.items():
        assert client.get("/api/search", params={"q": typed, "typing": "on"}).json()["corrected"] == answered


def test_a_rare_identifier_or_another_pages_title_does_not_stop_a_completion(serve):
    pages = [page(str(n), "A", "a window function, a foreign key") for n in range(5)]
    client = serve([*pages, page("c", "C", "OMIT_WINDOWFUNC is foreign to k"), page("k", "Plan K")])
    for typed, answered in {"window func": "window function", "foreign k": "foreign key"}.items():
        assert client.get("/api/search", params={"q": typed, "typing": "on"}).json()["corrected"] == answered


def test_a_word_with_variants_is_not_completed_as_it_is_typed(serve):
    client = serve([page("a", "A", "guest Wi-Fi"), page("b", "B", "wifiadapter")])
    live = client.get("/api/search", params={"q": "wifi", "typing": "on"}).json()
    assert (live["corrected"], [hit["title"] for hit in live["hits"]]) == (None, ["A"])
