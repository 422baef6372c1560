import pytest

from search.document import Section
from tse_spider.items import PageItem
from tse_spider.store import Store
from tse_spider.store.pages import RawResponse
from tse_spider.store.records import storable_copy

URL = "http://site.test/"


@pytest.mark.parametrize(
    "sections", [[], [Section()], [Section("é", "", "a\0b\nÿ"), Section("", "東京", "")]]
)
def test_an_item_comes_back_as_it_was_saved(tmp_path, sections):
    item = PageItem(
        URL, "title", sections, description="about", alt_text="alt", language="de", extra={"team": "docs"}
    )
    with Store(tmp_path, create=True) as store:
        store.pages.save(item, RawResponse(b""))
        assert [stored.item for stored in store.pages] == [item]


def test_a_field_of_the_wrong_type_is_refused_before_it_is_saved():
    with pytest.raises(ValueError, match="description"):
        storable_copy(PageItem(URL, description=None))
