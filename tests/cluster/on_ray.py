"""A cluster's promises, on real Ray. test_on_ray.py runs this file in a network namespace."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from urllib.request import urlopen

import pytest

from search import Searcher
from tests.cluster.nodes import ADDRESS, Nodes, until
from tests.cluster.web import WORDS, weave
from tests.crawl.test_logins import PASSWORD, Application
from tests.loopback import page
from tse_spider.cluster.partitioner import shard_of
from tse_spider.store import Store

assert os.environ.get("TSE_TEST_ISOLATED"), "run tests/cluster/test_on_ray.py"

HOSTS, PAGES = map(int, os.environ.get("TSE_TEST_WEB", "12x12").split("x"))
DELAY = 0.1
WIDE = ("--scope", "web", "--allow-private")
ON_RAY = ("--shards", 2, "--ray", ADDRESS)
QUERIES = ["common", "terms", "amber basalt", '"cobalt dune"', "onyx -kelp", "jaspre", *WORDS[:4]]


@pytest.fixture(scope="module")
def nodes():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        nodes = Nodes(Path(folder))
        yield nodes
        nodes.close()


class Tse:
    def __init__(self, start_command, environment):
        self._start_command, self._environment = start_command, environment

    def start(self, *argv, **keywords):
        return self._start_command("tse", *argv, **{"environment": self._environment} | keywords)

    def __call__(self, *argv, status=0, **keywords):
        finished = self.start(*argv, **keywords).wait()
        assert finished.status == status, finished
        assert "Traceback" not in finished.err, finished.err
        return finished

    def json(self, *argv):
        return json.loads(self(*argv, "--json").out)

    def depths(self, data):
        lines = self("export", "--format", "jsonl", "-", "--data", data).out.splitlines()
        return sorted((page["url"], page["depth"], page["text"]) for page in map(json.loads, lines))

    def serve(self, data, port):
        self.start("serve", "--data", data, "--port", port, "--no-learning")
        until(lambda: is_listening(port))
        return lambda path: urlopen(f"http://127.0.0.1:{port}{path.replace(' ', '+')}").read().decode()


@pytest.fixture
def tse(start_command, nodes):
    return Tse(start_command, nodes.environment)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def requests(sites):
    return sum(len(site.hits) for site in sites)


def shard_folders(nodes, data):
    name = json.loads((data / "cluster.json").read_text())["name"]
    return [disk / name / str(number) for number, disk in enumerate(nodes.disks)]


def ranking(reply):
    """The scores depend on anchor text and PageRank, and on the statistics of the whole collection."""
    hits = [(hit["link"], hit["snippet"], pytest.approx(hit["score"], rel=1e-4)) for hit in reply["hits"]]
    return reply["total"], reply["corrected"], reply["missing_shards"], hits


def assert_same_hits(get, single):
    with Searcher(single) as searcher:
        for query in QUERIES:
            found = json.loads(get(f"/api/search?limit=30&q={query}"))
            assert found["hits"]
            assert ranking(found) == ranking(searcher.search(query, 30).as_json()), query


def test_two_nodes_lose_nothing_to_kills_and_answer_as_one_process(tse, nodes, serve_site, tmp_path):
    sites = weave(serve_site, HOSTS, PAGES)
    tse("crawl", sites[0].url, *WIDE, "--delay", 0, "--data", "single")
    whole = requests(sites)
    for site in sites:
        site.hits.clear()

    command = ("crawl", sites[0].url, *WIDE, "--delay", DELAY, *ON_RAY)
    driver = tse.start(*command)
    until(lambda: requests(sites) > whole / 4)
    folders = shard_folders(nodes, tmp_path / "data")
    killed = (folders[1] / "lock").read_text()
    os.kill(int(killed), signal.SIGKILL)
    until(lambda: (folders[1] / "lock").read_text() not in ("", killed) and requests(sites) > whole * 2 / 3)
    driver.kill()
    assert not driver.wait().out
    assert "Resuming after" in tse(*command).err

    assert min(gap for site in sites for gap in site.gaps) >= DELAY
    assert requests(sites) <= whole + 4 * HOSTS  # after each kill, robots.txt and one page again
    for number, folder in enumerate(folders):
        with Store(folder) as store:
            assert {shard_of(page.item.url, 2) for page in store.pages} == {number}
            assert not store.db.execute("SELECT * FROM outbox").fetchall()
    assert tse.depths("data") == tse.depths("single")
    report, expected = tse.json("report"), tse.json("report", "--data", "single")
    assert expected["duplicates"] == HOSTS - 1
    for name in ("status", "pages", "duplicates", "skipped", "depths", "queued"):
        assert report[name] == expected[name], name
    assert f"{expected['pages']:,} pages in all" in tse("check").out

    tse("backup", "copy")
    assert tse.depths("copy") == tse.depths("single")
    assert f"{expected['pages']:,} pages in all" in tse("check", "--data", "copy").out

    get = tse.serve("data", 8001)
    assert_same_hits(get, tmp_path / "single")

    nodes.kill(1)
    partial = json.loads(get("/api/search?q=common&limit=100"))
    assert partial["missing_shards"] == 1
    assert {shard_of(hit["url"], 2) for hit in partial["hits"]} == {0}
    assert "These results are incomplete" in get("/?q=common")
    assert json.loads(get("/healthz"))["status"] == "partial"
    nodes.start(1)

    del sites[2].routes["/p3"]
    sites[3].routes["/p5"] += "<p>freshly written"
    for data in ("data", "single"):
        tse("ban", sites[4] / "p2", "--data", data)
    sites[4].hits.clear()
    said, alone = (tse("crawl", "--delay", 0, "--data", data).err for data in ("data", "single"))
    assert "/p2" not in sites[4].paths
    assert "1 changed" in said
    summary = re.compile(r"(\S+ pages to search) after .* s: (.*\nSkipped: .*)")
    assert summary.search(said).groups() == summary.search(alone).groups()
    until(lambda: json.loads(get("/healthz"))["status"] == "ok")
    assert_same_hits(get, tmp_path / "single")


def test_the_page_limit_is_exact_though_shards_meet_the_same_content(tse, serve_site):
    sites = weave(serve_site, HOSTS, PAGES)
    said = tse("crawl", sites[0].url, *WIDE, "--delay", 0, "--max-pages", 60, *ON_RAY).err
    assert "60 pages to search" in said
    assert "60 added" in said
    assert "a larger limit resumes it" in said
    assert {shard_of(site.url, 2) for site in sites if "/licence" in site.paths} == {0, 1}

    assert "75 pages to search" in tse("crawl", "--max-pages", 75).err
    assert all(len(site.paths) == len(set(site.paths)) for site in sites)
    assert "75 pages removed, 0 left" in tse("forget", sites[0].url).err


def test_a_login_reaches_its_shard_and_no_shard_follows_an_action(tse, serve_site):
    app = Application(serve_site, lifetime=4)
    others = (serve_site({}) for _ in range(100))
    other = next(site for site in others if shard_of(site.url, 2) != shard_of(app.site.url, 2))
    app.pages["/"] += '<a href="/x/1" data-confirm="Sure?">Go</a>'
    app.pages["/p0"] = page("onward", other.url)
    other.routes["/"] = page("other", app.site / "x/1", app.site / "logout", app.site / "admin/")
    environment = tse._environment | {"WIKI_PASSWORD": PASSWORD}  # which the nodes do not have
    flags = (*app.flags, "--login-field", "pass=${WIKI_PASSWORD}", *WIDE, "--delay", 0, *ON_RAY)
    assert "10 added" in tse("crawl", app.site.url, *flags, environment=environment).err
    assert {"/x/1", "/logout", "/admin/"}.isdisjoint(app.site.paths)
    assert not any(hit.headers["Cookie"] for hit in other.hits)
    assert tse.json("why", app.site / "x/1")["outcome"] == "action"


def test_two_different_folders_for_a_shard_are_refused(tse, nodes, serve_site, tmp_path):
    sites = weave(serve_site, 4, 2)
    tse("crawl", sites[0].url, *WIDE, "--delay", 0, *ON_RAY)
    folder = shard_folders(nodes, tmp_path / "data")[0]
    rival = nodes.disks[1] / folder.relative_to(nodes.disks[0])
    rival.mkdir()
    for command in (["crawl"], ["search", "common"], ["check"]):
        said = tse(*command, status=1).err
        assert "shard 0 has two folders that differ" in said
        assert all(f"node 127.0.0.{number}" in said for number in (2, 3))
    shutil.copytree(folder, rival, dirs_exist_ok=True)  # as a shared file system shows it
    assert tse.json("search", "common")["missing_shards"] == 0


def test_a_wrong_token_is_refused(tse, nodes):
    stranger = nodes.environment | {"RAY_AUTH_TOKEN": "wrong"}
    said = tse("crawl", "http://127.0.0.1:9/", *ON_RAY, environment=stranger, status=1).err
    assert "needs its token" in said.splitlines()[-1]


def test_a_wrong_setting_that_only_workers_meet_is_a_wrong_call(tse):
    pipelines = 'ITEM_PIPELINES={"absent.Pipeline": 1}'
    assert "absent" in tse("crawl", "http://127.0.0.1:9/", "-s", pipelines, *ON_RAY, status=2).err


def test_workers_import_nothing_from_the_working_directory(tse, serve_site, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/tse_spider.py").write_text("raise ImportError('a script of the same name')")
    site = weave(serve_site, 1, 2)[0]
    tse("crawl", site.url, "--delay", 0, *ON_RAY, prepare=partial(os.chdir, "mine"))


def test_a_program_that_has_left_ray_starts_no_other(nodes):
    program = f"""
from search.shards.ray.connection import join_ray
join_ray({ADDRESS!r})
import ray
ray.shutdown()
ray.init = lambda: print("started")
try:
    ray.put(0)
except ray.exceptions.RaySystemError:
    print("refused")
"""
    environment = os.environ | nodes.environment
    assert subprocess.check_output([sys.executable, "-c", program], env=environment) == b"refused\n"
