import threading
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search.document import Section
from search.query.limits import MAX_LIMIT, MAX_OFFSET, MAX_QUERY_LENGTH
from tests.web.sites import MARKUP, add_pages, eventually, numbered_pages, page

NAMES = {"a": "http://www.w3.org/2005/Atom", "os": "http://a9.com/-/spec/opensearch/1.1/"}


def search(client, q, **parameters):
    return client.get("/api/search", params={"q": q, **parameters}).raise_for_status().json()


def urls(results):
    return [hit["url"] for hit in results["hits"]]


def test_a_hit_links_to_its_section_and_marks_its_match(serve):
    sections = [Section(text="Nothing here."), Section("pie", "Baking", "Slice the apples thinly.")]
    results = search(serve([page("cook", "Cook book", sections=sections)]), "apple")
    (hit,) = results["hits"]
    assert (results["query"], results["total"], results["corrected"]) == ("apple", 1, None)
    assert (hit["title"], hit["link"]) == ("Cook book", "https://example.com/cook#pie")
    assert [hit["snippet"][start:end] for start, end in hit["marks"]] == ["apples"]


def test_paging_visits_every_hit_once(serve):
    client = serve(numbered_pages(25))
    pages = [search(client, "apple", offset=offset) for offset in (0, 10, 20)]
    assert [results["more"] for results in pages] == [True, True, False]
    assert len({url for results in pages for url in urls(results)}) == 25


def test_a_bad_request_gets_a_400_that_names_the_cause(serve):
    client = serve(numbered_pages(1))
    for query, cause in {
        "": "q is missing",
        "q=": "q is empty",
        "q=a&limit=": "limit must be a whole number from 1 to 100",
        "q=a&q=b": "q is given twice",
        f"q={'a' * (MAX_QUERY_LENGTH + 1)}": "q is longer than",
        f"q=a&limit={MAX_LIMIT + 1}": "limit must be",
        f"q=a&limit={'9' * 5000}": "limit must be",
        "q=a&limit=ten": "limit must be",
        "q=a&offset=-1": "offset must be",
        f"q=a&offset={MAX_OFFSET + 1}": "offset must be",
        "q=a&match=most": "match must be one of auto, all, any",
        "q=a&safe=maybe": "safe must be on or off",
        "q=a&site=a+or+b": "site must be",
    }.items():
        response = client.get(f"/api/search?{query}")
        assert (response.status_code, response.json()["error"][: len(cause)]) == (400, cause)
    assert search(client, "apple", limit=MAX_LIMIT, offset=MAX_OFFSET)["total"] == 1


def test_no_query_breaks_any_endpoint(serve):
    client = serve(numbered_pages(3))
    syntax = st.sampled_from(["apple", '"', "(", ")", " or ", " -", "site:", "*", " ", "\0", "<", "\ufffe"])

    @settings(derandomize=True, max_examples=60, deadline=None, database=None)
    @given(st.lists(syntax | st.text(max_size=4), max_size=8).map("".join), st.booleans())
    def answers(q, typing):
        for path in ("/", "/api/search", "/api/suggest", "/saved", "/api/search.xml"):
            response = client.get(
                path, params={"q": q, "typing": typing, "url": "https://example.com/apple/0"}
            )
            assert response.status_code in (200, 400)
        if response.status_code == 200:
            assert ElementTree.fromstring(response.content).find("os:totalResults", NAMES) is not None

    answers()


def test_a_filter_narrows_the_whole_query_and_stays_out_of_the_correction(serve):
    client = serve(
        [
            page(f"https://{site}/{word}", word, word)
            for site in ("a.test", "b.test")
            for word in ("apple", "walnut")
        ]
    )
    assert sorted(urls(search(client, "apple or walnut", site="b.test"))) == [
        "https://b.test/apple",
        "https://b.test/walnut",
    ]
    results = search(client, "walnnut", site="a.test")
    assert (results["query"], results["corrected"], results["total"]) == ("walnnut", "walnut", 1)


def test_a_filter_counts_the_pages_that_choosing_it_shows(serve):
    described = page("https://a.test/", "Orchard", "trees", description="apple")
    client = serve([described, page("https://b.test/", "Apple", "apple")])
    assert search(client, "apple", site="a.test")["total"] == 1
    assert '<bdi>a.test</bdi> <span class="count">1</span>' in client.get("/?q=apple").text


def test_typing_completes_a_phrase_or_a_word_that_is_likely_unfinished(serve, data):
    client = serve([page("a", "A", "one cat sleeps"), page("b", "B", "catalogue of maps")])
    assert urls(search(client, "cata", typing="on")) == ["https://example.com/b"]
    assert urls(search(client, "cat", typing="on")) == ["https://example.com/a"]
    add_pages(data, [page(f"map/{n}", "Map", f"catalogue {n}") for n in range(3)])
    eventually(lambda: search(client, "cat", typing="on")["corrected"] == "catalogue")
    assert urls(search(client, "cat ", typing="on")) == ["https://example.com/a"]
    assert urls(search(client, '"one cat', typing="on")) == ["https://example.com/a"]


@pytest.mark.parametrize("name", ["os.getenv", "pg_dump", "std::sort", "ssh"])
def test_typing_does_not_complete_a_whole_name(serve, name):
    longer = [page(f"longer/{n}", "Other", f"call {name}b") for n in range(5)]
    client = serve([page("named", "ssh", f"call {name}"), *longer])
    assert urls(search(client, name, typing="on")) == ["https://example.com/named"]
    assert search(client, name[:-1], typing="on")["corrected"] == f"{name}b"


def test_suggestions_have_the_opensearch_shape(serve):
    response = serve([page("a", "Walnut", "walnut")]).get("/api/suggest?q=wal")
    assert response.headers["content-type"] == "application/x-suggestions+json"
    assert response.json() == ["wal", ["walnut"]]


def test_the_opensearch_description_leads_to_a_feed_that_pages(serve):
    client = serve(numbered_pages(3))
    description = ElementTree.fromstring(client.get("/opensearch.xml").content)
    template = description.find("os:Url[@type='application/atom+xml']", NAMES).get("template")
    first = ElementTree.fromstring(
        client.get(template.format(searchTerms="apple", startIndex=0, count=2)).content
    )
    second = ElementTree.fromstring(client.get(first.find("a:link[@rel='next']", NAMES).get("href")).content)
    assert first.findtext("os:totalResults", namespaces=NAMES) == "3"
    assert [len(feed.findall("a:entry", NAMES)) for feed in (first, second)] == [2, 1]
    assert second.find("a:link[@rel='next']", NAMES) is None


def test_crawled_markup_stays_text_in_the_feed(serve):
    client = serve([page("a", f"{MARKUP}\x01", f"apple {MARKUP}")])
    entry = ElementTree.fromstring(client.get("/api/search.xml?q=apple").content).find("a:entry", NAMES)
    assert entry.findtext("a:title", namespaces=NAMES).strip() == MARKUP


def test_the_openapi_document_names_what_a_search_returns(serve):
    client = serve(numbered_pages(1))
    document = client.get("/openapi.json").json()
    schemas = document["components"]["schemas"]
    results = search(client, "apple", explain="on")
    assert set(results) == set(schemas["Results"]["properties"])
    assert set(results["hits"][0]) == set(schemas["Hit"]["properties"])
    q, *optional = document["paths"]["/api/search"]["get"]["parameters"]
    assert (q["name"], q["required"], q["schema"]["maxLength"]) == ("q", True, MAX_QUERY_LENGTH)
    assert (
        search(client, "apple", **{each["name"]: each["schema"]["default"] for each in optional})["total"]
        == 1
    )


def test_a_server_started_before_the_first_crawl_finds_its_pages(serve, data):
    client = serve()
    assert client.get("/healthz").json() == {"status": "waiting", "pages": 0}
    assert client.get("/api/search?q=apple").status_code == 503
    assert "Nothing to search yet" in client.get("/?q=apple").text
    add_pages(data, numbered_pages(2))
    assert client.get("/healthz").json() == {"status": "ok", "pages": 2}


def test_a_server_error_is_explained_in_the_terminal_and_not_to_visitors(serve, data, capsys):
    client = serve(numbered_pages(1))
    (data / "curation.json").write_text("{")
    eventually(lambda: client.get("/healthz").status_code == 503)
    assert str(data) not in client.get("/?q=apple").text + client.get("/api/search?q=apple").text
    assert capsys.readouterr().err.count("curation.json is damaged") == 1
    (data / "curation.json").unlink()
    eventually(lambda: client.get("/healthz").status_code == 200)


def test_no_request_fails_while_commits_arrive(serve, data):
    pages = numbered_pages(60)
    client = serve(pages[:4])
    crawl = threading.Thread(target=lambda: [add_pages(data, pages[n : n + 4]) for n in range(4, 60, 4)])
    crawl.start()
    totals = []
    eventually(lambda: totals.append(search(client, "apple")["total"]) or totals[-1] == 60)
    crawl.join()
    assert totals == sorted(totals)
    assert all(total % 4 == 0 for total in totals)


def test_on_loopback_only_our_own_names_are_answered(serve):
    client = serve(numbered_pages(1), "--public-url", "https://Search.example/find")
    hosts = {
        "localhost:1": 200,
        "[::1]:1": 200,
        "search.example": 200,
        "other.example": 400,
        "localhost.example": 400,
        "a/b": 400,
    }
    assert {host: client.get("/", headers={"Host": host}).status_code for host in hosts} == hosts
    assert "https://search.example/find/?q={searchTerms}" in client.get("/opensearch.xml").text


@pytest.mark.parametrize("allowed", [(), ("--allow-origin", "https://Docs.example:443/page")])
def test_other_origins_read_results_only_when_named(serve, allowed):
    client = serve(numbered_pages(1), *allowed)

    def granted(origin):
        return client.get("/api/search?q=a", headers={"Origin": origin}).headers.get(
            "access-control-allow-origin"
        )

    assert granted("https://docs.example") == ("https://docs.example" if allowed else None)
    assert granted("https://other.example") is None


def test_every_response_has_security_headers(serve):
    client = serve(numbered_pages(1))
    for path in ("/", "/?q=apple", "/saved?url=x", "/api/search", "/no/such/page", "/static/icon.svg"):
        headers = client.get(path).headers
        assert headers["content-security-policy"].startswith("default-src 'none'")
        assert headers["x-content-type-options"] == "nosniff"
        assert "set-cookie" not in headers
