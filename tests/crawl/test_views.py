import json
import random
import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.crawl.applications import WORDS, Application, stored_paths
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
