import html
import re

from playwright.sync_api import expect

from search.document import Section
from search.moderation.curation import Curation
from search.moderation.usage import query_counts
from tests.loopback import Reply
from tests.web.sites import MARKUP, eventually, numbered_pages, page


def visit(tab, client, path="/"):
    tab.goto(str(client.base_url.join(path)))
    return tab.get_by_role("searchbox")


def test_the_page_works_without_javascript(browser, serve):
    client = serve(numbered_pages(12))
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        box = visit(tab, client)
        box.fill("apple")
        box.press("Enter")
        expect(tab.locator("h1")).to_have_text("12 results")
        tab.get_by_role("link", name="Next").click()
        expect(tab.locator(".hit mark")).to_have_text(["apple"] * 2)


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
    expect(tab.get_by_role("heading", name="No page matches")).to_be_visible()
    box.fill("wal")
    box.press("Enter")
    expect(tab.locator(".notice")).to_have_text("Did you mean walnut?")


def test_links_keep_the_results_that_were_on_show(serve):
    client = serve([*numbered_pages(12), page("adult", "Adult", "apple", adult=True)])

    def follow(path, label):
        target = re.search(f'href="([^"]*)"[^>]*>{label}<', client.get(path).text)[1]
        return "/" + html.unescape(target).removeprefix("./")

    assert follow("/?q=app&typing=on&match=all", "Turn it off") == "/?q=apple&match=all&safe=off"
    second_page = "/?q=apple&site=example.com&page=2"
    assert follow(follow(second_page, "Saved text"), "Back to the results") == second_page


def test_pasted_text_is_not_completed(serve):
    client = serve(numbered_pages(1))
    for words, offered in ((2, 1), (100, 0)):
        assert len(client.get("/api/suggest", params={"q": "note " * words + "app"}).json()[1]) == offered


def test_near_duplicates_fold_and_unfold(tab, serve):
    text = " ".join(f"apple word{n}" for n in range(300))
    visit(tab, serve([page(f"v{n}/guide", "Guide", f"{text} version {n}") for n in (1, 2)]), "/?q=apple")
    expect(tab.locator(".hit")).to_have_count(1)
    tab.get_by_text("1 similar page").click()
    tab.get_by_role("link", name="results of their own").click()
    expect(tab.locator(".hit")).to_have_count(2)


def test_saved_text_opens_at_a_match_and_steps_through_the_rest(tab, serve):
    sections = [Section(text="padding\n" * 200), Section("pie", "Pie", "one apple\ntwo apples")]
    visit(tab, serve([page("a", "Cook book", sections=sections)]), "/?q=apple")
    tab.get_by_role("link", name="Saved text").click()
    expect(tab.locator("mark.current")).to_be_in_viewport()
    tab.keyboard.press("n")
    expect(tab.locator("mark.current")).to_have_text("apples")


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
    requested = []
    tab.on("request", lambda request: requested.append(request.url))
    tab.set_viewport_size({"width": 320, "height": 600})
    for path in ("/", "/?q=apple", f"/?q={'z' * 300}", f"/saved?url=https://a.test/{long}&q=apple"):
        visit(tab, client, path)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 320
    assert all(url.startswith(f"{client.base_url}/") for url in requested)


def test_the_page_works_under_a_path_of_a_proxy(tab, serve, serve_site):
    def forward(hit):
        if not hit.path.startswith("/find/"):
            return Reply(status=404)
        response = client.get(hit.path.removeprefix("/find"))
        return Reply(response.content, response.status_code, content_type=response.headers["content-type"])

    proxy = serve_site({"*": forward})
    client = serve(numbered_pages(1), "--public-url", proxy / "find")
    tab.goto(proxy / "find/")
    tab.keyboard.type("apple")
    tab.get_by_role("link", name="Saved text").click()
    tab.get_by_role("navigation").get_by_role("link", name="Back to the results").click()
    expect(tab).to_have_url(proxy / "find/?q=apple")
    assert [hit.path for hit in proxy.hits if hit.status == 404] == []


def test_a_click_counts_without_javascript(browser, serve, serve_site, data):
    site = serve_site({"/": "<title>Nuts</title>"})
    client = serve([page(site.url, "Nuts", "walnut")])
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        visit(tab, client, "/?q=walnut")
        tab.locator(".target").click()
        assert list(eventually(lambda: Curation.load(data).click_boosts)) == [site.url]


def test_the_page_says_when_the_server_has_gone(tab, serve, servers):
    box = visit(tab, serve(numbered_pages(1)))
    servers.close()
    box.fill("apple")
    expect(tab.locator("main")).to_contain_text("did not answer")
