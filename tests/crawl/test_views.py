import json
import random
import tempfile
from dataclasses import replace
from datetime import date, timedelta
from itertools import product
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.crawl.applications import WORDS, Application, Page, stored_paths
from tests.crawl.applications import crawl as simulate
from tests.loopback import Response, page, text

PARTS = ("wiki", "tracker", "blog", "translations", "versions")


@settings(derandomize=True, max_examples=20, deadline=None, database=None, phases=[Phase.generate])
@given(st.integers(), st.sets(st.sampled_from(PARTS), min_size=1, max_size=3), st.sampled_from([0, 0.03]))
def test_no_real_page_is_lost_by_a_crawl_an_interruption_or_a_refresh(seed, parts, interruptions):
    chance = random.Random(seed)
    application = Application(chance, WORDS[: chance.choice([40, len(WORDS)])])
    for part in sorted(parts):
        getattr(application, part)(chance.randint(25, 60))
    with tempfile.TemporaryDirectory() as folder:
        for _ in ("crawl", "refresh"):
            simulate(Path(folder), application, chance, interruptions)
            assert application.real - stored_paths(Path(folder)) == set()


@pytest.mark.parametrize("seed", range(8))
def test_most_views_are_neither_fetched_nor_kept_and_a_refresh_costs_no_more(seed, tmp_path):
    chance = random.Random(seed)
    application = Application(chance)
    application.wiki(100)
    fetched = simulate(tmp_path, application, chance)
    assert len(application.views.intersection(fetched)) < len(application.views) / 5
    assert len(application.views & stored_paths(tmp_path)) <= 3
    assert len(simulate(tmp_path, application, chance)) <= len(fetched)


def with_articles(url, count=30):
    application = Application(random.Random(1))
    for name in WORDS[:count]:
        application.add(url.format(name), Page(name, application.sentence(30)), text=name)
    return application


def test_no_sample_of_a_tool_stays_and_a_refresh_keeps_the_same_pages(tmp_path):
    application = with_articles("/doku?id={}")
    for name in WORDS[:30]:
        source = f"/doku?id={name}"
        for mode, words in (("backlink", "Nothing links to"), ("register", "Sign up before you edit")):
            application.add_view(f"{source}&do={mode}", Page(name, f"{words} {name}"), source, mode)
        rare = Page("Set new password", f"Please enter your name, and return to {name}")
        application.add_view(f"{source}&do=resend", rare, f"{source}&do=register", "Forgotten?")
    for _ in ("crawl", "refresh"):
        simulate(tmp_path, application, application.chance)
        assert stored_paths(tmp_path) == application.real


def test_each_branch_of_a_tree_that_every_page_offers_is_opened(tmp_path):
    application = with_articles("/wiki/{}")
    application.add("/hidden/page", Page("Hidden", application.sentence(30)))
    application.pages["/"].links.pop()
    for name in WORDS[:9]:
        for branch in WORDS[-9:]:
            links = [("/hidden/page", "Hidden")] * (branch == WORDS[-5])
            application.add_view(
                f"/wiki/{name}?open={branch}", Page("Index", "Index", links), f"/wiki/{name}", ""
            )
    assert len(simulate(tmp_path, application, application.chance)) < 70
    assert application.real <= stored_paths(tmp_path)


def test_a_page_is_stored_under_its_plain_url_although_the_site_links_first_to_a_variant(tmp_path):
    application = with_articles("/wiki?name={}&p")
    for name, other in zip(WORDS[:30], WORDS[1:30] + WORDS[:1], strict=True):
        application.add(
            f"/wiki?name={name}", application.pages[f"/wiki?name={name}&p"], f"/wiki?name={other}&p"
        )
    simulate(tmp_path, application, application.chance)
    assert application.real <= stored_paths(tmp_path)


@pytest.mark.parametrize(("events", "most_requests"), [((), 40), ((3, 95), 102)])
def test_the_empty_days_of_a_calendar_are_not_kept_and_its_events_are(tmp_path, events, most_requests):
    application, source = Application(random.Random(1)), "/events"
    application.add(source, Page("Agenda", "Choose a day"), text="Agenda")
    for number in range(100):
        day = date(2020, 1, 1) + timedelta(number)
        path, title = f"/events?day={day}", f"Agenda {day:%A %d %B %Y}"
        text = application.sentence(9) if number in events else "Nothing is planned"
        application.add(path, Page(title, f"{title}\n{text}"), source, "Next", is_real=number in events)
        source = path
    assert len(simulate(tmp_path, application, application.chance)) <= most_requests
    assert application.real <= stored_paths(tmp_path) and len(stored_paths(tmp_path)) < 10


def test_a_small_kind_is_fetched_whole_if_one_sample_has_text_of_its_own(tmp_path):
    application = with_articles("/item/{}", 48)
    for number, name in enumerate(WORDS[:48]):
        has_review = number % 5 == 0
        page = Page(name, application.sentence(12) if has_review else "There are no reviews yet")
        application.add(f"/item/{name}?tab=reviews", page, f"/item/{name}", "Reviews", has_review)
    simulate(tmp_path, application, application.chance)
    assert application.real <= stored_paths(tmp_path)


def test_versions_in_a_query_are_no_views(tmp_path):
    application = with_articles("/learn/{}")
    for path, version in product(sorted(application.real - {"/"}), ("1.0", "2.0")):
        application.add(
            f"{path}?version={version}", replace(application.pages[path], links=[]), path, version
        )
    simulate(tmp_path, application, application.chance)
    assert application.real <= stored_paths(tmp_path)


def wiki(count, view_url="/wiki/{}?view=print", **headers):
    names, chance = WORDS[:count], random.Random(1)
    routes = {"/": page("Front", *(f"/wiki/{name}" for name in names))}
    for name in names:
        words, view = " ".join(chance.choices(WORDS, k=30)), view_url.format(name)
        article = f"<title>{name}</title><p>{words} only{name}<p><a href='{view}'>Print</a>"
        routes[f"/wiki/{name}"] = article
        routes[view] = f"<title>Print {name}</title><p>Printed from the wiki<p>{words} only{name}"
    return {path: Response(body, headers=headers) for path, body in routes.items()}


@pytest.mark.parametrize("cluster", [(), ("--shards", 2)])
def test_a_stopped_kind_is_explained_and_can_be_fetched_after_all(crawl, serve_site, cluster):
    site = serve_site(wiki(40))
    site.routes["/robots.txt"] = text(f"Sitemap: {site / 'map.txt'}")
    listed = site / f"wiki/{WORDS[17]}?view=print"
    site.routes["/map.txt"] = text(listed)
    said = crawl.run("tse", "crawl", site.url, "--delay", 0, *cluster)
    assert "42 pages to search" in said and "42 added" in said
    assert len(site.paths) < 55
    assert set(crawl.search(f"only{WORDS[3]}")) == {site / f"wiki/{WORDS[3]}"}
    assert "[stored]" in crawl.run("tse", "why", listed)

    (kind,) = json.loads(crawl.start("tse", "report", "--json").wait().out)["views"]
    assert kind["evidence"].startswith("/wiki/*?view=print: ") and kind["urls"] == 39
    for explanation in (crawl.run("tse", "report"), crawl.run("tse", "why", kind["example"])):
        assert "samples added nothing" in explanation and "--keep-views" in explanation

    assert "81 pages to search" in crawl.run("tse", "crawl", site.url, "--delay", 0, "--keep-views")
    assert "42 pages to search" in crawl.run("tse", "crawl", site.url, "--delay", 0)


def test_every_file_of_a_static_site_is_kept(crawl, serve_site):
    site = serve_site(wiki(30, "/print/{}", **{"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}))
    site.routes["/"].body += page("", *(f"/?style={word}" for word in WORDS[:30]))
    site.routes["*"] = site.routes["/"]
    crawl(site.url)
    assert len(crawl.paths()) == 61
    assert crawl.skipped()["view"] > 20
