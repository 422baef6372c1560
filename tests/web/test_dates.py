import json
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.web.sites import numbered_pages, page, visit

YESTERDAY = (datetime.now(UTC) - timedelta(1)).date().isoformat()
PAGES = [
    page("undated", "Apple", "apple"),
    page("old", "Old apple", "apple tart", published="2020-05-06"),
    page("new", "News", "one apple among other words", published=YESTERDAY),
]


def test_the_api_and_the_command_sort_and_filter_by_date(serve, command):
    client = serve(PAGES)

    def dates(**parameters):
        return [
            hit["date"]
            for hit in client.get("/api/search", params={"q": "apple"} | parameters).json()["hits"]
        ]

    assert dates(sort="date") == [YESTERDAY, "2020-05-06", None]
    assert dates(after="2020-05", before="2021") == ["2020-05-06"]
    assert "2026-06" in client.get("/api/search?q=apple&after=june").json()["error"]
    assert client.get("/api/search?q=apple&after=2020-13").status_code == 400
    assert "<updated>2020-05-06T00:00:00+00:00<" in client.get("/api/search.xml?q=apple").text
    assert (
        json.loads(command("search", "apple", "--sort", "date", "--json")[1])["hits"][0]["date"] == YESTERDAY
    )
    assert "2020-05-06" in command("search", "tart")[1]


def test_the_page_has_date_controls_only_for_a_collection_with_dates(serve):
    assert "Newest first" not in serve(numbered_pages(2)).get("/?q=apple").text


def test_a_visitor_sorts_and_narrows_by_date(tab, serve):
    visit(tab, serve(PAGES), "/?q=apple")
    tab.get_by_role("link", name="Newest first").click()
    expect(tab.locator(".target")).to_have_text(["News", "Old apple", "Apple"])
    tab.get_by_role("link", name="Past week").click()
    expect(tab.locator(".hit time")).to_have_text([YESTERDAY])
    tab.get_by_label("Since").fill("2020-01-01")
    tab.get_by_label("Before").press_sequentially("01012021")
    tab.get_by_role("button", name="Apply").click()
    expect(tab.locator(".hit time")).to_have_text(["2020-05-06"])
    expect(tab.locator(".active a")).to_have_text(["Since 2020-01-01", "Before 2021-01-01"])
