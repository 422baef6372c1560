import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search import Searcher
from search.errors import UsageError
from tests.search.indexes import page, prose, ranked, write

DATES = [None, None, "1969-07-20", "2024-02-29", "2026-06-01", "2026-06-01T09:30:00+00:00"]


def test_the_newest_pages_come_first_and_undated_ones_keep_their_rank(searcher_of):
    searcher = searcher_of(
        page("weak", f"apple {prose(90)}"),
        page("strong", "apple", "Apple"),
        page("old", "apple", "Apple", published="2020-01-02"),
        page("revised", "apple pie", published="2019-01-01", modified="2026-03-01T00:30:00+02:00"),
        page("other", "pear", published="2027-01-01"),
    )
    for rank in ("default", "bm25"):
        results = searcher.search("apple", sort="date", rank=rank)
        assert ranked(results) == ["revised", "old", "strong", "weak"]
        assert [hit.date for hit in results.hits] == ["2026-02-28T22:30:00+00:00", "2020-01-02", None, None]
    assert (searcher.overview().dated, searcher.facets("apple").dated) == (3, 2)
    with pytest.raises(UsageError, match="relevance, date"):
        searcher.search("apple", sort="newest")


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(DATES), st.integers(0, 40)), min_size=2, max_size=60),
    st.integers(1, 9),
)
def test_paging_by_date_shows_each_page_once_and_in_order(tmp_path_factory, rows, size):
    pages = [page(f"p{n}", f"apple {prose(40, seed)}", published=date) for n, (date, seed) in enumerate(rows)]
    searcher = Searcher([write(tmp_path_factory.mktemp("dates"), pages[start::2]) for start in (0, 1)])
    hits = [
        hit
        for offset in range(0, len(pages), size)
        for hit in searcher.search("apple", size, offset, sort="date").hits
    ]
    assert [hit.date or "" for hit in hits] == sorted((hit.date or "" for hit in hits), reverse=True)
    shown = [each.url for hit in hits for each in (hit, *hit.duplicates)]
    assert sorted(shown) == sorted(each.url for each in pages)
