import pytest
from playwright.sync_api import expect

from search.moderation.curation import Curation
from tests.loopback import Reply
from tests.web.sites import MARKUP, eventually, numbered_pages, page


@pytest.fixture
def other_site(serve_site):
    hiding = "input, a, p, mark { display: none !important } body { font-size: 50px }"
    sidebar = "#slot { width: 150px; height: 50px; overflow: clip; transform: scale(1) }"
    return serve_site(
        {"/host.css": Reply(hiding + sidebar, content_type="text/css"), "/nuts": "<title>Nuts</title>"}
    )


def embed(tab, site, client, attributes=""):
    server = client.base_url
    site.routes["/"] = Reply(
        f"""<link rel="stylesheet" href="host.css"><b>Host</b><div id="slot"></div>
        <script src="{server}/widget.js" async {attributes}></script>""",
        headers={"Content-Security-Policy": f"default-src 'self'; script-src {server}; connect-src {server}"},
    )
    tab.goto(site.url)
    return tab.get_by_role("combobox")


def test_one_tag_gives_another_site_live_results_styled_apart(tab, serve, other_site, data):
    client = serve(
        [page(other_site / "nuts", MARKUP, f"😀 a walnut {MARKUP}")], "--allow-origin", other_site.url
    )
    box = embed(tab, other_site, client)
    box.press_sequentially("waln")
    hit = tab.get_by_role("option")
    expect(hit.locator("b")).to_have_text(MARKUP)
    expect(hit.locator("mark")).to_have_text("walnut")
    expect(hit).to_have_css("font-size", "15px")
    expect(tab.locator("body > b")).to_have_css("display", "inline")
    box.press("Escape")
    expect(hit).to_be_hidden()
    box.press("ArrowDown")
    box.press("Enter")
    expect(tab).to_have_url(other_site / "nuts")
    assert list(eventually(lambda: Curation.load(data).click_boosts)) == [other_site / "nuts"]


def test_the_widget_can_be_narrowed_and_placed_in_a_box_that_clips(tab, serve, other_site):
    client = serve([*numbered_pages(5), page("https://b.test/", "Apple", "apple")], "--allow-origin", "*")
    embed(tab, other_site, client, 'data-target="#slot" data-site="example.com" data-limit="2"').fill("apple")
    expect(tab.locator("#slot").get_by_role("option")).to_have_count(3)
    tab.get_by_role("option", name="See all results").click()
    expect(tab.locator("h1")).to_have_text("5 results")


def test_a_site_that_is_not_allowed_reads_nothing_but_can_lead_to_the_page(tab, serve, other_site):
    box = embed(tab, other_site, serve(numbered_pages(2)))
    box.fill("apple")
    expect(tab.get_by_role("status")).to_have_text("Press Enter to search.")
    box.press("Enter")
    expect(tab.locator("h1")).to_have_text("2 results")
