"""A refresh loses no good page and leaves none stale."""

import random
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search.document import Section, text_of
from tests.loopback import Response, page, redirect
from tse_spider.extract.content import Link
from tse_spider.extract.fingerprint import fingerprint
from tse_spider.frontier.passes import close_pass, open_pass
from tse_spider.frontier.refresh_guard import guard_refresh, save_or_stage
from tse_spider.frontier.text_loss import Rewrite, soft_errors
from tse_spider.items import PageItem
from tse_spider.options import CrawlOptions
from tse_spider.store import Store
from tse_spider.store.pages import RawResponse
from tse_spider.store.visit import State

VOCABULARY = [
    f"{a}{b}{c}" for a in ("ka", "lo", "mi", "su", "te") for b in "bdfgnprs" for c in ("an", "el", "ix")
]
LOGIN = (
    page("Sign in", head='<meta name="robots" content="noindex">') + '<form><input type="password"></form>'
)
DATABASE_ERROR = "Error establishing a database connection"


def prose(chance, words=40):
    return " ".join(chance.choices(VOCABULARY, k=words))


def handbook(count, edition=0):
    chance = random.Random(edition)
    pages = {f"/p{number}": page(f"Topic {number}", text=prose(chance)) for number in range(count)}
    return {"/": page("Handbook", *pages, text=prose(chance)), **pages}


def texts(data):
    with Store(data) as store:
        return {each.item.url: text_of(each.item.sections) for each in store.pages}


OUTAGES = {
    "own title over an error": lambda hit: page(f"Topic {hit.path[2:]}", text=DATABASE_ERROR),
    "empty shell": lambda hit: (
        f"<title>Topic {hit.path[2:]}</title><div id=app></div><script src=a.js></script>"
    ),
    "path and time": lambda hit: page(
        f"{hit.path} is down at {hit.time}", text=f"Sorry, {hit.path}: {hit.time}"
    ),
}


@pytest.mark.parametrize(("outage", "struck"), [*((name, 31) for name in OUTAGES), ("path and time", 14)])
def test_an_error_page_sent_with_200_replaces_no_page(serve_site, crawl, outage, struck):
    site = serve_site(handbook(30))
    crawl(site.url, "--render", "never")
    before = texts(crawl.data)
    site.routes |= dict.fromkeys(list(site.routes)[-struck:], OUTAGES[outage])
    assert f"{struck} pages" in crawl(status=1)
    assert texts(crawl.data) == before
    site.routes, site.hits = handbook(30), []
    crawl()
    assert {hit.status for hit in site.hits if hit.path != "/robots.txt"} == {304}


def test_a_rewrite_of_every_page_lands_and_its_new_links_are_followed(serve_site, crawl):
    site = serve_site(handbook(20))
    crawl(site.url)
    site.routes = handbook(21, edition=1)
    assert "1 added, 21 changed" in crawl()


def test_error_pages_that_are_all_different_wait_and_hold_up_no_other_change(serve_site, crawl):
    site = serve_site({path: f"{html}</html>" for path, html in handbook(20).items()})
    crawl(site.url)
    before = texts(crawl.data)
    site.routes |= {
        "/p0": page("Topic 0", text=DATABASE_ERROR),
        "/p1": "<b>Fatal error</b>: Allowed memory size exhausted in /var/www/page.php on line 3",
        "/p2": page("Hinweis", text="Wegen Wartungsarbeiten geschlossen."),
        "/p3": Response(""),
        "/p4": site.routes["/p4"][:120],
        "/p5": page("Topic 5", text="This policy was withdrawn.") + "</html>",
        "/p6": Response(status=404),
    }
    assert "overwrite 5 pages" in crawl(status=1)
    del before[site / "p6"]
    assert texts(crawl.data) == before | {site / "p5": "This policy was withdrawn."}
    crawl(site.url, "--confirm-removals")
    assert texts(crawl.data)[site / "p0"] == DATABASE_ERROR


def test_an_unknown_error_page_is_not_kept_by_its_validators(serve_site, crawl):
    site = serve_site(handbook(3))
    crawl(site.url)
    before, good = texts(crawl.data), site.routes["/p1"]
    site.routes["/p1"] = page("Oops", text="The hamsters have stopped running.")
    crawl()
    site.routes["/p1"] = lambda hit: Response(status=304) if hit.headers["If-None-Match"] else good
    crawl()
    assert texts(crawl.data) == before


def test_full_sends_no_conditional_request_and_is_not_remembered(serve_site, crawl):
    site = serve_site(handbook(2))
    crawl(site.url)
    for arguments, status in ((["--full"], 200), ([], 304)):
        site.hits.clear()
        crawl(site.url, *arguments)
        assert {hit.status for hit in site.hits if hit.path != "/robots.txt"} == {status}


def test_a_mistyped_pattern_waits_to_be_confirmed(serve_site, crawl):
    site = serve_site(handbook(20))
    crawl(site.url)
    assert "--confirm-removals" in crawl(site.url, "--include", "/blgo/", status=1)
    assert len(crawl.urls()) == 21
    crawl(site.url, "--include", "/blgo/", "--confirm-removals")
    assert crawl.paths() == {"/"}


def test_a_withdrawn_page_is_hidden_until_it_responds_again_even_if_unlinked(serve_site, crawl):
    site = serve_site(handbook(20))
    crawl(site.url)
    refusals = [*(Response(status=status) for status in (401, 403, 451, 204)), redirect("/gone", 302), LOGIN]
    withdrawn = {f"/p{14 + number}": refusal for number, refusal in enumerate(refusals)}
    site.routes = handbook(20) | withdrawn | {"/": handbook(14)["/"]}
    crawl()
    assert crawl.paths() == set(handbook(14))
    site.routes |= {path: handbook(20)[path] for path in withdrawn}
    crawl()
    assert crawl.paths() == set(handbook(20))


def test_a_site_that_refuses_everything_loses_nothing_even_when_confirmed(serve_site, crawl):
    site = serve_site(handbook(5))
    crawl(site.url)
    site.routes = {"*": Response(status=403)}
    crawl(site.url, "--confirm-removals", status=1)
    assert len(crawl.urls()) == 6


@pytest.mark.parametrize(
    ("wall", "public"),
    [
        (lambda hit: redirect(f"/login?next={hit.path}", 302), 0),
        (lambda hit: redirect("http://127.0.0.1:1/sso/start", 302), 18),
        (lambda hit: LOGIN, 18),
    ],
    ids=["redirect", "single sign-on", "form"],
)
def test_an_expired_login_is_a_failure_and_keeps_the_pages(serve_site, crawl, wall, public):
    site = serve_site(handbook(20))
    crawl(site.url, "--header", "Cookie: session=abcdef")
    site.routes |= dict.fromkeys(list(site.routes)[public:], wall) | {"*": LOGIN}
    assert "the login failed" in crawl(site.url, "--header", "Cookie: session=abcdef", status=1).lower()
    assert len(crawl.urls()) == 21


def test_a_login_that_expires_during_the_first_crawl_is_a_failure(serve_site, crawl):
    pages = handbook(6)
    site = serve_site({"*": lambda hit: pages[hit.path] if len(site.paths) < 4 else Response(status=403)})
    said = crawl(site.url, "--header", "Cookie: session=abcdef", "--delay", 0.001, status=1)
    assert "the login failed" in said.lower()
    assert len(crawl.urls()) == 3


def test_one_forbidden_page_is_no_failed_login(serve_site, crawl):
    site = serve_site(handbook(3) | {"/p2": Response(status=403)})
    assert "3 added." in crawl(site.url, "--header", "Cookie: session=abcdef", "--delay", 0.001)


def test_one_site_that_is_down_fails_the_crawl_and_the_other_is_refreshed(serve_site, crawl):
    up, down = serve_site(handbook(2)), serve_site({"/": page("other")})
    crawl(up.url, down.url)
    down.routes["/"], up.routes = Response(status=500), handbook(3)
    crawl(up.url, down.url, "-s", "RETRY_TIMES=0", status=1)
    assert len(crawl.urls()) == 5


def test_a_seed_that_robots_txt_disallows_fails_the_crawl(serve_site, crawl):
    closed = serve_site({"/robots.txt": Response("User-agent: *\nDisallow: /", content_type="text/plain")})
    assert "--ignore-robots" in crawl(serve_site(handbook(1)).url, closed.url, status=1)
    assert len(crawl.urls()) == 2


def test_shards_hold_back_an_outage_and_apply_the_other_sites_changes(serve_site, crawl):
    down, up = serve_site(handbook(4)), serve_site(handbook(4, edition=1))
    crawl.run("tse", "crawl", down.url, up.url, "--delay", 0, "--shards", 2)
    down.routes, up.routes["/p0"] = dict.fromkeys(down.routes, OUTAGES["path and time"]), Response(status=404)
    assert "overwrite 5 pages" in crawl.run("tse", "crawl", status=1)
    assert not crawl.search("sorry") and len(crawl.search("topic")) == 7


@pytest.mark.parametrize("parameter", ["v=", "version=1.0."])
def test_links_with_a_build_number_cost_a_refresh_no_more_than_a_first_crawl(serve_site, crawl, parameter):
    site = serve_site({})
    for build in range(3):
        front = page("front", *(f"/view?id={number}&{parameter}{build}" for number in range(5)))
        site.hits, site.routes = [], {"/": front}
        site.routes["*"] = lambda hit, build=build: page(
            hit.path[:10], text=f"{prose(random.Random(hit.path[:10]))} Build {build}."
        )
        crawl(site.url)
        assert (len(site.paths), len(crawl.urls())) == (6, 6)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("Opened 30 seconds ago", "Opened about an hour ago", "unchanged"),
        ("Geändert vor 5 Minuten", "Geändert vor einer Stunde", "unchanged"),
        ("a 5 min. 1\nb 9.7 minutes 1\nc 1 day 2", "a 2 hours 1\nb 2 hours 1\nc 2 days 2", "unchanged"),
        ("Made in 0.052 seconds, 9 queries", "Made in 0.117 seconds, 12 queries", "unchanged"),
        ("Notice: 30 days", "Notice: 60 days", "changed"),
        ("It is now 2024-01-01 09:10", "It is now 2024-01-02 14:17", "unchanged"),
        ("We open at 09:10", "We open at 09:30", "changed"),
        ("Opened 30 seconds ago", "Closed 5 minutes ago", None),
    ],
)
def test_the_passing_of_time_changes_no_page(tmp_path, before, after, expected):
    """None stands for a change so large that it waits for the end of the pass."""
    with Store(tmp_path, create=True) as store, store.transaction():
        frontier = open_pass(store, [ROOT], CrawlOptions(), "", [])
        for line, minute in ((before, 10), (after, 17)):
            text = line if expected != "changed" else f"{prose(random.Random(1))}\n{line}"
            item = PageItem(url=ROOT, title="Ticket", sections=[Section(text=text)], fingerprint=line)
            change = save_or_stage(
                store, frontier, store.urls.ids[ROOT], item, RawResponse(b"", fetched=60 * minute)
            )
        assert change == expected
        assert text_of(store.pages.at(store.urls.ids[ROOT]).item.sections).endswith(
            after if change else before
        )


def test_a_random_number_in_the_address_of_an_image_changes_no_page():
    item = PageItem(url=ROOT, sections=[Section(text="Bees")])
    bodies = (b"<img src='/count.php?site=1&amp;rand=%d'>" % number for number in (71, 82913))
    assert len({fingerprint(item, body, ROOT) for body in bodies}) == 1


def test_two_tables_whose_figures_change_alike_are_no_error_pages():
    def table(figure):
        return PageItem(url=ROOT, sections=[Section(text=" ".join(f"{w} {figure}" for w in VOCABULARY))])

    rewrites = [Rewrite.of(table(before), table(12)) for before in (9, 10)]
    assert not soft_errors([0, 1], rewrites.__getitem__)


# The model: a site is a mapping from URLs to a title and text, or to the status of a failed fetch.

ROOT = "http://localhost/"
EDITS = {
    "rewrite": lambda text, chance: prose(chance),
    "append": lambda text, chance: f"{text} {prose(chance, 5)}",
    "shorten": lambda text, chance: prose(chance, 8),
    "banner": lambda text, chance: f"We have moved to a new office, come and visit us. {text}",
}
FAILURES = {
    "database": lambda url, title: (title, DATABASE_ERROR),
    "shell": lambda url, title: (title, ""),
    "echo": lambda url, title: (url, f"{title}: {url} is away since {time.time()}, id {hash(url):x}"),
    "long": lambda url, title: ("Error", prose(random.Random(0), 500)),
    "500": lambda url, title: "server-error",
}


def refresh(store, site):
    """Returns how many pages were held back."""
    with store.transaction():
        frontier = open_pass(store, [ROOT], CrawlOptions(), "", store.history.passes())
        while frontier.queue.lengths or (frontier.add_known_pages() and frontier.queue.lengths):
            visit = frontier.queue.next(min(frontier.queue.lengths))
            served = site.get(visit.url, "not-found")
            if isinstance(served, str):
                store.urls.set_url_status(visit.id, served)
                frontier.mark_done(visit, State.DEAD_END)
                continue
            item = PageItem(visit.url, served[0], [Section(text=served[1])])
            item.links = [Link(url) for url in site if visit.url == ROOT != url]
            item.listing_signs = int("/page/" in visit.url and bool(served[1]))
            item.fingerprint = fingerprint(item, served[0].encode(), item.url)
            save_or_stage(store, frontier, visit.seed, item, RawResponse(b""))
            frontier.mark_done(visit, State.LINKING)
        guard_refresh(store, frontier, confirmed=False)
        close_pass(store, frontier, is_over=True, is_stranded=False)
    return store.history.passes()[-1].withheld


def test_listings_that_show_the_same_new_teasers_are_no_notice(tmp_path):
    chance, listings = random.Random(1), [f"{ROOT}{kind}/page/2" for kind in ("news", "author", "all")]
    site = {url: (url, prose(chance)) for url in (ROOT, *listings)}
    with Store(tmp_path, create=True) as store:
        refresh(store, site)
        assert refresh(store, site | {url: (url, "") for url in listings}) == 3
        assert refresh(store, site | {url: (url, prose(random.Random(2))) for url in listings}) == 0


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(4, 30),
    st.lists(st.sampled_from([*EDITS, *FAILURES, "delete", "404"]), max_size=6),
    st.integers(),
)
def test_no_good_page_is_ever_lost_or_left_stale(size, events, seed):
    chance = random.Random(seed)
    site = {ROOT + f"p{n}" * bool(n): (f"Topic {n}", prose(chance)) for n in range(size)}
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder), create=True) as store:
        refresh(store, site)
        for event in events:
            struck = chance.sample(sorted(site), chance.randint(1 + (event in ("echo", "long")), len(site)))
            failing = {}
            if event in EDITS:
                site |= {url: (site[url][0], EDITS[event](site[url][1], chance)) for url in struck}
            elif event in FAILURES:
                failing = {url: FAILURES[event](url, site[url][0]) for url in struck}
            elif event == "404":
                failing = dict.fromkeys(list(site)[1:] if len(site) > 4 else site, "not-found")
            elif len(site) > 3:
                del site[max(site)]
            held = refresh(store, site | failing)
            assert texts(Path(folder)) == {url: text for url, (_, text) in site.items()}
            assert held == (len(failing) if event != "500" else 0)
