import json

from tests.web.sites import DATED_PAGES, YESTERDAY, numbered_pages


def test_the_api_and_the_command_sort_and_filter_by_date(serve, command):
    client = serve(DATED_PAGES)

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
