import html
import re

import pytest
from playwright.sync_api import expect

from search.document import Section
from search.moderation.curation import Curation
from search.moderation.usage import query_counts
from tests.loopback import Response
from tests.web.sites import (
    DATED_PAGES,
    MARKUP,
    YESTERDAY,
    add_pages,
    eventually,
    numbered_pages,
    page,
    pass_seconds,
    visit,
)


def test_searching_paging_and_votes_work_without_javascript(browser, serve, serve_site, data):
    site = serve_site({"*": "<title>Target</title>"})
    client = serve([page(site / str(n), f"Note {n}", "apple") for n in range(12)])
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        box = visit(tab, client)
        box.fill("apple")
        box.press("Enter")
        expect(tab.locator("h1")).to_have_text("12 results")
        tab.get_by_role("link", name="Next").click()
        expect(tab.locator(".hit mark")).to_have_text(["apple"] * 2)
        url = tab.locator(".target").first.get_attribute("href")
        tab.locator(".target").first.click()
        assert list(eventually(lambda: Curation.load(data).click_boosts)) == [url]


def test_results_follow_typing_and_the_keyboard_reaches_the_section(tab, serve, serve_site, data):
    origin = serve_site({"*": "<title>Nuts</title>"}).url.rstrip("/")
    sections = [Section(text="About nuts."), Section("cracking", "Cracking", "Crack a walnut gently.")]
    client = serve([page(f"{origin}/nuts.html", "Nuts", sections=sections), *numbered_pages(2)])
    box = visit(tab, client)
    tab.keyboard.type("waln")
    expect(tab.locator(".hit mark")).to_have_text(["walnut"])
    expect(tab.locator("#suggestions a")).to_have_text(["walnut"])
    expect(tab.get_by_role("status")).to_have_text("1 result for walnut")
    expect(tab).to_have_url(f"{client.base_url}/?q=waln&typing=on")
    tab.keyboard.press("ArrowRight")
    expect(box).to_have_value("walnut")
    expect(tab).to_have_url(f"{client.base_url}/?q=walnut")
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(f"{origin}/nuts.html#cracking")
    assert list(eventually(lambda: Curation.load(data).click_boosts)) == [f"{origin}/nuts.html"]
    assert eventually(lambda: query_counts(data, 10).frequent) == [("walnut", 1)]


def test_a_title_that_holds_the_query_leads_to_the_top_of_its_page(tab, serve):
    sections = [Section(text="Start."), Section("kinds", "1.2. Walnut kinds", "It is a nut.")]
    visit(tab, serve([page("a", "Walnut", sections=sections)]), "/?q=walnut")
    expect(tab.locator(".target")).to_have_attribute("href", "https://example.com/a")
    expect(tab.get_by_role("link", name="Walnut kinds")).to_have_attribute(
        "href", "https://example.com/a#kinds"
    )
    expect(tab.locator(".hit p")).to_have_text("It is a nut.")


def test_keys_lead_back_to_the_box(tab, serve):
    box = visit(tab, serve(numbered_pages(2)), "/?q=apple")
    for key in ("/", "Escape", "ArrowUp", "Control+k", "s"):
        tab.locator(".target").first.focus()
        tab.keyboard.press(key)
        expect(box).to_be_focused()
    expect(box).to_have_value("apples")
    tab.keyboard.press("Escape")
    expect(tab.locator("h1")).to_have_text("Search 2 pages")


def test_filters_live_in_the_url_and_survive_typing_back_and_reload(tab, serve):
    german = page("https://de.test/", "Apfel", "apple walnut", language="de")
    english = page("https://en.test/", "Tree", "an apple grows near the walnut", language="en")
    client = serve([german, english, *numbered_pages(2)])
    box = visit(tab, client, "/?q=apple")
    tab.get_by_role("link", name="Deutsch 1").click()
    expect(tab.locator(".target")).to_have_text(["Apfel"])
    box.fill("walnut")
    expect(tab).to_have_url(f"{client.base_url}/?q=walnut&lang=de")
    tab.reload()
    expect(tab.locator(".target")).to_have_text(["Apfel"])
    tab.go_back()
    tab.go_back()
    expect(tab.locator("h1")).to_have_text("4 results")
    expect(box).to_have_value("apple")


def test_a_correction_can_be_declined_and_a_half_word_is_offered_its_ending(tab, serve):
    box = visit(tab, serve([page("a", "Nuts", "walnut")]), "/?q=walnnut")
    expect(tab.locator("h1")).to_have_text("1 result for walnut")
    tab.get_by_role("link", name="walnnut").click()
    expect(tab.get_by_role("heading", name="No page matches “walnnut”")).to_be_visible()
    box.fill("wlanut ")
    expect(tab.locator(".notice")).to_have_text("The spelling was corrected. Search instead for wlanut.")
    tab.get_by_role("link", name="wlanut").click()
    expect(tab.get_by_role("heading", name="No page matches “wlanut”")).to_be_visible()
    box.fill("wal")
    expect(tab.locator("h1")).to_have_text("1 result for walnut")
    expect(tab.locator(".notice")).to_have_count(0)
    box.press("Enter")
    expect(tab.locator(".notice")).to_have_text(
        ["Did you mean walnut?", "No page has this word. These are the closest matches."]
    )


def test_every_word_can_be_required_only_if_some_page_has_them_all(serve):
    client = serve([page("a", "A", "how do I crack a walnut"), page("b", "B", "how to toast a walnut")])
    for query, notice in {
        "crack toast": "No page has all of your words.",
        "how do I walnut crack?": "Require every word",
    }.items():
        text = client.get("/", params={"q": query}).text
        assert re.findall("No page has [^.]*.|Require every word", text) == [notice]


def test_links_keep_the_results_that_were_on_show(serve):
    client = serve([*numbered_pages(12), page("adult", "Adult", "apple", adult=True)])

    def follow(path, label):
        target = re.search(f'href="([^"]*)"[^>]*>{label}<', client.get(path).text)[1]
        return "/" + html.unescape(target).removeprefix("./")

    assert follow("/?q=app&typing=on&match=all", "Turn it off") == "/?q=apple&match=all&safe=off"
    second_page = "/?q=apple&site=example.com&page=2"
    assert follow(follow(second_page, "Saved text"), "Back to the results") == second_page


def test_pasted_text_and_prefix_queries_are_not_completed(serve):
    client = serve(numbered_pages(1))
    for start, offered in (("note " * 2, 1), ("note " * 100, 0), ("no* ", 0)):
        assert len(client.get("/api/suggest", params={"q": start + "app"}).json()[1]) == offered


def test_near_duplicates_fold_and_unfold(tab, serve):
    text = " ".join(f"apple word{n}" for n in range(300))
    visit(tab, serve([page(f"v{n}/guide", "Guide", f"{text} version {n}") for n in (1, 2)]), "/?q=apple")
    expect(tab.locator(".hit")).to_have_count(1)
    tab.get_by_text("1 similar page").click()
    tab.get_by_role("link", name="results of their own").click()
    expect(tab.locator(".hit")).to_have_count(2)


def test_crawled_and_typed_markup_stays_text(browser, serve):
    section = Section(MARKUP, f"Part {MARKUP}", f"apple {MARKUP}")
    client = serve([page("javascript:window.broken=1", MARKUP, sections=[section], language='"><img>')])
    with browser.new_context(bypass_csp=True) as context:  # so that only the escaping protects the page
        tab = context.new_page()
        box = visit(tab, client)
        box.fill(f"apple {MARKUP}")
        expect(tab.locator(".target")).to_have_text(MARKUP)
        for arrive in (lambda: None, tab.reload, tab.get_by_role("link", name="Saved text").click):
            arrive()
            expect(tab.locator("main")).to_contain_text(MARKUP)
            assert tab.locator("main img, body script, [href^=javascript]").count() == 0
            assert tab.evaluate("window.broken") is None


def test_the_page_fits_a_phone_and_loads_nothing_from_elsewhere(tab, serve):
    long = "x" * 300
    client = serve([page(f"https://{site}.test/{long}", long, f"apple {site} {long}") for site in "abcdefgh"])
    tab.set_viewport_size({"width": 320, "height": 600})
    for path in ("/", "/?q=apple", f"/?q={'z' * 300}", f"/saved?url=https://a.test/{long}&q=apple"):
        visit(tab, client, path)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 320
        loaded = tab.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
        assert loaded and all(url.startswith(f"{client.base_url}/") for url in loaded)


def test_the_page_works_under_a_path_of_a_proxy(tab, serve, serve_site):
    def forward(hit):
        if not hit.path.startswith("/find/"):
            return Response(status=404)
        response = client.get(hit.path.removeprefix("/find"))
        return Response(response.content, response.status_code, content_type=response.headers["content-type"])

    proxy = serve_site({"*": forward})
    client = serve(numbered_pages(1), "--public-url", proxy / "find")
    tab.goto(proxy / "find/")
    tab.keyboard.type("apple")
    tab.get_by_role("link", name="Saved text").click()
    tab.get_by_role("navigation").get_by_role("link", name="Back to the results").click()
    expect(tab).to_have_url(proxy / "find/?q=apple")
    assert [hit.path for hit in proxy.hits if hit.status == 404] == []


def test_enter_tries_again_after_the_network_was_cut_and_a_dead_server_is_reported(tab, serve, servers):
    box = visit(tab, serve(numbered_pages(12)), "/?q=apple")
    for action, heading in (
        (tab.get_by_role("link", name="Next").click, "12 results, page 2"),
        (lambda: box.fill("filler3"), "1 result"),
    ):
        tab.context.set_offline(True)
        action()
        expect(tab.locator("main")).to_contain_text("Press Enter to try again")
        tab.context.set_offline(False)
        tab.keyboard.press("Enter")
        expect(tab.locator("h1")).to_have_text(heading)
    servers.close()
    box.fill("apple")
    expect(tab.locator("main")).to_contain_text("did not answer")


def test_keys_pressed_while_results_load_choose_among_the_new_results(tab, serve, serve_site, network):
    site = serve_site({"*": "<title>Target</title>"})
    pages = [page(site / "vacuum", "Vacuum", "vacuum"), page(site / "freeze", "Other", "a vacuum freeze")]
    visit(tab, serve(pages))
    network.latency = 0.15
    tab.keyboard.type("vacuum")
    expect(tab.locator(".target")).to_have_text(["Vacuum", "Other"])
    tab.keyboard.type(" freeze")
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(site / "freeze")


def test_a_late_response_shows_loading_and_then_an_error(tab, serve, network):
    box = visit(tab, serve(numbered_pages(2)), "/?q=apple")
    network.is_held = True
    box.fill("filler1")
    expect(tab.locator("main > .content")).to_have_css("opacity", "0.35")
    pass_seconds(tab, 8)
    expect(tab.get_by_role("status")).to_contain_text("did not answer")
    expect(tab.locator(".hit")).to_have_count(0)


def test_results_follow_text_that_is_still_being_composed(tab, serve):
    box = visit(tab, serve(numbered_pages(2)))
    box.evaluate(
        "box => { box.value = 'app'; box.dispatchEvent(new InputEvent('input', {isComposing: true})) }"
    )
    expect(tab.locator("h1")).to_have_text("2 results for apple")


@pytest.mark.parametrize("pages", [None, []], ids=["no index", "empty index"])
def test_the_page_moves_on_by_itself_when_the_first_pages_arrive(tab, serve, data, pages):
    visit(tab, serve(pages))
    expect(tab.locator("h1")).to_contain_text("yet")
    add_pages(data, numbered_pages(2))
    pass_seconds(tab, 2)
    expect(tab.locator("h1")).to_have_text("Search 2 pages")


@pytest.mark.parametrize("width", [360, 1280])
def test_every_active_filter_is_in_view_with_and_without_a_query(tab, serve, width):
    pages = [page(f"https://site-{name}.test/", name, "apple", language="en") for name in "abcdefgh"]
    tab.set_viewport_size({"width": width, "height": 640})
    box = visit(tab, serve([*pages, page("de", "Apfel", "apple", language="de")]), "/?q=apple")
    active = tab.get_by_label("Active filters").get_by_role("link")
    for count, name in enumerate(("Deutsch", "example.com"), 1):
        tab.get_by_label("Filters", exact=True).get_by_role("link", name=name).click()
        expect(active).to_have_count(count)
    for heading in ("1 result", "Search"):
        expect(tab.locator("h1")).to_contain_text(heading)
        expect(active).to_have_text(["example.com", "Deutsch"])
        for chip in active.all():
            expect(chip).to_be_in_viewport(ratio=1)
        box.press("Escape")
    active.last.click()
    expect(tab).to_have_url(re.compile(r"\?site=example.com$"))


def test_suggestions_and_the_grey_ending_are_never_clipped_on_a_phone(tab, serve):
    words = " ".join(f"internationali{ending}" for ending in ("sm", "sts", "zer", "sed", "ty"))
    tab.set_viewport_size({"width": 360, "height": 640})
    box = visit(tab, serve([page("a", "A", f"a page about {words}")]))
    box.fill("inter")
    expect(tab.locator("#ghost")).to_have_attribute("data-ending", re.compile("national"))
    box.fill("a page about a page inter")
    expect(tab.locator("#suggestions a").first).to_contain_text("about")
    expect(tab.locator("#ghost")).to_have_attribute("data-ending", "")
    for suggestion in tab.get_by_label("Suggestions").get_by_role("link").all():
        expect(suggestion).to_be_in_viewport(ratio=1)


def test_search_tips_open_under_the_results_and_a_long_name_is_shown_whole(tab, serve):
    box = visit(tab, serve(numbered_pages(10), "--title", "Engineering Handbook"), "/?q=apple")
    expect(tab.locator("#syntax")).to_be_hidden()
    tab.get_by_role("link", name="Search tips").click()
    expect(tab.locator("#syntax")).to_be_in_viewport()
    expect(box).to_have_value("apple")
    expect(tab.locator(".hit")).to_have_count(10)
    is_whole = "name => name.scrollWidth <= name.clientWidth && name.scrollHeight <= name.clientHeight + 2"
    assert tab.locator(".brand span").evaluate(is_whole)


def test_the_stepper_starts_at_the_passage_in_view(tab, serve):
    padding = "padding\n" * 100
    sections = [
        Section(text=f"first apple\n{padding}"),
        Section("jam", "Jam", f"apple jam\n{padding}"),
        Section("crème", "Baking", f"one apple\n{padding}bake an apple pie\n{padding}{padding}"),
        Section("end", "", f"last apples\n{padding}"),
    ]
    visit(tab, serve([page("a", "Apple book", sections=sections)]), "/?q=apple+pie")
    tab.get_by_role("link", name="Saved text").click()
    expect(tab.locator("h1 mark")).to_have_text("Apple")

    def expect_match(number):
        expect(tab.locator("output")).to_have_text(f"{number} of 7")
        expect(tab.locator("mark.current")).to_be_in_viewport()

    expect_match(5)
    tab.get_by_role("link", name="Jam").click()
    expect_match(3)
    tab.keyboard.press("n")
    expect_match(4)
    tab.locator(".saved mark").last.evaluate("mark => mark.scrollIntoView({block: 'center'})")
    tab.keyboard.press("n")
    expect_match(7)
    expect(tab.locator("mark.current")).to_have_text("apples")
    outline = ["Start", "Jam", "Baking", re.compile("^last apples")]
    expect(tab.locator(".outline bdi")).to_have_text(outline)


def test_saved_text_that_safe_search_hides_says_so_and_can_be_shown(tab, serve):
    client = serve([page("adult", "Adult", "apple", adult=True)])
    visit(tab, client, "/saved?url=https://example.com/adult&q=apple")
    expect(tab.locator("h1")).to_have_text("Safe search hides this page")
    tab.get_by_role("link", name="show it").click()
    expect(tab.locator("mark")).to_have_text("apple")


def test_one_visitors_search_counts_once_whatever_they_do_with_it(tab, serve, servers, serve_site, data):
    site = serve_site({"*": "<title>Target</title>"})
    client = serve(
        [page(site / str(n), f"Note {n}", "apple redisplay flash", published="2020") for n in range(12)]
    )
    box = visit(tab, client)
    for typed, heading in (("redis", "for redisplay"), ("flasj", "for flash"), ("apple", "12 results$")):
        box.fill(typed)
        expect(tab.locator("h1")).to_have_text(re.compile(heading))
        with tab.expect_response(f"**/?q={typed}"):
            pass_seconds(tab, 2)
    box.press("Enter")
    with tab.expect_response("**/?q=apple&sort=date") as response:
        tab.get_by_role("link", name="Newest first").click()
    response.value.finished()
    tab.reload()
    for name in ("Next", "Previous", "Note"):
        expect(tab.locator("main")).not_to_have_attribute("aria-busy", "true")
        tab.get_by_role("link", name=name).first.click()
    expect(tab).to_have_title("Target")
    tab.go_back()
    expect(tab.locator("h1")).to_have_text("12 results")
    tab.reload()
    tab.get_by_role("link", name="Saved text").first.click()
    tab.get_by_role("link", name="Back to the results").first.click()
    expect(tab.locator("h1")).to_have_text("12 results")
    servers.close()
    counts = query_counts(data, 10)
    assert (counts.searches, counts.fruitless) == (3, [("flasj", 1), ("redis", 1)])


def test_a_visitor_sorts_and_narrows_by_date(tab, serve):
    visit(tab, serve(DATED_PAGES), "/?q=apple")
    tab.get_by_role("link", name="Newest first").click()
    expect(tab.locator(".target")).to_have_text(["News", "Old apple", "Apple"])
    tab.get_by_role("link", name="Past week").click()
    expect(tab.locator(".hit time")).to_have_text([YESTERDAY])
    tab.get_by_label("Since").fill("2020-01-01")
    tab.get_by_label("Before").press_sequentially("01012021")
    tab.get_by_role("button", name="Apply").click()
    expect(tab.locator(".hit time")).to_have_text(["2020-05-06"])
    expect(tab.locator(".active a")).to_have_text(["Since 2020-01-01", "Before 2021-01-01"])
    tab.set_viewport_size({"width": 360, "height": 640})
    assert tab.locator(".facets").bounding_box()["height"] < 60  # one row
