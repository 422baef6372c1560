import random

import pytest

from search.errors import TseError, UsageError
from tse_spider.crawl.seeds import seed_url
from tse_spider.credentials.cookies_file import GivenCookie, cookies_in, read_cookies_file
from tse_spider.options.secrets import storable_fields, storable_headers

COOKIES = """# Netscape HTTP Cookie File

#HttpOnly_.example.org\tTRUE\t/\tTRUE\t0\tsession\ts3cret=
wiki.example.org\tFALSE\t/docs\tFALSE\t4102444800.5\tempty\t
wiki.example.org\tFALSE\t/\tFALSE\t1\texpired\tx
localhost:8000\tFALSE\t/\tFALSE\t\tlocal\ta b
"""


@pytest.mark.parametrize(
    "saved",
    [
        COOKIES.encode(),
        COOKIES.replace("\n", "\r\n").encode("utf-8-sig"),
        COOKIES.encode("utf-16"),
        COOKIES.partition("\n")[2].replace("TRUE", "true").replace("\t0\tsession\t", " 0  session ").encode(),
    ],
)
def test_a_cookies_file_is_read_however_it_was_saved(tmp_path, saved):
    (tmp_path / "cookies.txt").write_bytes(saved)
    assert read_cookies_file(tmp_path / "cookies.txt") == [
        GivenCookie("session", "s3cret=", ".example.org", "/", True),
        GivenCookie("empty", "", "wiki.example.org", "/docs"),
        GivenCookie("local", "a b", "localhost"),
    ]


def test_a_file_of_another_kind_is_refused_without_quoting_it(tmp_path):
    (tmp_path / "cookies.txt").write_text("\nsession=s3cret")
    with pytest.raises(TseError, match="line 2") as error:
        read_cookies_file(tmp_path / "cookies.txt")
    assert "s3cret" not in str(error.value)


def test_no_damage_to_a_cookies_file_can_add_a_header_or_a_cookie_to_a_request():
    generator = random.Random(0)
    for _ in range(2000):
        text = list(COOKIES)
        for _ in range(4):
            text[generator.randrange(len(text))] = generator.choice("\t\r\n\0 ;=#.-9é\x85")
        for cookie in cookies_in("".join(text))[0]:
            assert set("\r\n\0;").isdisjoint(cookie.name + cookie.value)


def test_a_cookie_goes_to_its_domain_and_a_secure_one_only_over_tls():
    cookie = GivenCookie("a", "b", ".example.org", "/", True)
    origins = ("https://example.org", "https://a.example.org", "http://example.org", "https://badexample.org")
    assert list(map(cookie.is_for, origins)) == [True, True, False, False]


@pytest.mark.parametrize(
    "password", ["hun/ter", "hun?ter", "hun#ter", "12/hunter", "/hunter", "hun/t@r", "hun /ter"]
)
@pytest.mark.parametrize("scheme", ["https://", "ftp://", ""])
def test_a_password_in_a_seed_is_refused_and_never_shown(scheme, password):
    with pytest.raises(UsageError) as error:
        seed_url(f"{scheme}ann:{password}@example.org/docs")
    assert "hun" not in str(error.value)


@pytest.mark.parametrize(
    "url", ["http://localhost:8000/@ann", "http://wiki:8080/pkg@1.2", "https://a.test/Help:Mail/ann@b.test"]
)
def test_an_at_sign_in_a_path_is_no_password(url):
    assert seed_url(url) == url


def test_only_values_without_a_written_secret_may_be_stored():
    stored = (("Accept-Language", "de"), ("Authorization", "Bearer ${TOKEN}"))
    written = (("X-Key", "abc"), ("Cookie", "a=${A}; b=0123456789abcdef0123"))
    assert storable_headers(stored + written) == stored
    assert storable_fields((("log", "ann"), ("pwd", "x"), ("geheim", "x"))) == (("log", "ann"),)
    fields = (("kennung", "ann"), ("passwort", "${PASSWORD}"))
    assert storable_fields((*fields, ("otp", "123456"))) == fields
