import random

import pytest

from bench.freshness import DAY, SITES, simulate
from tse_spider.freshness.schedule import MAX_HISTORY, SiteState
from tse_spider.protocols.sitemaps import read_sitemap


@pytest.mark.parametrize(
    ("body", "date"),
    [
        ("<urlset><url><lastmod>2020</lastmod><loc>/a</loc></url><url><loc>/b</loc></url></urlset>", "2020"),
        ("<sitemapindex><sitemap><loc>/a</loc><lastmod>2020</lastmod></sitemap></sitemapindex>", "2020"),
        (
            "<rss><link>/</link><pubDate>x</pubDate><item><link>/a</link><pubDate>Mon</pubDate></item></rss>",
            "Mon",
        ),
        (
            '<feed><entry><link rel="edit" href="/e"/><link href="/a"/><updated>Tue</updated></entry></feed>',
            "Tue",
        ),
        ('<rdf:RDF xmlns="http://purl.org/rss/1.0/"><item><link>/a</link><dc:date>Wed</dc:date>', "Wed"),
    ],
)
def test_each_entry_has_its_own_date(body, date):
    dates = read_sitemap("http://h/map", body.encode()).dates("http://h/map")
    assert {url: text for url, text in dates.items() if text} == {"http://h/a": date}


def test_watching_finds_changes_sooner_and_leaves_no_page_unchecked():
    daily, watched = (simulate(SITES["lying"], 200, 2, watches=each) for each in (False, True))
    assert sum(watched.delays) < sum(daily.delays) / 3
    assert watched.longest_gap <= DAY
    assert watched.requests - daily.requests < 2 * DAY / 60 + 400


def test_a_years_history_stays_small_and_keeps_its_outage():
    site, outage = SiteState(0, DAY), random.Random(1).randrange(9000)
    for hour in range(9000):
        site.set_problem("down" * (hour == outage))
        site.record(hour * 3600)
    assert len(site.history) <= MAX_HISTORY and site.history[0].time == 0
    assert sum(sample.failures for sample in site.history) == site.failures == 1


def test_a_clock_that_is_set_back_does_not_stop_the_sweeps():
    site = SiteState(0, DAY)
    site.sweep_succeeded(100 * DAY, 100 * DAY + 60)
    assert not site.is_due(100.5 * DAY) and site.is_due(101 * DAY) and site.is_due(50 * DAY)
