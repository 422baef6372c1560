"""Script-drawn sites, in a real browser. A browser is slow to start, so the tests share their crawls."""

import json
import os
import re
import select
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from search import Searcher
from tests.crawl.conftest import Crawler
from tests.loopback import Response, Site, page, redirect, text
from tests.processes import Command
from tse_spider.rendering.installation import what_to_install

ROUTER = """
const show = async () => {
  const name = location.hash.slice(2).split("?")[0] || "home";
  const reply = await fetch(`pages/${name}.json`);
  app.innerHTML = reply.ok ? await reply.json() : "<h1>Something went wrong</h1>";
};
addEventListener("hashchange", show);
show();
"""
OPERATIONS = """
const row = (name) => `<div><div><a href="#/op/${name}">/${name}</a> <span>Create ${name}</span></div>` +
  (location.hash.endsWith(name) ? `<p>Takes the ${name}token and gives a receipt.</p></div>` : "</div>");
app.innerHTML = "<h1>The API</h1>" + ["orders", "refunds"].map(row).join("");
"""


@pytest.fixture(scope="module", autouse=True)
def _needs_browser():
    if missing := what_to_install():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)


def shell(code="", source=None, body=""):
    script = f'<script src="{source}"></script>' if source else f"<script type=module>{code}</script>"
    return f"<!doctype html><title>Shell</title><div id=app></div>{body}{script}"


def drawing(words, first=""):
    return shell(f"{first}; app.innerHTML += '<p>This page is about {words} and no more.'")


def script(code):
    return Response(code, content_type="text/javascript")


def data(value):
    return Response(json.dumps(value), content_type="application/json")


def routed(folder, **pages):
    """An application with a hash route for each page."""
    links = " ".join(f'<a href="#/{name}">{name}</a>' for name in pages)
    routes = {
        f"{folder}pages/{name}.json": data(f"<nav>{links}</nav><h1>{name.title()}</h1><p>{words}")
        for name, words in {"home": "Welcome to the handbook.", **pages}.items()
    }
    return {folder: shell(source="/router.js"), "/router.js": script(ROUTER), **routes}


def story(word):
    return " ".join(f"{word}{letter}" for letter in "abcdefghijkl") + f" {word}"


def crawler_in(folder):
    return Crawler(lambda *argv, **keywords: Command(argv, folder, **keywords), folder / "data")


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    """One crawl of many kinds of page. 127.0.0.2 stands for a private address that no seed names."""
    private, library = Site({"*": text("private")}, "127.0.0.2"), Site({"/lib.js": script("word = 'quince'")})
    tcp, udp = socket.create_server(("127.0.0.1", 0)), socket.socket(type=socket.SOCK_DGRAM)
    udp.bind(("127.0.0.1", 0))
    over_tcp, over_udp = (f"127.0.0.1:{each.getsockname()[1]}" for each in (tcp, udp))
    pages = {
        "/late": shell("setTimeout(() => app.innerHTML = '<p>At last the marmalade is here.', 4000)"),
        "/lazy": shell(
            """const more = async () => end.innerHTML = await (await fetch("/more")).json();
            new IntersectionObserver(more).observe(end);
            addEventListener("scroll", () => app.append(" Scrolling brought persimmon."));""",
            body="<div style='height: 9000px'></div><div id=end></div>",
        ),
        "/shadow": shell(
            """app.innerHTML = "<b>slotted tamarind</b>";
            const root = app.attachShadow({mode: "closed"});
            root.innerHTML = "<p>Inside is bergamot, <slot></slot> <a href=/deep>deep</a>";
            document.body.insertAdjacentHTML("beforeend", "<iframe src=/frames/inner></iframe>");"""
        ),
        "/library": shell(
            "app.innerHTML = `<p>The library says ${word} today.`",
            body=f"<script src={library / 'lib.js'}></script>",
        ),
        "/graphql": shell(
            """const ask = (query) => fetch("/gql", {method: "POST", body: JSON.stringify({query})});
            await ask("mutation { drop }").catch(() => {});
            app.innerHTML = await (await ask("query Page { text }")).json();"""
        ),
        "/moves": shell("location.replace('/target')"),
        "/hidden": shell("app.innerHTML = await (await fetch('/closed/data')).text()"),
        "/harm": drawing(
            "gooseberry",
            """for (const method of ["PUT", "PATCH", "DELETE", "POST"]) fetch("/never/item", {method});
            fetch("/never/logout"); fetch("/never/items/7/delete"); fetch("/hop");
            fetch("/never/item", {headers: {"X-HTTP-Method-Override": "DELETE"}});
            navigator.sendBeacon("/never/beacon", "x"); open("/never/popup");
            new Image().src = "/never/image";
            app.innerHTML = "<form action=/never/form></form><form method=post action=/never/post></form>";
            for (const form of document.forms) form.submit();
            const work = `fetch("${location.origin}/never/w", {method: "PUT"})`;
            new Worker(URL.createObjectURL(new Blob([work])));
            alert("hello")""",
        ),
        "/network": drawing(
            "elderflower",
            f"""fetch("{private / "a"}"); fetch("/to-private"); new WebSocket("ws://{over_tcp}/");
            new EventSource("/never/events");
            ServiceWorkerContainer.prototype.register.call(navigator.serviceWorker, "/never/sw.js");
            document.head.innerHTML += '<link rel=preconnect href="http://{over_tcp}">';
            const relay = {{urls: "turn:{over_tcp}?transport=tcp", username: "a", credential: "b"}};
            const peer = new RTCPeerConnection({{iceServers: [{{urls: "stun:{over_udp}"}}, relay]}});
            peer.createDataChannel("a"); peer.setLocalDescription(); await fetch("/slow")""",
        ),
        "/polls": drawing("loganberry", "setInterval(() => fetch('/poll?' + Math.random()), 1000)"),
        "/views": shell(
            """app.innerHTML = `<a href="#/b">b</a><div id=a><h1>First</h1>All about medlar trees.</div>
              <div id=b><h1>Second</h1>All about rowan and its uses.</div>`;
            (location.hash ? a : b).hidden = true"""
        ),
        "/posts": shell("app.innerHTML = await (await fetch('/never/page', {method: 'POST'})).text()"),
        "/api": shell(OPERATIONS),
        "/cookies": shell("app.append('The cookies are ' + document.cookie)"),
        "/sets": shell(
            "document.cookie = 'size=big'; app.append(await (await fetch('/sized')).json())",
            body=f"<p>{'This long notice stands below each page. ' * 20}",
        ),
        "/plain": page("Plain", text=story("static"), head="<script src=/never/plain.js></script>"),
    }
    sections = f'{story("walnut")}<h2 id=set-up><a href="#/nuts?id=set-up">Set up</a></h2>{story("pecan")}'
    site = Site(
        {
            "/": page("Front", *pages, "/book/", "/plain#/not/a/route"),
            "/robots.txt": text("User-agent: *\nDisallow: /closed/"),
            **pages,
            **routed("/book/", nuts=sections, figs=story("fig"), plums=story("plum"), logout="Goodbye."),
            "/more": data("<p>Far below lies the kumquat."),
            "/sized": lambda hit: data("A big lychee." if "size=big" in hit.headers["Cookie"] else ""),
            "/deep": page("Deep"),
            "/frames/inner": "<script>document.write('<p>Framed cardamom <a href=next>next</a>')</script>",
            "/frames/next": page("Next"),
            "/gql": data("<p>The query found a pomelo for you."),
            "/target": page("Target"),
            "/hop": redirect("/never/logout", 302),
            "/to-private": redirect(private / "b", 302),
            "/slow": lambda _: time.sleep(0.5) or "",
        }
    )
    crawl = crawler_in(tmp_path_factory.mktemp("drawn"))
    crawl.said = crawl(
        site.url, "--header", "X-Api-Key: s3cret-key-9000", "--header", "Cookie: theme=teal; sid=owl"
    )
    crawl.site, crawl.private, crawl.library = site, private, library
    crawl.contacted = select.select([tcp, udp], [], [], 0)[0]
    yield crawl
    for each in (site, private, library, tcp, udp):
        each.close()


def best_hit(crawl, query):
    with Searcher(crawl.data) as searcher:
        return searcher.search(query).hits[0]


@pytest.mark.parametrize(
    ("word", "path"),
    [
        ("marmalade", "late"),
        ("kumquat", "lazy"),
        ("persimmon", "lazy"),
        ("bergamot tamarind cardamom", "shadow"),
        ("quince", "library"),
        ("pomelo", "graphql"),
        ("gooseberry", "harm"),
        ("elderflower", "network"),
        ("loganberry", "polls"),
        ("lychee", "sets"),
        ("medlar", "views"),
        ("rowan", "views#/b"),
        ("fig", "book/#/figs"),
        ("plum", "book/#/plums"),
    ],
)
def test_what_scripts_draw_is_found_on_its_own_page(drawn, word, path):
    assert drawn.search(word) == [drawn.site / path]


def test_links_and_redirects_of_scripts_are_followed(drawn):
    assert {"/deep", "/frames/next", "/target"} <= drawn.paths()
    assert drawn.why(drawn.site / "moves").redirects_to == drawn.site / "target"


def test_a_hit_in_a_route_opens_its_section_and_has_its_own_title(drawn):
    hit = best_hit(drawn, "pecan")
    assert (hit.title, hit.link) == ("Nuts", drawn.site / "book/#/nuts?id=set-up")
    assert drawn.why(hit.link) is None


def test_a_route_that_unfolds_one_operation_is_that_operation(drawn):
    hit = best_hit(drawn, "create refunds")
    assert (hit.title, hit.link) == ("/refunds Create refunds", drawn.site / "api#/op/refunds")
    assert drawn.search("orderstoken") == [drawn.site / "api#/op/orders"]


def test_a_shell_and_its_scripts_are_fetched_once(crawl, serve_site):
    """It has no login, whose check would fetch them again."""
    routes = routed("/book/", nuts=story("pecan"), figs=story("fig"), plums=story("plum"))
    site = serve_site(routes)
    crawl(site / "book/")
    assert len(crawl.paths()) == 4
    assert sorted(site.paths) == sorted(routes)


def test_a_page_that_needs_no_scripts_is_not_rendered_and_has_no_routes(drawn):
    assert "/never/plain.js" not in drawn.site.paths
    assert drawn.why(drawn.site / "plain#/not/a/route").redirects_to == drawn.site / "plain"


def test_no_script_changes_the_site(drawn):
    assert [path for path in drawn.site.paths if "never" in path or "logout" in path] == []
    sent = [(hit.method, hit.body) for hit in drawn.site.hits if hit.method != "GET"]
    assert sent == [("POST", b'{"query":"query Page { text }"}')]


def test_the_browser_reaches_no_private_address_and_opens_no_socket(drawn):
    assert "/to-private" in drawn.site.paths
    assert drawn.private.hits == []
    assert drawn.contacted == []


def test_the_browser_obeys_robots_txt(drawn):
    assert "/closed/data" not in drawn.site.paths
    assert [hit.path for hit in drawn.library.hits] == ["/robots.txt", "/lib.js"]
    assert drawn.why(drawn.site / "hidden").status == "robots"


def test_credentials_go_only_to_their_origin(drawn):
    assert all(hit.headers["X-Api-Key"] and "tse/" in hit.headers["User-Agent"] for hit in drawn.site.hits)
    assert not any(hit.headers["X-Api-Key"] for hit in drawn.library.hits)


def test_scripts_can_read_cookies_but_not_their_secrets(drawn):
    assert "theme=teal; sid=REDACTED" in best_hit(drawn, "teal").snippet
    assert all("sid=owl" in hit.headers["Cookie"] for hit in drawn.site.hits)


def test_a_page_that_stays_blank_names_the_request_that_it_lacks(drawn):
    assert f"need POST {drawn.site / 'never/page'}: it may change" in drawn.why(drawn.site / "posts").detail
    assert f"{drawn.site / 'posts'} could not be drawn" in drawn.said


def test_why_tells_that_a_page_was_drawn_and_what_was_refused(drawn):
    said = drawn.run("tse", "why", drawn.site / "graphql")
    assert (
        f"run in a browser, which drew it without POST {drawn.site / 'gql'} (it may change the site)" in said
    )


def test_a_reparse_needs_no_request_and_keeps_the_drawn_text(drawn):
    hits, paths = len(drawn.site.hits), drawn.paths()
    drawn.run("tse", "index", "--reparse")
    assert (len(drawn.site.hits), drawn.paths()) == (hits, paths)
    assert best_hit(drawn, "pecan").link.endswith("#/nuts?id=set-up")


def descendants(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for task in tasks for child in task.read_text().split()]
    return children + [each for child in children for each in descendants(child)]


def is_browser(pid):
    return "chrom" in Path(f"/proc/{pid}/comm").read_text()


@pytest.fixture(scope="module")
def refreshed(tmp_path_factory):
    """A crawl that is killed and resumed, and then a refresh that meets every kind of failure."""
    adds = "<script>onload = () => document.body.append(' sloe')</script>"
    site = Site(routed("/", figs=story("fig"), plums=story("plum"), pears=story("pear")))
    site.routes["/text"] = page("Text", text=story("static"), head=adds)
    crawl, seeds = crawler_in(tmp_path_factory.mktemp("refreshed")), (site.url, site / "text")
    crawl.site, crawl.killed_with = site, []

    def once_before(path, action):
        def answer(_):
            site.routes[path] = reply
            action()
            return reply

        reply, site.routes[path] = site.routes[path], answer

    def kill_crawl():
        crawl.killed_with.extend(descendants(running.pid))
        os.kill(running.pid, signal.SIGKILL)

    def kill_browser():
        os.kill(next(filter(is_browser, descendants(running.pid))), signal.SIGKILL)

    once_before("/pages/pears.json", kill_crawl)
    running = crawl.start("tse", "crawl", *seeds, "--delay", 0.2)
    running.wait()
    crawl(*seeds, "--delay", 0.2)
    crawl.resumed = SimpleNamespace(paths=crawl.paths(), gap=min(site.gaps), sloes=crawl.search("sloe"))

    figs = f"{story('fig')} damson <a href=/hangs>more</a>"
    site.routes |= routed("/", figs=figs, plums="", pears=story("pear"))
    site.routes |= {"/pages/plums.json": Response(status=500), "/hangs": shell("for (;;);")}
    once_before("/router.js", kill_browser)
    options = ("--delay", 0, "--render", "always", "-s", "TSE_RENDER_TIMEOUT=5")
    running = crawl.start("tse", "crawl", *seeds, *options)
    crawl.said = running.wait().err
    yield crawl
    site.close()


def test_a_killed_crawl_leaves_no_browser_and_resumes_at_the_sites_pace(refreshed):
    assert refreshed.resumed.paths == {"/", "/text", "/#/figs", "/#/plums", "/#/pears"}
    assert refreshed.resumed.gap >= 0.2
    assert not [pid for pid in refreshed.killed_with if Path(f"/proc/{pid}/exe").exists()]


def test_a_refresh_sees_behind_the_shell_and_keeps_a_page_whose_data_fails(refreshed):
    assert refreshed.search("damson") == [refreshed.site / "#/figs"]
    assert refreshed.search("plum") == [refreshed.site / "#/plums"]
    assert "plums.json: HTTP 500" in refreshed.why(refreshed.site / "#/plums").detail


def test_a_page_that_hangs_or_crashes_the_browser_costs_only_itself(refreshed):
    assert "could not be drawn" in refreshed.said
    assert refreshed.paths() == refreshed.resumed.paths
    assert refreshed.why(refreshed.site.url).status == "stored"
    assert "still running after 5 seconds" in refreshed.why(refreshed.site / "hangs").detail


def test_always_renders_a_page_with_text(refreshed):
    assert (refreshed.resumed.sloes, refreshed.search("sloe")) == ([], [refreshed.site / "text"])


def test_scripts_are_signed_in_and_sign_in_again_on_a_cluster(crawl, serve_site):
    sessions = []

    def login(hit):
        if hit.body is None:
            return "<form method=post><input name=user><input name=pw type=password></form>"
        sessions.append(f"session=a1b2c3d4e5f6{len(sessions)}")
        return redirect("/", 302, Set_Cookie=sessions[-1])

    def private(reply):
        def answer(hit):
            if hit.path.endswith("plums.json") and len(sessions) == 1:
                sessions.append("expired")
            return reply if sessions[-1:] == [hit.headers["Cookie"]] else Response(status=401)

        return answer

    routes = routed("/", figs=story("fig"), plums=story("plum"))
    site = serve_site({"/login": login, **{path: private(reply) for path, reply in routes.items()}})
    fields = ("--login-field", "user=me", "--login-field", "pw=correct-horse-9")
    crawl.run("tse", "crawl", site.url, "--delay", 0, "--login", site / "login", *fields, "--shards", 2)
    assert crawl.search("plum") == [site / "#/plums"]
    assert len(sessions) == 3


@pytest.mark.parametrize(
    ("private", "refusal", "expires"),
    [
        ("/", redirect("/login", 302), True),
        ("/pages/", Response(status=401), True),
        ("/pages/", Response(status=403), False),
    ],
)
def test_a_lost_login_is_told_from_a_forbidden_route(crawl, serve_site, private, refusal, expires):
    """The last route is refused. Scripts keep their data, so only a new load asks for it again."""
    keeps = "const replies = {}, fetch = async (url) => (await (replies[url] ??= window.fetch(url))).clone();"
    routes = routed("/") | {"/router.js": script(f"{{{keeps}{ROUTER}}}".replace("Something went wrong", ""))}
    for name, following in [("home", "figs"), ("figs", "pears"), ("pears", "plums"), ("plums", "home")]:
        routes[f"/pages/{name}.json"] = data(f"<p>{story(name)} <a href=#/{following}>next</a>")

    def answer(hit):
        last = "/pages/plums.json"
        is_refused = hit.path == last or (expires and last in site.paths and hit.path.startswith(private))
        return refusal if is_refused else routes[hit.path]

    site = serve_site({"/login": "<form><input type=password></form>", **dict.fromkeys(routes, answer)})
    said = crawl(site.url, "--header", "Cookie: sid=owl", status=int(expires))
    assert ("renew the credentials" in said) == expires
    assert crawl.search("pears") == [site / "#/pears"]


def test_a_random_cookie_costs_no_request_and_a_chosen_one_gets_its_own_data(crawl, serve_site):
    statistics = """document.cookie = `visitor=${crypto.randomUUID()}`;
        document.cookie = `since=${Math.floor(new Date() / 1000)}`;
        document.cookie = `_ga=GA1.${Math.random().toString(36).slice(2)}.${Date.now()}`;"""
    code = """const name = location.pathname.slice(1), read = async (url) => (await fetch(url)).json();
        await import("/chunk.js");
        app.append(await read("/menu"), await read(`/data/${name}`));
        document.cookie = `fruit=${name}`;
        app.append(await read("/chosen"));
        document.cookie = "fruit=; Max-Age=0";
        document.cookie = `_state=${name}:${Math.random().toString(36).slice(2)}`;
        app.append(await read("/stated"));"""

    def echo(cookie):
        return lambda hit: data(f" {cookie}{re.search(f'{cookie}=([a-z]+)', hit.headers['Cookie'])[1]} ")

    names = ["fig", "plum", "pear", "sloe", "lime"]
    once = {
        "/": page("Front", *(f"/{name}" for name in names)),
        "/statistics.js": script(statistics),
        "/chunk.js": script(""),
        "/menu": data("The menu. "),
        **{f"/{name}": shell(code, body="<script src=/statistics.js></script>") for name in names},
        **{f"/data/{name}": data(story(name)) for name in names},
    }
    site = serve_site({**once, "/chosen": echo("fruit"), "/stated": echo("state")})
    crawl(site.url)
    assert sorted(site.paths) == sorted([*once, *["/chosen", "/stated"] * len(names)])
    for name in names:
        assert crawl.search(f"fruit{name} state{name}") == [site / name]


def test_a_page_finds_nothing_that_the_one_before_it_left_in_the_tab(crawl, serve_site):
    """Each page links only to the next, so one tab draws them all."""
    leaves = """await fetch("/menu");
        document.cookie = "plain=1"; document.cookie = "deep=1; Path=/menu";
        for (const type of ["beforeunload", "pagehide", "unload", "visibilitychange"])
          addEventListener(type, () => document.cookie = `${type}=1`);
        window.name = localStorage.left = sessionStorage.left = "left";
        await new Promise((opened) => indexedDB.open("left").onsuccess = opened);
        await caches.open("left");
        app.innerHTML = "<a href=/looks>next</a>" """
    looks = """await fetch("/menu");
        const stored = [...await indexedDB.databases(), ...await caches.keys()];
        const found = [document.cookie, window.name, localStorage.left, sessionStorage.left, ...stored];
        app.innerHTML = `<p>It found ${JSON.stringify(found.filter(Boolean))} here. <a href=/own>next</a>`"""
    own = "document.cookie = 'served=own'; await fetch('/mine')"
    site = serve_site(
        {
            "/": drawing("quince", leaves),
            "/looks": drawing("medlar", looks),
            "/own": drawing("sloe", own),
            "/menu": Response(headers={"Set-Cookie": "served=1; Path=/menu"}),
            "/mine": data(""),
        }
    )
    crawl(site.url)
    assert site.paths == ["/", "/menu", "/looks", "/own", "/mine"]
    assert "It found [] here" in best_hit(crawl, "found").snippet
    assert site.hits[-1].headers["Cookie"] == "served=own"


def test_never_starts_no_browser_and_a_browser_that_does_not_start_is_named(crawl, serve_site):
    arguments = (serve_site({"/": drawing("quince")}).url, "-s", "TSE_BROWSER=/no/chromium")
    assert "/no/chromium did not start" in crawl(*arguments, status=1)
    assert "seems to need JavaScript" in crawl(*arguments, "--render", "never")


def forbid_playwright():
    """As if the extra were not installed."""
    sys.modules["playwright"] = None


def test_a_static_site_imports_no_playwright(serve_site, tmp_path):
    site = serve_site({"/": page("Front", text=story("fig"), head="<script src=a.js></script>")})
    command = [sys.executable, "-X", "importtime", Path(sys.executable).with_name("tse"), "crawl", site.url]
    imports = subprocess.run([*command, "--delay", "0"], cwd=tmp_path, capture_output=True, text=True).stderr
    assert "1 page to search" in imports
    assert "tse_spider.rendering" in imports
    assert "playwright" not in imports


def test_the_summary_says_what_to_install(crawl, serve_site, tmp_path):
    bare = {"PATH": str(tmp_path), "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path)}
    said = crawl(serve_site({"/": drawing("quince")}).url, environment=bare, prepare=forbid_playwright)
    assert ".[browser]" in said
    assert "apt install chromium" in said
