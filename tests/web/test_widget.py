import pytest
from playwright.sync_api import expect

from search.document import Section
from search.moderation.curation import Curation
from search.moderation.usage import query_counts
from tests.loopback import Response
from tests.web.sites import MARKUP, eventually, numbered_pages, page, pass_seconds


@pytest.fixture
def other_site(serve_site):
    hiding = "input, a, p, mark { display: none !important } body { font-size: 50px }"
    sidebar = "#slot { width: 150px; height: 50px; overflow: clip; transform: scale(1) }"
    return serve_site(
        {"/host.css": Response(hiding + sidebar, content_type="text/css"), "/nuts": "<title>Nuts</title>"}
    )


def embed(tab, site, client, attributes=""):
    server = client.base_url
    site.routes["/"] = Response(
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


def test_the_widget_says_when_hits_lack_the_words_and_when_the_server_has_gone(
    tab, serve, servers, other_site
):
    box = embed(tab, other_site, serve(numbered_pages(2), "--allow-origin", "*"))
    box.fill("filler0 filler1 ")
    expect(tab.get_by_role("status")).to_have_text("2 results, which may lack some of your words")
    servers.close()
    box.fill("apple")
    expect(tab.get_by_role("status")).to_contain_text("did not answer")


def test_keys_pressed_while_results_load_choose_among_the_new_results(tab, serve, other_site, network):
    pages = [
        page(other_site / "other", "Vacuum", "vacuum"),
        page(other_site / "nuts", "B", "a vacuum freeze"),
    ]
    box = embed(tab, other_site, serve(pages, "--allow-origin", "*"))
    network.latency = 0.15
    box.press_sequentially("vacuum")
    expect(tab.get_by_role("option")).to_have_count(2)
    tab.keyboard.type(" freeze")
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(other_site / "nuts")


def test_a_late_response_shows_loading_then_an_error_and_enter_tries_again(tab, serve, other_site, network):
    box = embed(tab, other_site, serve(numbered_pages(2), "--allow-origin", "*"))
    network.is_held = True
    box.fill("apple")
    expect(tab.get_by_role("status")).to_have_text("Searching…")
    pass_seconds(tab, 8)
    expect(tab.get_by_role("status")).to_contain_text("did not answer")
    network.is_held = False
    box.press("Enter")
    expect(tab.get_by_role("status")).to_have_text("2 results")


@pytest.mark.parametrize(("typed", "heading"), [("app", "2 results for apple"), ("apple", "2 results")])
def test_enter_opens_the_results_in_the_list_and_counts_one_search(
    tab, serve, servers, other_site, data, typed, heading
):
    box = embed(tab, other_site, serve(numbered_pages(2), "--allow-origin", "*"))
    box.fill(typed)
    expect(tab.get_by_role("option")).to_have_count(2)
    with tab.expect_response("**/api/search?*limit=1*"):
        pass_seconds(tab, 2)
    box.press("Enter")
    expect(tab.locator("h1")).to_have_text(heading)
    servers.close()
    assert query_counts(data, 10).frequent == [(typed, 1)]


def test_a_correction_can_be_declined_and_a_ban_shows_at_the_next_focus(tab, serve, other_site, command):
    client = serve(numbered_pages(2), "--allow-origin", "*")
    box = embed(tab, other_site, client)
    box.fill("aplpe")
    expect(tab.get_by_role("status")).to_have_text("2 results for “apple”")
    box.blur()
    command("ban", "example.com/apple/0")
    eventually(lambda: client.get("/healthz").json()["pages"] == 1)
    box.focus()
    expect(tab.get_by_role("option").locator("b")).to_have_text(["Note 1"])
    tab.get_by_role("option", name="Search instead for “aplpe”").click()
    expect(tab.locator("h1")).to_have_text("No results")


def test_a_hit_without_a_public_url_opens_its_saved_text(tab, serve, other_site):
    files = [
        page(f"file:///srv/{name}%20list.docx", name, f"a walnut {name}") for name in ("hr/nuts", "it/bolts")
    ]
    client = serve(files, "--allow-origin", other_site.url)
    embed(tab, other_site, client).fill("nuts")
    tab.get_by_role("option").click()
    expect(tab.locator(".notice")).to_contain_text("/srv/hr/nuts list.docx")
    tab.goto(f"{client.base_url}/?q=walnut+site:file:///srv/it")
    tab.locator(".target").click()
    expect(tab.locator("article mark")).to_have_text("walnut")
    expect(tab.locator("h1")).to_have_text("it/bolts")


def test_further_sections_and_a_suggestion_are_links_in_the_widget_and_on_the_page(tab, serve, other_site):
    sections = [
        Section("crack", "Walnut", "Crack it."),
        Section("toast", MARKUP, "Toast a walnut in action."),
    ]
    client = serve([page(other_site / "nuts", "Nuts", sections=sections)], "--allow-origin", "*")
    embed(tab, other_site, client).fill("walnut auction")
    expect(tab.get_by_role("option", name=MARKUP, exact=True)).to_have_attribute(
        "href", other_site / "nuts#toast"
    )
    tab.get_by_role("option", name="Did you mean “walnut action”?").click()
    expect(tab.locator("h1")).to_have_text("1 result")
    tab.goto(f"{client.base_url}/?q=walnut+auction")
    expect(tab.get_by_role("link", name="walnut action")).to_be_visible()
    tab.locator(".sections").get_by_role("link", name=MARKUP).click()
    expect(tab).to_have_url(other_site / "nuts#toast")
