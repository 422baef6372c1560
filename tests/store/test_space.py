import shutil

import pytest
from xxhash import xxh3_128_hexdigest

from search.errors import TseError
from tests.store.traces import A, B
from tse_spider.collection import open_collection


def size_of(data):
    return sum(path.stat().st_size for path in data.rglob("*") if path.is_file())


def graph_of(edition):
    """Every link text, broken link and action link is new in each edition."""

    def noise(*names):
        return "".join(xxh3_128_hexdigest(f"{edition}{names}{part}".encode()) for part in range(4))

    pages = [site + str(number) for site in (A, B) for number in range(2)]
    graph = {
        url: (url, [(site + noise(url, n), noise(n, url)) for site in (A, B) for n in range(15)])
        for url in pages
    }
    actions = [(f"{B}post?action=delete&_wpnonce={noise(n)}", "Delete") for n in range(30)]
    return graph | {A: ("front", [(url, noise(url)) for url in pages] + actions)}


def test_the_size_follows_the_content_over_many_refreshes(collection):
    sizes = []
    for edition in range(12):
        collection.crawl(graph_of(edition), A)
        sizes.append(size_of(collection.data))
    assert max(sizes[8:]) <= 1.1 * max(sizes[:4])
    with open_collection(collection.data).write() as writer:
        assert set(
            writer.on_stores(lambda store: len(store.db.execute("SELECT 1 FROM passes").fetchall()))
        ) == {1}
    collection.tse("check")
    collection.tse("forget", A)
    assert size_of(collection.data) < sizes[0]


def test_an_index_from_before_a_forget_is_not_trusted(collection, tmp_path):
    collection.crawl(graph_of(0), A)
    index = min(collection.data.rglob("index"))
    shutil.copytree(index, tmp_path / "old")
    collection.tse("forget", A + "1")
    shutil.rmtree(index)
    shutil.copytree(tmp_path / "old", index)
    with pytest.raises(TseError, match="too old to catch up; `tse index`"):
        collection.tse("check")
    collection.tse("index")
    collection.tse("check")
