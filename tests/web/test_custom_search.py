"""Google's own client, given only our address."""

import json
from datetime import UTC, datetime, timedelta

import httplib2
import pytest
from googleapiclient.discovery import build
from googleapiclient.discovery_cache import get_static_doc
from googleapiclient.errors import HttpError

from tests.access.config_files import token, write_config
from tests.web.sites import MARKUP, numbered_pages, page

DISCOVERY = json.loads(get_static_doc("customsearch", "v1"))


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days)).isoformat()


PAGES = [
    page("new", f"Pear {MARKUP}", "pear tart with cream", language="en", modified=days_ago(2)),
    page("docs/old", "Old", "pear cream tart", language="de", modified="2020-05-06"),
    page(
        "https://other.test/a.pdf", "File", "pear juice", filetype="pdf", language="he", modified=days_ago(40)
    ),
    page("racy", "Racy", "pear", adult=True),
    page("https://hr.test/pay", "Pay", "pear salary"),
    *numbered_pages(105),
]


@pytest.fixture
def connect(serve, tmp_path):
    config = write_config(tmp_path, {"url": "https://hr.test/", "readers": "hr"}, more=token("sesame", "hr"))
    options = {"api_endpoint": str(serve(PAGES, "--config", config).base_url)}
    http = httplib2.Http(proxy_info=None)
    yield lambda key="an-old-key": build(
        "customsearch", "v1", http, developerKey=key, client_options=options
    ).cse()
    http.close()


def assert_fits(value, schema):
    schema = DISCOVERY["schemas"].get(schema.get("$ref"), schema)
    kinds = {"object": dict, "array": list, "string": str, "integer": int, "number": float}
    assert type(value) is kinds[schema["type"]]
    for name in value if "properties" in schema else ():
        assert_fits(value[name], schema["properties"][name])
    for each in value if "items" in schema else ():
        assert_fits(each, schema["items"])


def test_replies_fit_the_discovery_document_and_page_to_the_hundredth_result(connect):
    cse, links, start = connect(), [], 1
    while start:
        reply = cse.list(q="apple", cx="any", start=start, hl="en").execute()
        assert_fits(reply, {"$ref": "Search"})
        links += [item["link"] for item in reply["items"]]
        start = reply["queries"].get("nextPage", [{}])[0].get("startIndex")
    assert (len(set(links)), reply["searchInformation"]["totalResults"]) == (100, "105")
    reply = cse.siterestrict().list(q="tartt", lr="lang_en").execute()
    assert_fits(reply, {"$ref": "Search"})
    assert reply["spelling"]["correctedQuery"] == "tart"
    assert reply["items"][0]["htmlSnippet"] == "pear <b>tart</b> with cream"
    assert "<img" not in reply["items"][0]["htmlTitle"]
    assert "items" not in cse.list(q="zzzzzz").execute()
    assert cse.list(q="juice", fields="items(mime, title),searchInformation/totalResults").execute() == {
        "items": [{"title": "File", "mime": "application/pdf"}],
        "searchInformation": {"totalResults": "1"},
    }


def test_parameters_restrict_and_order_the_results(connect):
    def found(cse, **parameters):
        items = cse.list(**{"q": "pear"} | parameters).execute().get("items", [])
        return [item["link"].rpartition("/")[2] for item in items]

    cse = connect()
    for parameters, expected in [
        ({}, "new old a.pdf"),
        ({"safe": "off"}, "new old a.pdf racy"),
        ({"siteSearch": "example.com/docs/*"}, "old"),
        ({"siteSearch": "https://example.com", "siteSearchFilter": "e"}, "a.pdf"),
        ({"exactTerms": 'cream" tart'}, "old"),
        ({"q": None, "exactTerms": "cream tart"}, "old"),
        ({"excludeTerms": "cream"}, "a.pdf"),
        ({"orTerms": 'juice "pear tart"'}, "new a.pdf"),
        ({"hq": "juice"}, "a.pdf"),
        ({"q": "pear intitle:old"}, "old"),
        ({"fileType": "pdf"}, "a.pdf"),
        ({"lr": "lang_de|lang_iw"}, "old a.pdf"),
        ({"lr": "-lang_de"}, "new a.pdf"),
        ({"dateRestrict": "w1"}, "new"),
        ({"dateRestrict": "m2"}, "new a.pdf"),
        ({"sort": "date:r:20200101:20200506"}, "old"),
        ({"q": "juice" + " " * 3000, "searchType": "searchTypeUndefined", "filter": "0"}, "a.pdf"),  # a POST
    ]:
        assert sorted(found(cse, **parameters)) == sorted(expected.split()), parameters
    assert found(cse, sort="date", num=2, start=2) == ["a.pdf", "old"]
    assert (found(connect("sesame"), q="salary"), found(cse, exactTerms="salary")) == (["pay"], [])


def test_what_cannot_be_honoured_is_refused_by_name(connect):
    cse = connect()
    for name, value in [
        ("searchType", "image"), ("imgSize", "HUGE"), ("cr", "countryDE"), ("rights", "cc_attribute"),
        ("linkSite", "example.com"), ("lowRange", "1"), ("callback", "f"), ("sort", "date:a"), ("num", 11),
        ("start", 92), ("dateRestrict", "x1"), ("lr", "de"), ("filter", "2"), ("fields", "items(title"),
        ("fields", "item"), ("exactTerms", "!"), ("q", ""),
    ]:  # fmt: skip
        with pytest.raises(HttpError) as refusal:
            cse.list(**{"q": "pear", name: value}).execute()
        assert (refusal.value.status_code, name in refusal.value.reason) == (400, True), name
