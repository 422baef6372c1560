"""How the server knows a visitor's groups, and that every path obeys them."""

import asyncio

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from search.common.config import read_config
from search.web.app import create_app
from search.web.cli import parse_options
from tests.access.config_files import token, write_config
from tests.web.sites import add_pages, eventually, page

PAGES = [
    page("lunch", "Lunch", "salad"),
    page("racy", "Racy", "salad", adult=True),
    page("https://hr.example.com/pay", "Pay", "salad salary", language="de"),
]
HR = {"url": "https://hr.example.com/", "readers": ["hr"]}
TOKENS = token("sesame", "hr") + token("other", "sales") + token("master", "owner")


def total(client, headers=None, **parameters):
    return client.get("/api/search", params={"q": "salad", **parameters}, headers=headers).json()["total"]


def bearer(value):
    return {"Authorization": f"Bearer {value}"}


@pytest.fixture
def client(serve, tmp_path):
    config = write_config(tmp_path, HR, more=TOKENS)
    return serve(PAGES, "--config", config, "--groups-header", "X-Groups", "--safe-search", "always")


def test_a_token_or_the_proxys_header_opens_a_private_site(client):
    strangers = [{}, bearer("other"), bearer("sesam"), {"X-Groups": "sales"}, {"X-Forwarded-Groups": "hr"}]
    readers = [bearer("sesame"), bearer("master"), {"X-Groups": "sales, HR", "X-Forwarded-For": "192.0.2.1"}]
    assert [total(client, headers) for headers in strangers + readers] == [1] * 5 + [2] * 3
    assert total(client, token="wrong") == 1
    assert not client.cookies
    assert (total(client, token="sesame"), total(client)) == (2, 2)


def test_no_path_shows_a_stranger_a_private_page(client):
    saved = "/saved?url=https://hr.example.com/pay"
    for path in ("/", "/?q=salad", "/?q=sala&typing=on", "/?q=salery", "/api/search.xml?q=salad", saved):
        for headers, is_shown in (({}, False), (bearer("sesame"), True)):
            response = client.get(path, headers=headers)
            assert ("hr.example.com" in response.text or "salary" in response.text) == is_shown, path
            assert "private" in response.headers["cache-control"]
            assert response.headers["vary"] == "authorization, cookie, x-groups"
    assert client.get(saved).text == client.get(f"{saved}x").text
    assert client.get("/api/suggest?q=sala").json()[1] == ["salad"]
    assert client.get("/healthz").json()["pages"] == 1
    click = "/api/click?url=https://hr.example.com/pay"
    assert (client.post(click).status_code, client.post(click, headers=bearer("sesame")).status_code) == (
        404,
        204,
    )


def test_the_groups_header_counts_only_on_a_connection_from_this_machine(data, tmp_path):
    add_pages(data, PAGES)
    options = parse_options(["--config", str(write_config(tmp_path, HR)), "--groups-header", "X-Groups"])
    transport = httpx.ASGITransport(create_app(options, local=False))  # no socket is opened

    async def pages(server):
        async with httpx.AsyncClient(transport=transport, headers={"X-Groups": "hr"}) as client:
            return (await client.get(f"http://{server}:8000/healthz")).json()["pages"]

    assert [asyncio.run(pages(server)) for server in ("127.0.0.1", "192.0.2.1")] == [2, 1]


def test_edits_apply_to_a_running_server_and_never_expose_a_site_by_accident(client, tmp_path):
    write_config(tmp_path, more=token("new", "hr"))
    eventually(lambda: total(client, bearer("new")) == 2)
    assert (total(client), total(client, bearer("sesame"))) == (1, 1)
    write_config(tmp_path, HR | {"readers": "everyone"}, more=token("${TSE_TEST_UNSET}", "hr"))
    assert (total(client), total(client, bearer("new"))) == (1, 2)
    write_config(tmp_path, HR | {"readers": "everyone"})
    eventually(lambda: total(client) == 2)


def test_a_bad_edit_does_not_hide_a_good_one_from_an_idle_server(client, tmp_path, monkeypatch):
    def reading(*arguments):
        read.append(config := read_config(*arguments))
        return config

    read = []
    assert total(client, bearer("sesame")) == 2
    monkeypatch.setattr("search.common.config.read_config", reading)
    write_config(tmp_path, HR, more=token("new", "hr"))
    eventually(lambda: any(len(config.tokens()) == 1 for config in read))
    write_config(tmp_path, more="not TOML")
    eventually(lambda: total(client, bearer("new")) == 2)
    assert total(client, bearer("sesame")) == 1


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_agents_share_one_server_and_each_reads_only_its_own_sites(client, mode):
    async def session(headers):
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, verify=False) as http,
            Client(streamable_http_client(f"{client.base_url}/mcp", http_client=http), mode=mode) as agent,
        ):
            found = await agent.call_tool("search", {"query": "salad", "safe": False})
            read = await agent.call_tool("read_page", {"url": "https://hr.example.com/pay"})
            return found.structured_content["total"], read.is_error, "hr.example.com" in agent.instructions

    async def both():
        return await asyncio.gather(session({}), session(bearer("sesame")))

    assert asyncio.run(both()) == [(1, True, False), (2, False, True)]


def test_mcp_refuses_other_origins_and_hosts(client):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    cases = [{}, {"Origin": "https://elsewhere.example"}, {"Host": "elsewhere.example"}]
    assert [client.post("/mcp", json=ping, headers=each).status_code for each in cases] == [200, 403, 400]
