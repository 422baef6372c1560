import shutil

import pytest

from search import Searcher
from search.errors import TseError
from search.moderation.bans import BanList
from search.moderation.curation import Curation, publish
from tests.loopback import hub
from tests.web.sites import add_pages, eventually, numbered_pages, page
from tse_spider.collection.rules import ban_pattern, read_word_list


@pytest.mark.parametrize(
    ("typed", "covered", "spared"),
    [
        (
            "Example.COM",
            "https://example.com/ http://a.example.com:81/x",
            "https://myexample.com/ https://a.test/example.com",
        ),
        ("*.example.com", "https://a.example.com./", "https://example.com.test/"),
        ("bücher.test", "https://xn--bcher-kva.test/", "https://bucher.test/"),
        ("[::1]", "http://[::1]/ http://[::1]:81/", "http://[::2]/"),
        ("127.0.0.1:81", "http://127.0.0.1:81/a", "http://127.0.0.1:810/ http://127.0.0.1/"),
        (
            "a.test/docs",
            "https://a.test/docs http://a.test/docs/b http://a.test/docs?b",
            "http://a.test/docs-old",
        ),
        (
            "https://a.test/docs/",
            "https://a.test/docs https://a.test/docs/b/c",
            "https://a.test/ https://b.a.test/docs/",
        ),
        (
            "https://a.test/v?id=7",
            "https://a.test/v?id=7 https://a.test/v?id=7&p=2",
            "https://a.test/v?id=70",
        ),
        ("https://a.test/draft-*", "https://a.test/draft-1", "https://a.test/drafts"),
        ("https://a.test/$", "https://a.test/", "https://a.test/b"),
        ("https://a.test:443/é b", "https://a.test/%c3%a9%20b", "https://a.test/e"),
    ],
)
def test_a_ban_covers_what_it_names_and_no_more(typed, covered, spared):
    pattern = ban_pattern(typed)
    assert list(filter(BanList([pattern]).covers, f"{covered} {spared}".split())) == covered.split()
    assert ban_pattern(pattern) == pattern


@pytest.mark.parametrize(
    "typed", ["", "*", ".", "*.pdf", "/docs/", "ftp://a.test/", "a.test/*/b", "a.test/b#c", "a b"]
)
def test_an_unclear_pattern_is_refused_and_nothing_is_saved(command, data, typed):
    status, _, message = command("ban", "good.test", typed)
    assert (status, message.count("\n")) == (2, 1)
    assert not data.exists()


def test_a_ban_reaches_a_running_server_and_lifting_it_restores_the_pages(serve, command):
    secret = page("private/plan", "Zeppelin", "apple zeppelin")
    client = serve([*numbered_pages(2), secret])

    def visible():
        return (
            client.get("/api/search?q=apple").json()["total"],
            client.get("/api/suggest?q=zepp").json()[1],
            client.get("/saved", params={"url": secret.url}).status_code,
        )

    assert "2 (-1)" in command("ban", "example.com/private/")[2]
    eventually(lambda: visible() == (2, [], 404))
    assert command("ban", "--list")[1] == "http://example.com/private/\n"
    assert "3 (+1)" in command("ban", "--remove", "https://example.com/private")[2]
    eventually(lambda: visible() == (3, ["zeppelin"], 200))


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ("drafts", "the host drafts and its subdomains"),
        ("a.test/drafts", "http://a.test/drafts and everything below it"),
        ("a.test/draft-*", "every URL that starts with http://a.test/draft-"),
        ("a.test/$", "http://a.test/ alone"),
    ],
)
def test_a_ban_says_how_it_was_understood(command, typed, told):
    assert f"Banning {told}.\n" in command("ban", typed)[2]


def test_lifting_a_ban_that_does_not_exist_names_the_one_in_the_way(command):
    command("ban", "example.com")
    status, _, message = command("ban", "--remove", "https://example.com/a")
    assert status == 2
    assert "the wider ban example.com covers it" in message


def test_bans_outlast_the_index_and_travel_with_it(command, data, tmp_path):
    add_pages(data, numbered_pages(3))
    command("ban", "example.com/apple/1")
    shutil.rmtree(data / "index")
    add_pages(data, numbered_pages(3))
    publish(data)
    shutil.copytree(data / "index", tmp_path / "elsewhere" / "index")
    for directory in (data, tmp_path / "elsewhere"):
        with Searcher(directory) as searcher:
            assert searcher.search("apple").total == 2


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ("{", "damaged"),
        ("[]", "damaged"),
        ('{"version": 1, "bans": "example.com", "adult_words": []}', "damaged"),
        ('{"version": 1, "bans": [null], "adult_words": []}', "damaged"),
        ('{"version": 99}', "later release"),
    ],
)
def test_unreadable_bans_are_never_taken_for_none(tmp_path, stored, cause):
    (tmp_path / "curation.json").write_text(stored)
    with pytest.raises(TseError, match=cause):
        Curation.load(tmp_path)


@pytest.mark.parametrize(
    ("mode", "by_default", "when_turned_off"),
    [("on", (1, 1), (2, 0)), ("off", (2, 0), (2, 0)), ("always", (1, 1), (1, 1))],
)
def test_safe_search_hides_adult_pages_and_says_so(serve, mode, by_default, when_turned_off):
    adult = page("adult", "Adult", "apple", adult=True)
    client = serve([*numbered_pages(1), adult], "--safe-search", mode)
    for switch, (total, hidden) in (({}, by_default), ({"safe": "off"}, when_turned_off)):
        parameters = {"q": "apple", "url": adult.url, **switch}
        results = client.get("/api/search", params=parameters).json()
        assert (results["total"], results["hidden"]) == (total, hidden)
        assert ("Safe search hid 1 page" in client.get("/", params=parameters).text) == bool(hidden)
        assert client.get("/saved", params=parameters).status_code == (404 if hidden else 200)


def test_the_word_list_flags_pages_without_a_crawl(command, data, tmp_path):
    add_pages(data, [page("a", "A", "apple and Strip Poker"), page("b", "B", "apple, poker, comic strip")])
    words = tmp_path / "words.txt"
    for listed, found in (("strip poker", 1), ("", 2)):
        words.write_text(listed)
        assert command("ban", "--adult-words", words)[0] == 0
        with Searcher(data) as searcher:
            assert searcher.search("apple").total == found


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffCASINO \r\n\r\nstrip\xa0 poker\r\ncafé".encode(),
        "casino\nstrip poker\ncafé\n".encode("utf-16"),
        "casino\nstrip poker\ncafé\n".encode("cp1252"),
        'Adult words\n"casino",\n"strip poker",\n,\n"café",\n'.encode(),
        "# mine, all mine\ncasino, strip poker; café  # the last\ncasino".encode(),
    ],
)
def test_a_word_list_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "words").write_bytes(saved)
    assert read_word_list(tmp_path / "words") == ["casino", "strip poker", "café"]


def test_a_first_line_is_an_entry_unless_the_command_says_that_it_is_a_heading(command, data, tmp_path):
    for first_line, is_entry in {"dirty words": True, "Dirty word list": False, "Words": False}.items():
        (tmp_path / "words").write_text(f"{first_line}\ncasino")
        message = command("ban", "--adult-words", tmp_path / "words")[2]
        assert (first_line in Curation.load(data).adult_words) == is_entry
        assert ("line 1: skipping the heading" in message) != is_entry


@pytest.mark.parametrize("second_line", [b"c\0a\0f\0", b"***", b"word " * 30])
def test_a_bad_word_list_is_refused_by_line_and_the_old_one_stays(command, data, tmp_path, second_line):
    words = tmp_path / "words"
    words.write_text("casino")
    command("ban", "--adult-words", words)
    words.write_bytes(b"poker\n" + second_line)
    status, _, message = command("ban", "--adult-words", words)
    assert (status, "line 2" in message) == (1, True)
    assert Curation.load(data).adult_words == ("casino",)


def test_a_ban_made_during_a_crawl_keeps_pages_out_of_it(serve_site, start_command, command):
    site = serve_site(hub(30) | {"/p29": '<a href="/private/a">a</a> <a href="/open">b</a>', "*": "<p>last"})
    crawl = start_command("tse", "crawl", site.url, "--delay", 0.08)
    eventually(lambda: site.paths)
    assert command("ban", site / "private/", site / "p28")[0] == 0
    assert crawl.wait().status == 0
    assert "/open" in site.paths
    assert not {"/private/a", "/p28"} & set(site.paths)
