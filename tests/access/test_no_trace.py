"""A stranger is shown the same as by a collection that never had the private sites."""

import io
import os
import random
import shutil

import pytest
from warcio import StatusAndHeaders, WARCWriter

from search import Searcher
from search.common.config import read_config
from tests.access.config_files import write_config
from tse_spider.cli import dispatch
from tse_spider.collection.check import check_directory
from tse_spider.collection.readers import apply_readers, warn_of_deleted_readers

PUBLIC = ["http://one.test/", "http://one.test/hr-news/", "http://one.test/hr/open/", "http://two.test/1.0/"]
PRIVATE = ["http://one.test/hr/", "http://hr.test/", "http://two.test/latest/"]
SITES = [
    *({"url": url, "readers": ["hr"]} for url in PRIVATE),
    {"url": "http://one.test/hr/open/", "readers": "everyone"},
]
WORDS = [
    "apple", "apply", "garden", "harden", "wifi", "wi-fi", "help", "desk", "leave", "annual", "policy",
    "salad", "salary", "pension",
]  # fmt: skip
SECRET_WORDS = ["salami", "layoffs", "helpdesk", "appla", "Kündigung", "gardenhose"]
QUERIES = [
    *WORDS[::2], *SECRET_WORDS, "layofs", "salari", "apple garden", "annual leave or layoffs", "-apple",
    "help desk", "garden hose", "what is the salary policy?", "site:hr.test", "http://hr.test/0", "url:hr",
    "sal*",
]  # fmt: skip


def random_web(chance, has_menus=False):
    """The public and the private responses, by URL. Each is a page's HTML, or where it redirects to."""
    public, private = ([f"{site}{n}" for site in sites for n in range(4)] for sites in (PUBLIC, PRIVATE))

    def response(words, language="en"):
        def some(count):
            return " ".join(chance.choices(words, k=count))

        if chance.random() < 0.15:
            return chance.choice(public + private)
        links = (f'<a href="{url}">{some(2)}</a> and' for url in chance.sample(public + private, 4))
        return (
            f'<html lang="{language}"><title>{some(2)} | Acme</title>'
            f'<meta property="article:modified_time" content="202{chance.randrange(6)}-01-01">'
            f'<p>{some(12)}.<h2 id="more">{some(1)}</h2><p>{some(20)}, {" ".join(links)} so on.'
            f"<p>Ask the {words[-1]} team if this page is out of date.</p><nav>{some(2) * has_menus}</nav>"
        )

    shown = {url: response(WORDS) for url in public}
    hidden = {url: response(WORDS + SECRET_WORDS, chance.choice(["en", "de"])) for url in private}
    for url in chance.sample(private, 4):  # exact and near copies of public pages
        copy = shown[chance.choice(public)]
        hidden[url] = copy if chance.random() < 0.7 or "<" not in copy else f"{copy} layoffs"
    return shown, hidden


def import_web(folder, responses, *options):
    folder.mkdir(exist_ok=True)
    with (folder / "web.warc").open("wb") as file:
        writer = WARCWriter(file, gzip=False)
        for url, body in responses:
            status = "200 OK" if "<" in body else "301 Moved"
            headers = [("Content-Type", "text/html; charset=utf-8"), ("Location", body)][: 2 - ("<" in body)]
            http = StatusAndHeaders(status, headers, protocol="HTTP/1.1")
            writer.write_record(
                writer.create_warc_record(url, "response", io.BytesIO(body.encode()), http_headers=http)
            )
    assert (
        dispatch(["import", str(folder / "web.warc"), "--data", str(folder / "data"), *map(str, options)])
        == 0
    )
    return folder / "data"


def all_that_is_shown(searcher, urls):
    shown = {"overview": searcher.overview(), "pages": [searcher.page(url) for url in urls]}
    for query in QUERIES:
        for options in ({"explain": True}, {"rank": "bm25", "match": "any"}, {"sort": "date", "fold": False}):
            reply = searcher.search(query, limit=30, **options).as_json()
            for hit in reply["hits"]:  # the order of additions may differ
                hit["score"] = round(hit["score"], 3)
                hit["explanation"] = {
                    name: round(share, 2) for name, share in hit.get("explanation", {}).items()
                }
            shown[query, *options] = reply
        shown[query] = (
            searcher.facets(query),
            searcher.suggest(query[:3]),
            searcher.highlight(" ".join(WORDS), query),
        )
    return shown


def assert_same(searcher, other, urls):
    shown, expected = all_that_is_shown(searcher, urls), all_that_is_shown(other, urls)
    for asked in expected:
        assert shown[asked] == expected[asked], asked


@pytest.mark.parametrize("seed", range(int(os.environ.get("TSE_TEST_SEEDS", 3))))
def test_a_private_site_leaves_no_trace(tmp_path, seed):
    chance = random.Random(seed)
    public, private = random_web(chance, has_menus=seed % 2)  # twins that are parted lose their menus
    everything = chance.sample([*(public | private).items()], len(public) + len(private))
    config = write_config(tmp_path, *SITES)
    if seed % 2:
        data = import_web(tmp_path, everything, "--config", config)
    else:  # the sites become private later
        data = import_web(tmp_path, everything)
        assert apply_readers(data, read_config(config))
    check_directory(data)
    never = Searcher(import_web(tmp_path / "never", public.items()))
    copy = shutil.copytree(data / "index", tmp_path / "copy")

    assert_same(Searcher(copy if seed % 3 else data).for_groups(["sales"]), never, [*public, *private])
    for groups in (["HR"], ["owner"]):
        searcher = Searcher(data).for_groups(groups)
        assert searcher.overview() == Searcher(data).overview()
        assert searcher.search("site:hr.test or site:two.test/latest").total


def test_a_site_that_becomes_public_is_as_if_it_always_was(tmp_path):
    public, private = random_web(random.Random(1))
    pages = [*(public | private).items()]
    data = import_web(tmp_path, pages, "--config", write_config(tmp_path, *SITES))
    config = write_config(tmp_path, *(site | {"readers": "everyone"} for site in SITES))
    assert apply_readers(data, read_config(config))
    assert_same(Searcher(data).for_groups([]), Searcher(import_web(tmp_path / "always", pages)), [])


def test_deleting_a_readers_line_opens_no_site(tmp_path, capsys):
    pages = [(f"{site}a", f"<p>Team {n}") for n, site in enumerate([*PRIVATE, "http://one.test/hr/open/"])]
    data = import_web(tmp_path, pages, "--config", write_config(tmp_path, *SITES))
    assert Searcher(data).for_groups([]).overview().pages == 1
    file = write_config(tmp_path, *({"url": site["url"]} for site in SITES))
    assert apply_readers(data, read_config(file))
    assert [Searcher(data, file).for_groups([group]).overview().pages for group in ("sales", "hr")] == [0, 4]
    warn_of_deleted_readers(data, read_config(file))
    assert capsys.readouterr().err.count("keeps its earlier readers") == len(PRIVATE)


def test_an_index_that_cannot_be_updated_shows_neither_private_pages_nor_their_link_text(tmp_path):
    pages = {
        "http://one.test/team": "<title>Team</title><p>Who we are.",
        "http://one.test/hr/plan": '<title>Plan</title><p>They are <a href="/team">fired in march</a> now.',
    }
    index = import_web(tmp_path, pages.items()) / "index"
    assert Searcher(index).for_groups([]).search("fired").total == 2
    searcher = Searcher(index, write_config(tmp_path, *SITES))
    assert searcher.for_groups([]).search("fired").total == 0
    assert searcher.for_groups([]).search("team").total == 1
    assert searcher.for_groups(["hr"]).search("fired").total == 2


def test_one_directory_cannot_open_the_private_site_of_another(tmp_path):
    directories = []
    for name, readers in (("a", "everyone"), ("b", "hr")):
        config = write_config(tmp_path, {"url": "http://one.test/", "readers": readers})
        pages = [
            ("http://one.test/both", f"<title>{name}</title>Team"),
            (f"http://one.test/{name}", f"<p>Team {name}"),
        ]
        directories.append(import_web(tmp_path / name, pages, "--config", config))
    for order in (directories, directories[::-1]):
        stranger = Searcher(order).for_groups([])
        assert (stranger.overview().pages, stranger.page("http://one.test/both").title) == (2, "a")
