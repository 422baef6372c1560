"""Shards on this machine, each in a process of its own."""

import json
import os
import signal
from pathlib import Path

import pytest

from tests.cluster.nodes import until
from tests.loopback import page
from tse_spider.cluster.partitioner import shard_of
from tse_spider.store.lock import is_locked

PAGES = 12


@pytest.fixture
def sites(serve_site):
    """One for each of two shards."""
    by_shard = {}
    while len(by_shard) < 2:
        site = serve_site({})
        by_shard[shard_of(site.url, 2)] = site
    for site, other in (by_shard.values(), reversed(by_shard.values())):
        site.routes |= {
            f"/{n}": page(f"common {site.url}{n}", other / f"{(n + 1) % PAGES}", f"/{(n + 1) % PAGES}")
            for n in range(PAGES)
        }
    return [by_shard[0], by_shard[1]]


def test_no_signal_to_a_worker_or_the_driver_loses_a_page(sites, start_command, tmp_path):
    command = ("tse", "crawl", sites[0] / "0", "--scope", "web", "--allow-private", "--shards", 2, "--delay")
    folders = [tmp_path / f"data/shards/{number}" for number in range(2)]

    def wait_for_more_requests():
        before = len(sites[1].paths)
        until(lambda: len(sites[1].paths) > before)

    driver = start_command(*command, 0.3)
    wait_for_more_requests()
    os.kill(worker := int(Path(folders[1], "lock").read_text()), signal.SIGKILL)
    until(lambda: Path(folders[1], "lock").read_text().strip() not in ("", str(worker)))
    wait_for_more_requests()
    driver.signal(signal.SIGINT)
    finished = driver.wait()
    assert (finished.status, finished.err.count("without --contact")) == (1, 1)
    assert "was stopped; the same command resumes it" in finished.err

    driver = start_command(*command, 0.3)
    wait_for_more_requests()
    driver.kill()
    until(lambda: not any(map(is_locked, folders)), seconds=20)

    assert "Resuming after" in start_command(*command, 0).wait().err
    assert json.loads(start_command("tse", "search", "common", "--json").wait().out)["total"] == 2 * PAGES
    assert start_command("tse", "check").wait().status == 0
