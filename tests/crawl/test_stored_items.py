import pytest

from search.document import Section
from tse_spider.items import PageItem
from tse_spider.store import Store, StoreError
from tse_spider.store.pages import RawResponse, check_storable

URL = "http://site.test/"


@pytest.mark.parametrize(
    "sections", [[], [Section()], [Section("é", "", "a\0b\nÿ"), Section("", "東京", "")]]
)
def test_an_item_comes_back_as_it_was_saved(tmp_path, sections):
    item = PageItem(URL, "title", sections, "description", "keywords", "alt", "de", extra={"team": "docs"})
    with Store(tmp_path, create=True) as store:
        store.pages.save(item, RawResponse(b""))
        assert [stored.item for stored in store.pages] == [item]


def test_damaged_text_never_reaches_the_index(tmp_path):
    with pytest.raises(StoreError, match="is damaged"), Store(tmp_path, create=True) as store:
        store.pages.save(PageItem(URL, sections=[Section(text="apple")]), RawResponse(b""))
        (item,) = store.db.execute("SELECT item FROM contents").fetchone()
        store.db.execute("UPDATE contents SET item = ?", (item.replace(b"apple", b"ample"),))
        list(store.pages.changes(0, 1))


def test_text_that_only_converts_to_a_string_is_refused_before_it_is_saved(tmp_path):
    with pytest.raises(AttributeError):
        check_storable(PageItem(URL, description=tmp_path))
