import asyncio
from html import escape

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mcp import Client, StdioServerParameters
from selectolax.lexbor import LexborHTMLParser

from search import Searcher
from search.document import Section
from search.mcp.formatter import format_page
from search.mcp.page_chunks import read_chunk
from search.mcp.tools import Tools
from tests.loopback import Response
from tests.search.indexes import fetched, prose
from tests.web.sites import TSE, add_pages, page

GUIDE = """<title>Guide</title><nav><a href="/">Home</a> <a href="/prices.csv">Install</a></nav>
<main><h1>Guide</h1><h2 id="install">Install <a href="#install">¶</a></h2>
<p>Run <code>make</code>, as <a href="faq (old).html#why">the <code>FAQ</code></a> says.</p>
<pre><code class="language-yaml">jobs:
  build: `true`

  test: ```
</code></pre>
<ol start="3"><li>Unpack<ul><li>quickly</li></ul></li><li><p>Build</p><pre>make all</pre></li></ol>
<h3 id="sizes">Sizes</h3>
<table><tr><th>Name<th>Bytes<th>Note
<tr><td>a|b<td><td><p>small</p><p>odd</p><tr><td colspan=2>all<td>9</table>
<blockquote>Be <span data-nosnippet>secretly</span> brief.</blockquote></main>"""
MARKDOWN = """## Guide
## Install
Run `make`, as [the `FAQ`](SITE/faq%20%28old%29.html#why) says.

````yaml
jobs:
  build: `true`

  test: ```
````

3. Unpack
   - quickly
4. Build
   ```
   make all
   ```

### Sizes

| Name | Bytes | Note |
| --- | --- | --- |
| a\\|b | | small odd |
| all | | 9 |

Be brief."""


def markdown_of(html, max_chars=10**6, offset=0):
    formatted = format_page(fetched("a", html), html)
    return read_chunk(formatted, "", offset, max_chars)


def test_an_agent_reads_code_lists_tables_and_links_of_pages_and_files(serve_site, start_command, data):

    table = Response(body=b"Fruit,Price\nquince,3\n", content_type="text/csv")
    site = serve_site({"/": GUIDE, "/prices.csv": table}).url.rstrip("/")
    assert start_command("tse", "crawl", f"{site}/", "--delay", 0).wait().status == 0

    async def session():
        async with Client(StdioServerParameters(command=TSE, args=["mcp", "--data", str(data)])) as client:
            calls = [("read_page", {"url": f"{site}/"}), ("search", {"query": "quince", "max_chars": 500})]
            return [(await client.call_tool(*call)).structured_content for call in calls]

    guide, found = asyncio.run(session())
    assert guide["text"] == MARKDOWN.replace("SITE", site)
    assert [each["text"] for each in found["passages"]] == [
        "| Fruit | Price |\n| --- | --- |\n| quince | 3 |"
    ]


def test_a_cell_that_spans_rows_keeps_the_others_in_their_columns():
    html = """<table><tr><th>Plan<th>Term<th>Price<tbody><tr><td rowspan=2>Basic<td>month<td>5
    <tr><td>year<td>50<tbody><tr><td>Team<td>year<td>90</table>"""
    rows = ["| Basic | month | 5 |", "| | year | 50 |", "| Team | year | 90 |"]
    assert markdown_of(html).text.splitlines()[2:] == rows


def test_powers_and_deleted_text_keep_their_meaning():
    html = "<p>Now 10<sup>3</sup> for <del>9 euros</del> 7 euros<sup>*</sup>"
    assert markdown_of(html).text == "Now 10^3 for ~~9 euros~~ 7 euros*"


def test_a_chunk_ends_before_a_code_block_that_it_would_cut():
    html = f"<p>{prose(20)}</p><pre>" + "one line of code\n\n" * 8
    first = markdown_of(html, 200)
    assert "```" not in first.text
    assert markdown_of(html, 200, first.next_offset).text.count("```") == 2


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(
        st.sampled_from(["a", " ", "[", "](", ")", "`", "<b", ">", "#", "\\", "|", "!", "]:"]), min_size=1
    ),
    st.sampled_from(["<p>x {} y", "<p>{}y", "<pre>x{}", "<p><code>x{}</code>", '<p>w <a href="/u">x{}</a>']),
)
def test_crawled_text_stays_text(pieces, template):
    html = template.format(escape("".join(pieces)))
    shown = LexborHTMLParser(MarkdownIt().render(markdown_of(html).text))
    assert {node.tag for node in shown.css("body *")} - {"code"} == {
        node.tag for node in LexborHTMLParser(html).css("body *")
    } - {"code"}
    assert len(shown.css("a")) == html.count("<a ")


def test_passages_keep_to_the_budget_and_to_what_pages_allow(data):
    lines = "\n".join([*(prose(12, n) for n in range(40)), "The walnut is cracked gently.", prose(12, 99)])
    long = page("long", "Long", sections=[Section(text="Start."), Section("nuts", "Nuts", lines)])
    others = [
        page("closed", "A", "walnut one", noarchive=True),
        page("brief", "B", "walnut two", max_snippet=5),
    ]
    add_pages(data, [long, page("short", "Short", "A walnut."), *others])
    tools = Tools(Searcher(data), lambda _: "", always_safe=False)
    assert tools.search("walnut").passages == []
    for budget in (400, 1500, 50_000):
        passages = {each.title: each.text for each in tools.search("walnut", max_chars=budget).passages}
        assert passages.keys() == {"Long", "Short"}
        assert "The walnut is cracked gently." in passages["Long"]
        assert sum(map(len, passages.values())) <= budget
    assert passages["Long"].startswith("## Nuts\n")
