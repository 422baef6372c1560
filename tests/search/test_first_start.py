"""Nobody waits for the compiler: kernels are interpreted until another process has compiled them."""

import os
import subprocess
import sys
from contextlib import nullcontext

import pytest

from search import Searcher
from search.index.check import check_index
from tests.processes import ROOT
from tests.search.indexes import interpreted, prose, url_of
from tse_spider.extract import extract
from tse_spider.indexing.indexer import Indexer
from tse_spider.items import PageItem
from tse_spider.store import Store
from tse_spider.store.pages import RawResponse

SCRIPT = """
import sys, time, numpy as np
from search.index.writing.slices import gather

def run():
    return gather(np.arange(6, dtype="B"), np.array([0, 2, 3, 6], "i"), np.array([2, 0], "i")).tolist()

print(run(), "numba" in sys.modules)
from numba.core.event import install_recorder
from search.index.writing.slices import _gather
with install_recorder("numba:compile") as compilations:
    while _gather._dispatcher is None:
        time.sleep(0.05)
        result = run()
print(result, len(compilations.buffer))
"""


@pytest.mark.parametrize("cache", ["cache", "file/cache"], ids=["writable", "read-only"])
def test_a_kernel_answers_at_once_and_is_then_compiled_elsewhere(tmp_path, cache):
    (tmp_path / "file").touch()
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache), "TSE_WAIT_FOR_COMPILER": ""}
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=ROOT, env=environment, timeout=120)
    assert output.decode().splitlines() == ["[3, 4, 5, 0, 1] False", "[3, 4, 5, 0, 1] 0"]
    assert len(list(tmp_path.rglob("*.nbc"))) == (cache == "cache")


def index_with_merges(data):
    words = ["Größe der Äpfel", "図書館 max_pool_size", "apple " * 300, f"apple {prose(400)} apple", "pear"]
    with Store(data, create=True) as store, Indexer(store) as indexer:
        for number in range(12):
            links = "".join(f'<a href="/{to}">apple {to}</a> ' for to in range(number % 5))
            body = f"<h2 id=s>Fruit {number}</h2><p>{words[number % 5]} {prose(30, number % 8)}"
            html, url = f"{body}<p>{number} {links}".encode(), url_of(str(number % 10))
            item = PageItem.of(url, extract(url, html, "text/html"))
            item.fingerprint = str(number)
            store.pages.save(item, RawResponse(html))
            indexer.catch_up()
        indexer.finish(expunge=True)


def test_an_interpreted_writer_makes_the_same_index(tmp_path):
    answers = []
    for mode in (interpreted, nullcontext):
        with mode():
            index_with_merges(data := tmp_path / mode.__name__)
        check_index(data / "index")
        queries = ["apple", '"apple apple"', "größe", "図書館", "pool size", "fru*", "which fruit is red?"]
        hits = [hit for query in queries for hit in Searcher(data).search(query, 20).hits]
        answers.append([(hit.link, round(hit.score, 2), hit.snippet, len(hit.duplicates)) for hit in hits])
    assert answers[0] == answers[1]
    assert len(answers[0]) > 20
