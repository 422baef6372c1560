"""Which crawled pages are private."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from search import Searcher
from search.moderation.readers import LOCAL
from tests.access.config_files import token, write_config
from tests.loopback import Response, page
from tests.web.sites import eventually, serving_command


def titles(data, *groups):
    with Searcher(data) as searcher:
        return sorted(hit.title for hit in searcher.for_groups(groups).search("about", 100, fold=False).hits)


@pytest.mark.parametrize("shards", [(), ("--shards", 2)], ids=["local", "sharded"])
def test_what_a_crawl_with_credentials_reached_is_not_for_strangers(crawl, serve_site, tmp_path, shards):
    def for_staff(html):
        return lambda hit: html if hit.headers["Authorization"] else Response(status=401)

    other = serve_site({"/far": page("Far")})
    site = serve_site(
        {
            "/": page("Home", "/notes", "/handbook-for-all", "/hr/"),
            "/notes": lambda hit: page("Staff notes" if hit.headers["Authorization"] else "Notes"),
            "/handbook-for-all": page("Handbook"),
            "/hr/": for_staff(page("HR", "/hr/copy", "/notes", other / "far")),
            "/hr/copy": for_staff(page("Handbook")),
        }
    )
    crawl.run("tse", "crawl", site.url, "--delay", 0, *shards)
    crawl.run(
        "tse", "crawl", site / "hr/", "--delay", 0, "--scope", "web", "--header", "Authorization: Bearer x"
    )
    everything = ["Far", "HR", "Handbook", "Handbook", "Home", "Staff notes"]
    assert titles(crawl.data, LOCAL) == titles(crawl.data, "owner") == everything
    assert titles(crawl.data, "hr") == ["Handbook", "Home"]
    if not shards:
        assert titles(shutil.copytree(crawl.data / "index", tmp_path / "copy")) == ["Handbook", "Home"]
        assert titles([tmp_path / "copy", crawl.data]) == ["Handbook", "Home"]
        with Searcher(
            crawl.data, write_config(tmp_path, {"url": site / "hr/", "readers": ["hr"]})
        ) as searcher:
            assert [searcher.for_groups([group]).overview().pages for group in ("hr", LOCAL)] == [6, 2]
        crawl.run("tse", "crawl", site.url, "--delay", 0)
        assert titles(crawl.data) == ["Handbook", "Home", "Notes"]
        crawl.run("tse", "forget", site / "hr/")
        assert "/hr" not in (crawl.data / "curation.json").read_text()


def test_outside_its_directory_a_private_site_has_the_pages_that_only_it_reaches(crawl, serve_site, tmp_path):
    public = serve_site(
        {"/": page("Home", "/a"), "/a": page("A", "/b"), "/b": page("B"), "/unlisted": page("Unlisted")}
    )
    private = serve_site({"/hr/": page("HR", public / "b", public / "unlisted", "/top"), "/top": page("Top")})
    write_config(
        tmp_path,
        {"url": private / "hr/", "scope": "web", "readers": "hr", "delay": 0},
        {"url": public.url, "delay": 0},
    )
    crawl()
    assert titles(crawl.data) == ["A", "B", "Home"]
    assert titles(crawl.data, "hr") == ["A", "B", "HR", "Home", "Top", "Unlisted"]


def test_a_private_folder_stays_private_when_it_leaves_the_file(crawl, tmp_path):
    for name in ("hr", "all"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.html").write_text(page(name))
    private = {"url": "./hr", "base-url": "https://example.com/files/", "readers": ["hr"]}
    write_config(tmp_path, private)
    crawl.run("tse", "crawl", "hr", "--base-url", private["base-url"])
    write_config(tmp_path)
    crawl.run("tse", "crawl", "all")
    assert (titles(crawl.data), titles(crawl.data, "hr")) == (["all"], ["all", "hr"])


def test_a_site_that_the_last_release_crawled_with_credentials_is_private_until_readers_are_given(tmp_path):
    data = shutil.copytree(Path(__file__).parents[1] / "formats/store-1-index-1", tmp_path / "data")
    with closing(sqlite3.connect(data / "store.sqlite")) as db, db:
        seed, options = db.execute(
            "SELECT url, options FROM seeds JOIN passes ON passes.id = pass"
        ).fetchone()
        db.execute(
            "UPDATE passes SET options = ?", (json.dumps(json.loads(options) | {"needs_headers": True}),)
        )
    config = write_config(tmp_path)
    with serving_command("serve", "--port", 0, "--config", config) as (_, url):

        def pages(**headers):
            return httpx.get(
                f"{url}healthz", headers=headers, trust_env=False, verify=False, timeout=60
            ).json()["pages"]

        proxied = {"X-Forwarded-For": "192.0.2.1"}
        assert (pages(), pages(**proxied)) == (4, 1)  # the one is an imported page
        write_config(tmp_path, {"url": seed, "readers": "staff"}, more=token("sesame", "staff"))
        eventually(lambda: (pages(), pages(Authorization="Bearer sesame")) == (1, 4))
        eventually(lambda: "staff" in (data / "index/curation.json").read_text())
