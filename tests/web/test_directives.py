"""From a crawl to every interface: what a page asks not to have shown is not shown."""

import asyncio

from mcp import Client

from search import Searcher
from search.mcp.tools import create_server
from tests.loopback import Response, page


def asking(directive):
    return f'<meta name="robots" content="{directive}"><title>T</title><p>apple secret {directive}'


def test_robots_directives_hold_on_the_page_in_the_api_and_over_mcp(serve_site, start_command, serve, data):
    routes = {
        "/nosnippet": asking("nosnippet"),
        "/zero": Response("<title>T</title><p>apple secret", headers={"X-Robots-Tag": "max-snippet:0"}),
        "/ended": asking("unavailable_after: 25 Jun 2010 15:00:00 PST"),
        "/partly": "<title>T</title><p>apple <span data-nosnippet>secret</span> pie",
        "/noarchive": Response("<title>T</title><p>apple tart", headers={"X-Robots-Tag": "noarchive"}),
    }
    site = serve_site({"/": page("Home", *routes), **routes})
    assert start_command("tse", "crawl", site.url, "--delay", "0").wait().status == 0
    client = serve([])

    hits = client.get("/api/search?q=secret&fold=off").json()["hits"]
    assert {hit["url"]: hit["snippet"] for hit in hits} == {
        site / "nosnippet": "",
        site / "zero": "",
        site / "partly": "apple pie",
    }
    results = client.get("/?q=apple").text
    assert "tart" in results and "secret" not in results and results.count("Saved text</a>") == 1
    saved = {path: client.get("/saved", params={"url": site / path[1:]}) for path in routes}
    assert [path for path in saved if saved[path].status_code == 200] == ["/partly"]
    assert "secret" not in saved["/partly"].text

    async def read_all():
        async with Client(create_server(Searcher(data))) as agent:
            pages = [await agent.call_tool("read_page", {"url": site / path[1:]}) for path in routes]
            return pages, await agent.call_tool("search", {"query": "apple"})

    pages, found = asyncio.run(read_all())
    assert [not each.is_error for each in pages] == [path == "/partly" for path in routes]
    assert "asks search engines not to show" in pages[-1].content[0].text
    assert "secret" not in repr((pages, found))
