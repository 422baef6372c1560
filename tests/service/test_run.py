"""One service lives through the tests of this file, in their order, as it would through a year."""

import os
import re
import signal
import socket
import threading
import time

import httpx
import pytest

from search.common.config import POLL_SECONDS
from tests.access.config_files import token, write_config
from tests.loopback import Response, Site, page, text
from tests.processes import Command
from tests.service.running import Service, descendants, is_alive, site_table, until

TOPICS = [f"topic{letter}" for letter in "abcdefghijklmn"]


def handbook(name):
    pages = {f"/{each}": page(each, text=" ".join(f"{name}{each}{n}" for n in range(30))) for each in TOPICS}
    return {
        "/": page(name, *pages, head='<link rel="alternate" type="application/rss+xml" href="/feed">')
    } | pages


def sitemap(site, **dates):
    entries = (
        f"<url><loc>{site / k}</loc><lastmod>{v}</lastmod></url>"
        for k, v in (dict.fromkeys(TOPICS, "2020") | dates).items()
    )
    return Response(f"<urlset>{''.join(entries)}</urlset>", content_type="application/xml")


def feed(site, *paths):
    items = (f"<item><link>{site / path}</link><pubDate>today</pubDate></item>" for path in paths)
    return Response(f"<rss><channel>{''.join(items)}</channel></rss>", content_type="application/rss+xml")


class World:
    def __init__(self, folder):
        self.release = threading.Event()
        self.slow = Site({"/": lambda hit: self.release.wait(120) and page("tortoise")})
        self.news, self.wiki, self.private = (Site(handbook(name)) for name in ("news", "wiki", "private"))
        self.news.routes["/robots.txt"] = text(f"Sitemap: {self.news / 'map.xml'}")
        self.news.routes |= {"/map.xml": sitemap(self.news), "/feed": feed(self.news)}
        self.wiki.routes["/"] += '<a href="/nowhere">gone</a>'
        (folder / "share").mkdir()
        (folder / "share/note.txt").write_text("A note on quinces.")
        self.file = folder / "tse.toml"
        self.file.write_text(
            "delay = 0\nrender = 'never'\n[serve]\nport = 0\n"
            + site_table(self.slow.url)
            + site_table(self.news.url, refresh="30s")
            + site_table(self.wiki.url)
            + site_table(self.private.url, readers=["hr"])
            + site_table("share", refresh="1s")
        )
        self.began = time.monotonic()
        self.service = Service(folder)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("service"))
    try:
        until(lambda: all(map(world.service.sweeps, (world.news, world.wiki, world.private))))
        yield world
    finally:
        world.release.set()
        world.service.close()
        for site in (world.slow, world.news, world.wiki, world.private):
            site.close()


def test_sitemaps_and_feeds_bring_changes_between_sweeps(world):
    service, news = world.service, world.news
    until(lambda: "/feed" in news.paths)
    news.routes["/topica"] += " Now with medlars."
    news.routes["/topicb"] = page("rewritten", text="Nothing but damsons is left here.")
    news.routes["/fresh"] = page("fresh", "/deeper", text="Sloes are new.")
    news.routes["/deeper"] = page("deeper", text="So are bullaces.")
    news.routes |= {"/map.xml": sitemap(news, topica="2021", topicb="2021"), "/feed": feed(news, "fresh")}
    until(lambda: all(map(service.found, ("medlars", "damsons", "sloes", "bullaces"))))
    assert service.sweeps(news) == 1 or time.monotonic() - world.began > 29  # then the second one is due
    until(lambda: any(hit.path == "/map.xml" and hit.status == 304 for hit in news.hits))


def test_a_slow_site_holds_up_no_other_and_a_folder_is_a_site(world):
    (world.file.parent / "share/other.txt").write_text("A note on loquats.")
    until(lambda: world.service.found("loquats"))
    assert world.service.sweeps(world.slow) == 0
    world.release.set()
    until(lambda: world.service.found("tortoise"))


def test_a_notice_on_every_page_is_held_until_the_owner_confirms(world):
    service, news = world.service, world.news
    notice = {f"/{each}": page(each, text="We are closed for maintenance.") for each in TOPICS}
    news.routes |= notice | {"/map.xml": sitemap(news, topica="2021", topicb="2021", topicc="2022")}
    until(lambda: service.metric("tse_site_held_pages", site=news.url))
    assert service.found("newstopicc1") and not service.found("maintenance")
    assert "Confirm the changes" in service.owner.get("status").text
    service.press("confirm", news)
    until(lambda: service.found("maintenance"))


def test_only_the_owner_sees_the_status_and_private_sites(world):
    service = world.service
    assert service.stranger.get("status").status_code == 401
    assert service.stranger.post("status", data={"action": "refresh"}).status_code == 401
    public = service.stranger.get("metrics").text
    assert world.wiki.url in public and world.private.url not in public and "share" not in public
    assert world.private.url in service.owner.get("metrics").text
    assert 0 < service.stranger.get("healthz").json()["stalest_site_age_seconds"] < 300


def test_the_status_page_explains_and_escapes(world):
    service = world.service
    service.stranger.get("api/search", params={"q": "<b>zzyzzx</b>"})
    html = until(lambda: (html := service.owner.get("status").text) and "zzyzzx" in html and html)
    assert "<b>zzyzzx" not in html and world.wiki / "nowhere" in html
    assert "was never seen" in service.owner.get("status", params={"url": world.wiki / "x"}).text
    assert "&lt;i&gt;" in service.owner.get("status", params={"url": "/<i>"}).text


def test_a_button_works_only_from_the_status_page(world):
    service, browser = world.service, world.service.stranger
    key = re.search(r'name="key" value="(\w+)"', browser.get(f"status?token={service.token}").text)[1]
    form = {"action": "refresh", "site": world.wiki.url}
    assert browser.post("status", data=form).status_code == 403
    assert (
        browser.post("status", data=form | {"key": key}, headers={"Origin": "http://localhost:1"}).status_code
        == 403
    )
    assert browser.post("status", data=form | {"key": key, "site": "x"}).status_code == 400
    assert service.sweeps(world.wiki) == 1
    assert browser.post("status", data=form | {"key": key}).status_code == 303
    until(lambda: service.sweeps(world.wiki) == 2)
    browser.cookies.clear()


def test_an_outage_shows_and_loses_nothing(world):
    service, wiki = world.service, world.wiki
    routes, wiki.routes = wiki.routes, {"*": Response(status=404)}
    service.press("refresh", wiki)
    until(lambda: service.metric("tse_site_up", site=wiki.url) == 0)
    assert "1 site cannot be refreshed" in service.owner.get("status").text
    assert service.found("wikitopica1")
    wiki.routes = routes
    service.press("refresh", wiki)
    until(lambda: service.metric("tse_site_up", site=wiki.url) == 1)


def test_a_killed_crawler_comes_back_and_forget_gets_its_turn(world):
    service, folder = world.service, world.file.parent
    os.kill(until(service.crawler), signal.SIGKILL)
    (folder / "share/third.txt").write_text("A note on mulberries.")
    until(lambda: service.found("mulberries"))
    assert service.metric("tse_crawler_failures_total") == 1
    for command in (["backup", "copy"], ["ban", world.wiki / "topice"], ["forget", world.wiki / "topicd"]):
        assert (finished := Command(["tse", *command], folder).wait()).status == 0, finished
    assert not service.found("wikitopicd1") and not service.found("wikitopice1")
    assert service.metric("tse_crawler_failures_total") == 1


def test_edits_are_taken_up_and_bad_ones_are_not(world):
    service, good = world.service, world.file.read_text()
    world.file.write_text(good.replace("port = 0", "port = 0\ntitle = 'Orchard'") + "dleay = 1\n")
    until(lambda: service.metric("tse_config_ok") == 0)
    assert "the nearest is delay" in service.owner.get("status").text
    assert "Orchard" not in service.stranger.get("").text
    edited = good.replace(site_table(world.wiki.url), "").replace(
        "port = 0", "port = 0\nworkers = 2\ntitle = 'Orchard'"
    )
    world.file.write_text(edited)
    until(lambda: service.log.count("Serving") == 2)
    assert "Orchard" in service.stranger.get("").text
    until(lambda: service.sweeps(world.wiki) is None)
    assert service.found("wikitopica1")


def test_metrics_add_up_over_workers(world):
    for _ in range(30):
        world.service.stranger.get("robots.txt")
    totals = {
        world.service.metric("tse_http_requests_total", path="/robots.txt", status="200") for _ in range(5)
    }
    assert totals == {30}


def test_every_worker_takes_up_new_readers(world):
    def totals():
        return {
            world.service.stranger.get("api/search?q=privatetopica1&match=all&correct=0").json()["total"]
            for _ in range(8)
        }

    assert totals() == {0}
    world.file.write_text(world.file.read_text().replace('["hr"]', '"everyone"'))
    until(lambda: totals() == {1})


def test_a_worker_that_dies_during_a_health_check_is_replaced_at_once(world):
    def workers():
        children = descendants(world.service.process.pid)
        return {pid for pid, command in children.items() if "spawn_main" in command}

    crawler, before = until(world.service.crawler), workers()
    worker = min(before - {crawler, *descendants(crawler)})
    os.kill(worker, signal.SIGSTOP)
    time.sleep(0.7)  # the next check now waits for its answer
    os.kill(worker, signal.SIGKILL)
    until(lambda: workers() - before, patience=30)  # the check gives up after 60 seconds


def test_a_kill_leaves_no_process_and_the_next_run_keeps_the_schedule(world):
    until(world.service.crawler)
    children, requests = descendants(world.service.process.pid), world.private.paths.count("/topica")
    assert "Traceback" not in world.service.log
    world.service.close()
    until(lambda: not any(map(is_alive, children)))
    service = world.service = Service(world.file.parent, "--workers", "1")
    (world.file.parent / "share/fourth.txt").write_text("A note on persimmons.")
    until(lambda: service.found("persimmons"))
    assert world.private.paths.count("/topica") == requests
    children = descendants(service.process.pid)
    service.process.terminate()
    assert service.process.wait(30) == 0 and "Traceback" not in service.log
    until(lambda: not any(map(is_alive, children)))
    assert Command(["tse", "check"], world.file.parent).wait().status == 0


def test_an_edit_of_the_port_applies_whole_and_one_that_cannot_be_followed_not_at_all(tmp_path):
    def save(secret, top="", serve="port = 0"):
        write_config(tmp_path, more=f"{top}\n[serve]\n{serve}\n{token(secret, 'owner')}")

    def opens(secret, url):
        return httpx.get(f"{url}status", params={"token": secret}).status_code == 200

    save("first")
    service, taken = Service(tmp_path), socket.create_server(("127.0.0.1", 0))
    port = taken.getsockname()[1]
    try:
        assert opens("first", service.url)
        for edit, problem in [
            ({"top": "data = 'other'"}, "to change data, restart tse run"),
            ({"top": "data = 'other'", "serve": "host = '127.0.0.2'"}, "to change data and host, restart"),
            ({"serve": f"port = {port}\ntitle = 'Orchard'"}, f"cannot listen on 127.0.0.1:{port}"),
        ]:
            save("second", **edit)
            until(lambda problem=problem: problem in service.log)
            assert (opens("first", service.url), opens("second", service.url)) == (True, False)
            assert "Orchard" not in service.stranger.get("").text
        taken.close()
        save("second", serve=f"port = {port}")
        until(lambda: service.log.count("Serving") == 2)
        moved = f"http://127.0.0.1:{port}/"
        assert (opens("first", moved), opens("second", moved)) == (False, True)
        save("third", serve=f"port = {port}")
        until(lambda: opens("third", moved))
    finally:
        taken.close()
        service.close()


def test_a_new_worker_has_the_latest_good_settings_while_the_file_is_bad(tmp_path):
    def opens(secret):
        return service.stranger.get("status", headers={"Authorization": f"Bearer {secret}"}).is_success

    def workers():
        children = descendants(service.process.pid)
        return {pid for pid, command in children.items() if "spawn_main" in command}

    write_config(tmp_path, more=token("deleted", "owner"))
    service = Service(tmp_path, "--port", "0", "--workers", "2")
    try:
        assert opens("deleted")
        write_config(tmp_path, more=token("added", "owner"))
        until(lambda: "Took up" in service.log)
        time.sleep(2 * POLL_SECONDS)
        write_config(tmp_path, more="not TOML")
        killed = workers()
        assert len(killed) == 2
        for pid in killed:
            os.kill(pid, signal.SIGKILL)
        until(lambda: not any(map(is_alive, killed)))
        assert (opens("deleted"), opens("added")) == (False, True)
    finally:
        service.close()


def test_without_a_file_a_cluster_refreshes_its_remembered_seeds(tmp_path, serve_site):
    site = serve_site({"/": page("front", text="Greengages.")})
    assert Command(["tse", "crawl", site.url, "--delay", "0", "--shards", "1"], tmp_path).wait().status == 0
    site.routes["/"] = page("front", text="Greengages and mirabelles.")
    service = Service(tmp_path, "--port", "0")
    try:
        until(lambda: service.found("mirabelles") and service.sweeps(site) == 1)
        assert service.metric("tse_site_pages", site=site.url) == 1
    finally:
        service.close()
