"""What only a whole site shows: its template, its name, its listings and its versions."""

import json
import random
from urllib.parse import urljoin

import pytest

from search import Searcher
from search.common.versions import precedence, versions_in
from tests.loopback import Response
from tse_spider.collection.local import LocalCollection
from tse_spider.exchange.exporter import export_pages
from tse_spider.extract import extract
from tse_spider.extract.fingerprint import fingerprint
from tse_spider.items import PageItem
from tse_spider.profiles import ProfileUpdate
from tse_spider.store import Store
from tse_spider.store.pages import RawResponse

SITE = "http://site.test"
FRUITS = ["apple", "cherry", "damson", "elder", "fig", "grape", "kiwi", "lemon"]
BANNER = "<div>Our zeppelin tours leave from the harbour every Sunday at noon.</div>"


def prose(seed, words=40):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("bdgklmnprst", k=3)) + "o" for _ in range(words)) + "."


def article(name, extra="", title=None):
    return f"<title>{title or name}</title><h1>About {name}</h1><p>{name} {prose(name)}</p>{extra}"


class Site:
    """Stores pages as a crawl does, without a server."""

    def __init__(self, data):
        self.data = data

    def put(self, pages):
        with Store(self.data, create=True) as store, store.transaction():
            for path, html in pages.items():
                item = PageItem.of(url := urljoin(SITE, path), extract(url, html.encode(), "text/html"))
                item.fingerprint = fingerprint(item, html.encode(), item.url)
                store.pages.save(item, RawResponse(html.encode()))
        with LocalCollection(self.data).write() as writer:
            writer.update_index()
        return self

    def search(self, query, **options):
        with Searcher(self.data) as searcher:
            return searcher.search(query, **{"limit": 50, "match": "all"} | options)

    def paths(self, query, **options):
        return [hit.url.removeprefix(SITE) for hit in self.search(query, **options).hits]

    def exported(self):
        with Store(self.data) as store:
            export_pages(store, "jsonl", path := self.data.with_suffix(".jsonl"), lambda _: None)
        records = map(json.loads, path.read_text().splitlines())
        path.unlink()
        return {each["url"].removeprefix(SITE): (each["title"], each["text"]) for each in records}


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "data")


def test_what_a_site_repeats_is_not_text_but_the_structure_of_its_pages_is(site):
    code = "import orchard_tools as tools # as in every example"
    tail = f"<h2>Usage</h2><pre>{code}\n{{0}}()</pre><p>Returns:<p>a {{0}}"
    site.put({f"/{name}": article(name, BANNER + tail.format(name) + "<p>Back up") for name in FRUITS})
    assert site.paths("zeppelin") == site.paths("back") == []
    assert len(site.paths("usage orchard_tools returns")) == len(FRUITS)
    assert site.exported()["/fig"][1].split("\n")[2:4] == ["Usage", code]


def test_a_template_is_the_same_in_any_order_and_goes_with_its_evidence(site, tmp_path):
    pages = {f"/{name}": article(name, BANNER) for name in FRUITS}
    for path in reversed(pages):
        site.put({path: pages[path]})
    assert site.exported() == Site(tmp_path / "other").put(pages).exported()
    assert site.paths("zeppelin") == []
    site.put({f"/{name}": article(name) for name in FRUITS[1:]})
    assert site.paths("zeppelin") == ["/apple"]


def test_imported_text_is_kept_as_it_was_given(crawl, tmp_path):
    text = "{}\nOur zeppelin tours leave from the harbour every Sunday at noon."
    records = [{"url": f"{SITE}/{n}", "title": f"{n} | Orchard", "text": text.format(n)} for n in FRUITS]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    crawl.run("tse", "import", "in.jsonl")
    assert Site(crawl.data).exported()["/fig"] == ("fig | Orchard", text.format("fig"))


def test_a_table_of_contents_is_no_listing():
    entries = "".join(f"<li><a href=/{name}>About {name}</a> — {prose(name, 6)}" for name in FRUITS)
    assert not extract(
        f"{SITE}/fruit", f"<h1>Fruit</h1><ul>{entries}</ul>".encode(), "text/html"
    ).listing_signs


@pytest.mark.parametrize("path", ["/awt/Label.html", "/elements/label", "/api/tags/"])
def test_a_page_about_tags_or_labels_is_no_listing(path):
    html = f"<h1>Labels</h1><p><a href=/awt>Package awt</a><h2>Label</h2><p>{prose(1)} <a href=/b>Label b</a>"
    assert not extract(SITE + path, html.encode(), "text/html").listing_signs


def test_copies_of_a_page_do_not_make_its_text_a_template(site):
    site.put({f"/copy{n}": article("fig", f"<p>Printed for reader {n}") for n in range(8)})
    assert site.search(prose("fig").split()[0]).total == 8


@pytest.mark.parametrize(
    ("title", "shown"),
    [("{} notes | Orchard", "fig notes"), ("Orchard: {} notes", "fig notes"), ("Orchard", "About fig")],
)
def test_a_title_is_the_pages_own(site, title, shown):
    site.put({f"/{name}": article(name, title=title.format(name)) for name in FRUITS[2:6]})
    assert site.search("fig").hits[0].title == site.exported()["/fig"][0] == shown


def test_doubtful_text_is_found_last_and_never_shown_and_consent_is_not_found(site):
    aside = "<dialog><p>Quince quince quince, with a medlar.</p></dialog>"
    consent = "<div class=cookie-notice>We use cookies for tracking. <button>Accept</button></div>"
    site.put({"/a": article("apple", aside + consent), "/b": article("fig", f"<p>{prose(1, 900)} quince")})
    results = site.search("quince")
    assert (site.paths("quince"), results.total) == (["/b", "/a"], 2)
    assert "quince" not in results.hits[1].snippet.lower()
    assert site.search("quince", limit=1).more
    assert site.paths("quince", offset=1) == site.paths("apple medlar", match="auto") == ["/a"]
    assert site.paths("tracking") == []


@pytest.mark.parametrize("path", ["/tag/fig/", "/2024/05/", "/fig-news"])
def test_a_listing_ranks_under_the_page_that_it_quotes(site, path):
    names = FRUITS[2:5] if "news" in path else ["fig"]
    teasers = "".join(f"<h2><a href=/{n}>About {n}</a></h2><p>{n} {prose(n)[:90]}…" for n in names)
    tag = f"<p>Filed under <a href={path}>fig</a>"
    site.put(
        {f"/{n}": article(n, tag, f"About {n}") for n in names}
        | {path: f"<title>fig</title><h1>fig</h1>{teasers}"}
    )
    assert site.paths("fig")[0] == "/fig"
    assert path in site.paths("fig")


@pytest.mark.parametrize(
    "roots",
    [
        ("/latest/", "/1.0/", "/2.0/"),
        ("/en/stable/", "/en/latest/", "/en/v1.2.3/"),
        ("/docs/current/", "/docs/15/", "/docs/9.6/", "/docs/devel/"),
        ("/v10/", "/v2/", "/v9/"),
        ("/docs/", "/docs/1.x/", "/docs/next/"),
        ("/3.10/", "/3.9/", "/dev/", "/3.11-rc1/"),
    ],
)
def test_the_current_version_is_shown_and_any_version_is_found_whole(site, roots):
    """Of the pages, one is the same in every version, one nearly, and one has grown."""
    pages = {}
    for root in roots:
        is_current = root == roots[0]
        pages[f"{root}fig"] = article("fig")
        pages[f"{root}kiwi"] = article("kiwi", "" if is_current else "<p>kiwi kiwi kiwi kiwi")
        pages[f"{root}lemon"] = article("lemon", f"<p>{prose(2, 200)}" if is_current else "<p>medlar")
    site.put(pages)
    for name in ("fig", "kiwi", "lemon"):
        (hit,) = site.search(name).hits
        assert hit.url == SITE + roots[0] + name
        assert {each.url for each in hit.duplicates} == {SITE + root + name for root in roots[1:]}
    assert len(site.paths("medlar")) == 1
    for root in roots[1:]:
        assert sorted(site.paths(f"site:site.test{root}")) == [root + n for n in ("fig", "kiwi", "lemon")]


@pytest.mark.parametrize(
    "urls",
    [
        ("/learn/{}?view=acme-10.0", "/learn/{}?view=acme-9.0"),
        ("/show?version=latest&page={}", "/show?version=2.1&page={}"),
        ("/{}", "/{}?api-version=1.2"),
        ("//site.test/{}", "//v2.site.test/{}"),
        ("//v1-28.docs.test/{}", "//v1-9.docs.test/{}"),
    ],
)
def test_a_version_may_be_in_a_query_or_a_host_name(site, urls):
    current, old = urls
    site.put({url.format(name): article(name, "", name) for url in urls for name in FRUITS[:3]})
    (hit,) = site.search("cherry").hits
    assert [each.url for each in (hit, *hit.duplicates)] == [
        urljoin(SITE, url.format("cherry")) for url in (current, old)
    ]


@pytest.mark.parametrize(("source", "first"), [("/issue{}", "/issue3"), ("/all", "/msg3")])
def test_a_message_ranks_under_its_own_issue_but_not_under_a_page_that_repeats_every_message(
    site, source, first
):
    pages = {}
    for number, name in enumerate(FRUITS):
        path, message = source.format(number), f"<p>{name} {prose(name)}</p>"
        pages[f"/msg{number}"] = (
            f"<title>Message {number}</title>{message}<p>Part of <a href={path}>this</a>."
        )
        pages[path] = (
            pages.get(path, f"<title>{prose(number, 3)}</title><p>{prose(number, 30)}</p>") + message
        )
    assert site.put(pages).paths("elder")[0] == first


def test_numbered_directories_with_text_of_their_own_are_no_versions(site):
    site.put({f"/1.{n}/exercises": article(name, "<p>quince") for n, name in enumerate(FRUITS[:3])})
    assert len(site.paths("quince")) == 3


@pytest.mark.parametrize(
    "path",
    ["/page/2/", "/2024/10/post", "/ticket/15/edit", "/a?to=/v2/", "/v2", "/7/", "/a?version=3", "/a?v=1.2"],
)
def test_other_numbers_name_no_version(path):
    assert not list(versions_in(f"http://10.0.0.1{path}"))


def test_versions_are_ordered_by_their_numbers():
    labels = ["stable", "latest", "", "10", "3", "3.12", "v3.9.1", "2.x", "11.0-beta", "next"]
    assert sorted(set(labels), key=precedence) == labels


@pytest.mark.parametrize("cluster", [(), ("--shards", 2)])
def test_a_crawl_applies_the_template_and_a_refresh_with_304s_keeps_it(serve_site, crawl, cluster):
    def reply(html):
        return lambda hit: (
            Response(status=304)
            if hit.headers.get("If-None-Match")
            else Response(html, headers={"ETag": '"1"'})
        )

    links = "".join(f"<a href=/{name}>{name}</a> " for name in FRUITS)
    server = serve_site({"/": links} | {f"/{name}": reply(article(name, BANNER)) for name in FRUITS})
    for expected in ("9 added", "9 unchanged"):
        assert expected in crawl.run("tse", "crawl", server.url, "--delay", 0, *cluster)
        assert crawl.search("zeppelin") == []
    assert "zeppelin" not in crawl.run("tse", "export", "--format", "jsonl", "-")


def test_a_page_that_changes_while_profiles_are_learned_is_left_for_the_next_update(site):
    site.put({f"/{name}": article(name) for name in FRUITS})
    with Store(site.data, write=True) as store, store.transaction():
        assert list(store.profiles.changed_urls()) == []
        update = ProfileUpdate.learn(store, store.pages.last_change())
        store.pages.note_change(store.profiles.page_ids(SITE)[f"{SITE}/fig"])
        update.save(store)
        assert list(store.profiles.changed_urls()) == [f"{SITE}/fig"]
