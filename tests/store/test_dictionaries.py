import random

import pytest

from search.document import Section
from tse_spider.items import PageItem
from tse_spider.store import Store, StoreError
from tse_spider.store.contents import SAMPLES
from tse_spider.store.garbage import collect_garbage
from tse_spider.store.integrity import check_store
from tse_spider.store.pages import RawResponse

PAGES = 2 * SAMPLES


def noise(seed, size):
    return random.Random(str(seed)).randbytes(size // 2).hex()


def url(page):
    return f"http://a.test/{page}"


def body_of(text, design=0):
    return f"<nav>{noise(('design', design), 3000)}</nav><p>{text}</p>".encode()


def save(store, page, text, design=0):
    item = PageItem(url(page), sections=[Section(text=text)], fingerprint=noise((page, text), 32))
    store.pages.save(item, RawResponse(body_of(text, design)))


def value(store, query):
    return store.db.execute(query).fetchone()[0]


def size_of(store):
    return value(store, "SELECT total(length(record)) FROM contents") + value(
        store, "SELECT 2 * total(length(data)) FROM dictionaries"
    )


def dictionaries_of(store):
    rows = store.db.execute("SELECT data, copy FROM dictionaries")
    return b"".join(store.pages.contents.unpack(0, blob) for row in rows for blob in row)


def flip_a_bit(store, column):
    blob = bytearray(value(store, f"SELECT {column} FROM dictionaries"))
    blob[len(blob) // 2] ^= 1
    store.db.execute(f"UPDATE dictionaries SET {column} = ?", (blob,))
    store.clear_caches()


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path, create=True) as store, store.transaction():
        for page in range(PAGES):
            save(store, page, noise(page, 400))
        yield store


def test_a_template_is_stored_once_and_every_byte_comes_back(store):
    assert size_of(store) < PAGES * 600  # a template alone would take 1,500 bytes
    assert [page.raw.body for page in store.pages] == [body_of(noise(page, 400)) for page in range(PAGES)]


def test_no_dictionary_keeps_the_text_of_a_forgotten_page(store):
    before = dictionaries_of(store)
    pieces = {
        page: [noise(page, 400)[at:][:20].encode() for at in range(0, 400, 20)] for page in range(PAGES)
    }
    kept = [page for page in pieces if any(piece in before for piece in pieces[page])]
    store.pages.remove(store.urls.ids[url(kept[0])])
    save(store, kept[1], "its old text is no longer in any page")
    collect_garbage(store, everything=True)
    after = dictionaries_of(store)
    assert after and not any(piece in after for page in kept[:2] for piece in pieces[page])
    assert len(list(store.pages)) == PAGES - 1


@pytest.mark.parametrize("column", ["data", "copy"])
def test_a_damaged_copy_of_a_dictionary_costs_no_page_and_is_mended(store, column):
    flip_a_bit(store, column)
    assert len(list(store.pages)) == PAGES
    with pytest.raises(StoreError, match="no page is affected"):
        check_store(store)
    collect_garbage(store)
    check_store(store)


def test_the_pages_of_a_lost_dictionary_are_stored_again(store):
    flip_a_bit(store, "data")
    flip_a_bit(store, "copy")
    assert (list(store.pages), len(store.pages.damaged)) == ([], PAGES)
    for page in range(PAGES):
        save(store, page, noise(page, 400))
    collect_garbage(store)
    check_store(store)
    assert size_of(store) < PAGES * 600


def test_the_size_follows_the_content_through_refreshes_and_new_designs(store):
    chance, first, sizes = random.Random(0), size_of(store), []
    for refresh in range(1, 101):
        for page in range(PAGES) if refresh % 25 == 0 else chance.sample(range(PAGES), 8):
            save(store, page, noise((page, refresh), 400), design=refresh // 25)
        collect_garbage(store)
        sizes.append(size_of(store))
    assert sum(sizes[-50:]) <= 1.1 * sum(sizes[:50])
    assert sum(sizes) <= 1.5 * first * len(sizes)


@pytest.mark.parametrize(
    "make", [lambda n: b"", lambda n: b"a" * 99_999, lambda n: random.Random(n).randbytes(999)]
)
def test_any_bodies_can_be_samples(tmp_path, make):
    with Store(tmp_path, create=True) as store, store.transaction():
        for page in range(SAMPLES + 1):
            store.pages.save(PageItem(url(page)), RawResponse(make(page)))
        assert value(store, "SELECT min(dictionary) FROM contents") == 1
        assert [page.raw.body for page in store.pages] == [make(page) for page in range(SAMPLES + 1)]
