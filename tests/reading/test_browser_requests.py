import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tse_spider.protocols.urls import canonical
from tse_spider.rendering.browser_request import BrowserRequest


def post(path, body=None, kind="Fetch"):
    return BrowserRequest(kind, "POST", f"http://a{path}", {}, json.dumps(body).encode())


@pytest.mark.parametrize(
    ("request_", "only_reads"),
    [
        (post("/gql", {"query": "{ a }"}), True),
        (post("/gql", [{"query": "# b\nquery A($b: ID) { a }"}]), True),
        (post("/gql", [{"query": "{ a }"}, {"query": "mutation { a }"}]), False),
        (post("/gql", {"query": "query A { a } mutation B { b }", "operationName": "B"}), False),
        (post("/gql", {"extensions": {"persistedQuery": {}}}), False),
        (post("/sql", {"query": "DELETE FROM a"}), False),
        (post("/api/_search"), True),
        (post("/rpc/getPage?id=1"), True),
        (post("/rpc/list_pages"), True),
        (post("/rpc/getOrCreatePage"), False),
        (post("/api/list"), False),
        (post("/api/searches"), False),
        (post("/api/orders?next=/search"), False),
        (post("/search", kind="Document"), False),
    ],
)
def test_a_post_is_sent_only_if_it_shows_that_it_only_reads(request_, only_reads):
    assert request_.only_reads is only_reads


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.binary() | st.text().map(lambda name: json.dumps({"query": f"{name} mutation {{a}}"}).encode()))
def test_no_other_body_passes_for_a_query(body):
    assert not BrowserRequest("XHR", "POST", "http://a/gql", {}, body).only_reads


@pytest.mark.parametrize(
    ("fragment", "kept"),
    [
        ("#/a?b=c", True),
        ("#!/a", True),
        ("#!a", True),
        ("#/", False),
        ("#!/", False),
        ("#!", False),
        ("#a/b", False),
    ],
)
def test_only_a_hash_route_is_part_of_a_pages_url(fragment, kept):
    assert canonical(f"http://a/?utm_id=1{fragment}") == "http://a/" + fragment * kept
