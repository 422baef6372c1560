from collections import Counter

import pytest

from search import Searcher
from search.moderation import usage
from search.moderation.curation import Curation
from search.moderation.usage import UsageCounts, query_counts, refresh_boosts, save_counts
from tests.access.config_files import write_config
from tests.web.sites import eventually, numbered_pages, page

URL = "https://example.com/apple/0"


def click(client, url=URL, visitor="192.0.2.1", **headers):
    return client.post("/api/click", params={"url": url}, headers={"X-Forwarded-For": visitor, **headers})


def ranking(client):
    return [hit["url"] for hit in client.get("/api/search?q=apple").json()["hits"]]


def test_clicks_raise_a_page_above_its_equals(serve):
    client = serve(numbered_pages(3))
    last = ranking(client)[-1]
    for visitor in range(5):
        assert click(client, last, f"192.0.2.{visitor}").status_code == 204
    eventually(lambda: ranking(client)[0] == last)


def test_no_number_of_votes_lifts_a_poor_match_above_a_good_one(serve, data):
    passing = page("passing", "Orchards", "pears, plums, quinces and an apple")
    serve([page("right", "Apple", "apple trees bear apples"), passing])
    save_counts(data, UsageCounts(votes=Counter({passing.url: 10**9})))
    with Searcher(data) as searcher:
        assert [hit.title for hit in searcher.search("apple").hits] == ["Apple", "Orchards"]


def test_a_visitor_has_one_vote_and_leaves_no_trace(serve, servers, data):
    client = serve(numbered_pages(2))
    for attempt in range(20):
        click(client)
        click(client, "https://example.com/apple/1", f"2001:db8::{attempt}")
    servers.close()
    one_vote = pytest.approx(1 / (1 + usage.HALF_BOOST_VOTES), abs=0.003)
    assert list(Curation.load(data).click_boosts.values()) == [one_vote, one_vote]
    stored = b"".join(path.read_bytes() for path in data.iterdir() if path.is_file())
    assert not any(trace in stored for trace in (b"192.0.2", b"2001:db8", b"127.0.0.1"))


def test_a_click_never_redirects_and_counts_only_for_our_pages(serve, servers, data):
    client = serve(numbered_pages(1))
    assert click(client, "https://other.example/").status_code == 404
    assert click(client, Origin="https://other.example").status_code == 403
    assert client.get("/api/click", params={"url": URL}).status_code == 405
    servers.close()
    assert Curation.load(data).click_boosts == {}


def test_searches_are_counted_but_not_keystrokes_or_later_pages(serve, servers, data):
    client = serve(numbered_pages(1))
    for path in ("/?q=Apple", "/api/search?q=apple+", "/?q=zzzzzz", "/?q=app&typing=on", "/?q=apple&page=2"):
        client.get(path)
    client.get("/?q=apple&lang=de")
    servers.close()
    counts = query_counts(data, 10)
    assert counts.fruitless == [("apple lang:de", 1), ("zzzzzz", 1)]
    assert counts.frequent == [("apple", 2), *counts.fruitless]


def test_a_search_found_nothing_if_no_page_has_the_words_as_typed(serve, servers, data):
    client = serve([page("a", "A", "a flash of light"), page("b", "B", "poker", adult=True)])
    for query in ("flask", "flash zzzzzz", "poker", "flash or zzzzzz"):
        client.get("/api/search", params={"q": query})
    client.get("/api/search?q=uncounted&count=off")
    servers.close()
    counts = query_counts(data, 10)
    assert (counts.searches, counts.fruitless) == (4, [("flash zzzzzz", 1), ("flask", 1)])


def test_meaning_finds_nothing_for_the_report_but_a_variant_or_a_pin_does(serve, servers, data, tmp_path):
    config = write_config(tmp_path, more='[search]\npins = { holiday = "https://example.com/wifi" }\n')
    leave = page("leave", "Annual leave policy", "Employees get paid time off for vacations.")
    client = serve([leave, page("wifi", "Wi-Fi", "Our guest network.")], "--config", config)
    for query in ("holidays", "holiday", "guest wifi?"):
        results = client.get("/api/search", params={"q": query}).json()
        assert results["relaxed"] and results["hits"]
    servers.close()
    assert query_counts(data, 10).fruitless == [("holidays", 1)]


def test_a_browser_that_loaded_the_same_search_recently_is_not_counted_again(serve, servers, data):
    client = serve(numbered_pages(1))
    recent = client.get("/?q=apple").headers["etag"]
    for etag in (recent, 'W/"1"', "*"):
        assert client.get("/?q=apple", headers={"If-None-Match": etag}).status_code == 200
    servers.close()
    assert query_counts(data, 10).frequent == [("apple", 3)]


def test_one_switch_turns_learning_off_and_loses_nothing(serve, servers, data):
    data.mkdir()
    save_counts(data, UsageCounts(votes=Counter({URL: 10})))
    client = serve(numbered_pages(2), "--no-learning")
    click(client, "https://example.com/apple/1")
    assert "ping=" not in client.get("/?q=apple").text
    servers.close()
    assert (query_counts(data, 10).searches, Curation.load(data).click_boosts) == (0, {})
    serve()
    assert list(eventually(lambda: Curation.load(data).click_boosts)) == [URL]


def test_searching_goes_on_when_use_cannot_be_saved(serve, servers, data, capsys):
    (data / usage.USAGE_FILE).mkdir(parents=True)
    assert len(ranking(serve(numbered_pages(2)))) == 2
    servers.close()
    assert capsys.readouterr().err.count("not being saved") == 1


def test_votes_fade(tmp_path, monkeypatch):
    monkeypatch.setattr(usage, "today", lambda: 0)
    save_counts(tmp_path, UsageCounts(votes=Counter({URL: 2 * usage.HALF_BOOST_VOTES})))
    monkeypatch.setattr(usage, "today", lambda: usage.HALF_LIFE_DAYS)
    refresh_boosts(tmp_path)
    assert Curation.load(tmp_path).click_boosts == {URL: 0.5}


def test_the_rarest_queries_make_room(tmp_path, monkeypatch):
    monkeypatch.setattr(usage, "MAX_QUERIES", 2)
    for query in ("common", "common", "old", "new"):
        tally = UsageCounts()
        tally.count_search(query, 1)
        save_counts(tmp_path, tally)
    assert query_counts(tmp_path, 10).frequent == [("common", 2), ("new", 1)]
