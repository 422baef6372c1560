import asyncio
import string
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from search import Searcher
from search.document import Section
from search.mcp.formatter import format_page
from search.mcp.page_chunks import read_chunk
from search.mcp.tools import Tools, create_server
from tests.web.sites import TSE, add_pages, page


def test_an_agent_searches_then_reads_the_section_that_matched(data):
    sections = [
        Section(text="Fruit."),
        Section("crème", "Pie", "Slice an apple."),
        Section("jam", "Jam", "Boil."),
        Section("jam", "Jars", "Seal."),
    ]
    add_pages(data, [page("cook", "Cook book", sections=sections)])

    async def session():
        async with Client(StdioServerParameters(command=TSE, args=["mcp", "--data", str(data)])) as client:
            tools = (await client.list_tools()).tools
            (hit,) = (await client.call_tool("search", {"query": "apples"})).structured_content["hits"]
            return tools, (await client.call_tool("read_page", {"url": hit["link"]})).structured_content

    tools, chunk = asyncio.run(session())
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
        "search": True,
        "read_page": True,
    }
    assert (chunk["text"], chunk["next_offset"]) == ("## Pie\nSlice an apple.", None)
    assert chunk["sections"] == [{"heading": "Jam", "link": "https://example.com/cook#jam"}]


def test_an_agent_and_the_command_get_further_sections_and_a_suggestion(data, command):
    sections = [Section("pie", "Pie", "A horse, a horse."), Section("jam", "Jam", "One horse.")]
    add_pages(data, [page("cook", "Cook book", sections=sections)])
    further = "https://example.com/cook#jam"

    async def search(searcher, query):
        async with Client(create_server(searcher)) as client:
            return (await client.call_tool("search", {"query": query})).structured_content

    with Searcher(data) as searcher:
        found, missed = (asyncio.run(search(searcher, query)) for query in ("horse", "house"))
    assert found["hits"][0]["sections"] == [{"heading": "Jam", "link": further}]
    assert (found["suggestion"], missed["suggestion"], missed["corrected"]) == (None, "horse", None)
    assert f"> Jam  {further}" in command("search", "horse")[1]
    assert "Did you mean: horse" in command("search", "house")[2]


@pytest.mark.parametrize(
    ("path", "anchor"),
    [
        ("cook", f"a{string.punctuation} è%41"),
        ("cook", "std::vector(int,int)"),
        ("app#/guide", "/guide?id=jam"),
        ("app#/guide", "/guide#jam"),
        ("app#/std::map,1", "/std::map,1?id=jam"),
    ],
)
def test_a_section_has_one_link_in_hits_and_outlines_and_it_reads_that_section(data, path, anchor):
    add_pages(
        data, [page(path, "Cook book", sections=[Section(text="Fruit."), Section(anchor, "Jam", "Boil.")])]
    )
    with Searcher(data) as searcher:
        tools = Tools(searcher, lambda _: "", always_safe=False)
        (hit,) = tools.search("boil").hits
        assert [section.link for section in tools.read_page(hit.url).sections] == [hit.link]
        assert tools.read_page(hit.link).text == "## Jam\nBoil."


def test_a_wrong_call_tells_the_agent_why_and_reveals_no_hidden_page(data, command):
    add_pages(
        data, [page("a", "A", "apple"), page("banned", "B", "apple"), page("adult", "C", "apple", adult=True)]
    )
    command("ban", "example.com/banned")
    calls = [
        ("read_page", {"url": "https://example.com/banned"}, "no stored page"),
        ("read_page", {"url": "https://example.com/adult"}, "safe search hides"),
        ("read_page", {"url": "https://example.com/a#nowhere"}, "no section #nowhere"),
        ("read_page", {"url": "https://example.com/a", "offset": 99}, "past the end"),
        ("read_page", {"url": "https://example.com/a", "max_chars": 10**6}, "max_chars"),
        ("search", {"query": "apple", "limit": 0}, "limit"),
    ]

    async def session(searcher):
        async with Client(create_server(searcher)) as client:
            for tool, arguments, cause in calls:
                response = await client.call_tool(tool, arguments)
                assert response.is_error
                assert cause in response.content[0].text

    with Searcher(data) as searcher:
        asyncio.run(session(searcher))


def test_the_command_starts_without_the_store():
    code = "import sys, tse_spider.cli.mcp; sys.exit('tse_spider.store' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_without_an_index_the_command_says_so(command):
    status, output, message = command("mcp")
    assert (status, output, message.count("\n")) == (1, "", 1)


@settings(derandomize=True, database=None)
@given(st.text("ab \n😀"), st.integers(1, 12))
def test_chunks_are_bounded_and_add_up_to_the_page(text, most):
    chunks, offset, formatted = [], 0, format_page(page("a", "A", text), "")
    while offset is not None:
        chunk = read_chunk(formatted, "", offset, most)
        chunks.append(chunk.text)
        offset = chunk.next_offset
    assert "".join(chunks).split() == text.split()
    assert "".join(chunks) == read_chunk(formatted, "", 0, 10**6).text
    assert max(map(len, chunks)) <= most
