import random
import shutil
import signal
import sys
import time
from collections import Counter
from functools import partial

import pytest

from search.errors import MissingIndexError
from tests.crawl import faults
from tests.loopback import Response, page, redirect
from tse_spider.collection.check import check_directory
from tse_spider.store import Store

PAGES = 300


def tangle():
    """Random links, with duplicates, redirects and broken links among them."""
    chance = random.Random(5)
    routes = {}
    for number in range(PAGES):
        links = [f"/p{chance.randrange(PAGES + 5)}" for _ in range(3)] + [f"/p{number + 1}"]
        words = " ".join(f"w{chance.randrange(10**6)}" for _ in range(200))
        routes[f"/p{number}"] = page(f"page{number} {'odd' if number % 2 else 'even'}", *links, text=words)
    routes |= {
        f"/p{PAGES}": routes["/p7"],
        f"/p{PAGES + 1}": redirect("/p9"),
        f"/p{PAGES + 2}": Response(status=410),
    }
    return routes | {"/": page("front", "/p0", "/p100")}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.fixture
def site(serve_site):
    return serve_site(tangle())


@pytest.fixture
def ends_undisturbed(site, crawl):
    """Finishes the crawl, compares it with an undisturbed one, and returns how many fetches it repeated."""

    def finish(*arguments):
        crawl(site.url, *arguments)
        repeats = sum(count - 1 for count in Counter(site.paths).values())
        result = crawl.depths(), crawl.skipped(), sorted(crawl.search("odd page1*"))
        shutil.rmtree(crawl.data)
        crawl(site.url)
        assert result == (crawl.depths(), crawl.skipped(), sorted(crawl.search("odd page1*")))
        assert len(result[0]) == PAGES + 1
        assert result[2]
        return repeats

    return finish


@pytest.mark.parametrize("job", [(), ("-s", "JOBDIR=job")])
def test_kills_lose_nothing_and_repeat_little(site, crawl, ends_undisturbed, job):
    kills = (1, 40, 110, 190, 280)
    for hits in kills:
        running = crawl.start("tse", "crawl", site.url, "--delay", 0, *job, prepare=faults.commit_often)
        wait_for(lambda hits=hits: len(site.hits) >= hits)
        running.kill()
        check_directory(crawl.data)
    with Store(crawl.data) as store:
        assert store.history.status() == "interrupted"
    assert ends_undisturbed(*job) <= 16 * len(kills)


def test_kills_inside_index_commits_and_merges_lose_nothing(site, crawl, ends_undisturbed):
    moments = [
        ("search.index.writer", "replace_durably", 2, "before"),
        ("search.index.writer", "replace_durably", 1, "after"),
        ("search.index.writer", "sync_directory", 2, "before"),
        ("search.index.writer", "merge", 1, "after"),
        ("search.index.writer", "relinked", 1, "after"),
        ("tse_spider.crawl.run", "close_pass", 1, "after"),
    ]
    for moment in moments:
        running = crawl.start(
            "tse", "crawl", site.url, "--delay", 0, prepare=partial(faults.kill_at, *moment)
        )
        assert running.wait().status == -signal.SIGKILL, moment
        check_directory(crawl.data)
    assert ends_undisturbed() <= 16 * len(moments)


def test_ctrl_c_stops_with_everything_searchable(site, crawl, ends_undisturbed):
    for hits, presses in ((30, 1), (120, 2)):
        running = crawl.start("tse", "crawl", site.url, "--delay", 0)
        wait_for(lambda hits=hits: len(site.hits) >= hits)
        for _ in range(presses):
            running.signal(signal.SIGINT)
            time.sleep(0.005)
        stopped = running.wait()
        assert (stopped.status, "Traceback" in stopped.err) == (1, False)
        assert "the same command resumes" in stopped.err
        assert crawl.paths() == set(crawl.depths())
    assert ends_undisturbed() <= 16


def test_a_full_disk_gets_one_line_and_loses_nothing(site, crawl, ends_undisturbed):
    said = crawl(site.url, prepare=partial(faults.fill_disk_at, 3_000_000), status=1)
    assert said.count("\n") == 1
    assert "disk is full" in said
    assert 0 < len(crawl.depths()) < PAGES
    assert ends_undisturbed() <= 32


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_power_cut_costs_no_more_than_a_checkpoint(site, crawl, ends_undisturbed, tmp_path):
    disk = tmp_path / "disk"
    watch = partial(faults.keep_what_is_synced, crawl.data, disk)
    running = crawl.start("tse", "crawl", site.url, "--delay", 0.005, "--checkpoint", 0.2, prepare=watch)
    wait_for(lambda: len(site.hits) > 150)
    running.kill()
    faults.cut_the_power(crawl.data, disk)
    check_directory(crawl.data)
    assert crawl.urls()
    assert ends_undisturbed() <= 2 * 0.2 / 0.005


def test_pages_are_searchable_while_the_crawl_runs(site, crawl):
    def is_found():
        try:
            return crawl.search("front")
        except MissingIndexError:
            return False

    crawl.start("tse", "crawl", site.url, "--delay", 0.5)
    wait_for(lambda: time.sleep(0.1) or is_found())
    assert len(site.hits) < PAGES


def test_a_new_jobdir_starts_a_new_pass_and_deleting_one_loses_nothing(site, crawl, tmp_path):
    crawl(site.url, "-s", "JOBDIR=one", "--max-pages", 5)
    shutil.rmtree(tmp_path / "one")
    site.hits.clear()
    crawl(site.url, "-s", "JOBDIR=two", "--max-pages", 8)
    assert [hit.status for hit in site.hits if hit.path == "/"] == [304]
    assert len(crawl.urls()) == 8
