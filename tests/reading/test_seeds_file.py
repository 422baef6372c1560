import pytest

from search.errors import TseError, UsageError
from tse_spider.crawl.seeds import read_seeds, seed_url


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.org", "https://example.org/"),
        ("WWW.Example.org/Docs/", "https://www.example.org/Docs/"),
        ("example.org:443", "https://example.org/"),
        ("wiki:8080/a", "http://wiki:8080/a"),
        ("localhost", "http://localhost/"),
        ("127.0.0.1:8000", "http://127.0.0.1:8000/"),
        ("[::1]:8000", "http://[::1]:8000/"),
        ("“https://example.org/@me”,", "https://example.org/@me"),
        ("<http://wiki/>", "http://wiki/"),
    ],
)
def test_a_seed_means_what_its_author_meant(typed, url):
    assert seed_url(typed) == url


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "URL",
        "my sites",
        "ftp://a.org",
        "htp://a.org",
        "http://",
        "./docs",
        "/srv/a.html",
        "a.org,http://b.org",
        'http://a.org/",\0',
        "http://a.org/\x1b[0m",
        "http://a.org/caf\ufffd",
    ],
)
def test_what_is_not_one_url_is_refused(typed):
    with pytest.raises(UsageError):
        seed_url(typed)


@pytest.mark.parametrize("start", ["https://", "", "//", "htps://", "ftp://", "a.org/ https://"])
def test_a_password_in_a_seed_is_refused_and_not_shown(start):
    with pytest.raises(UsageError, match="not one URL" if " " in start else "--header") as rejection:
        seed_url(f"{start}me:hunter2@example.org/")
    assert "hunter2" not in str(rejection.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_bad_line_is_named_by_number_and_the_rest_are_kept(tmp_path, encoding):
    path = tmp_path / "seeds.txt"
    path.write_bytes(
        "# ours\r\n\r\na.org # home\r\nnot a url\r\nhttp://b.org/café#top\r\na.org".encode(encoding)
    )
    seeds = read_seeds(path)
    assert seeds.urls == ["https://a.org/", "http://b.org/caf%C3%A9"]
    assert [problem.partition(": ")[0] for problem in seeds.problems] == [f"{path}, line 4"]


def test_a_missing_or_empty_file_is_named(tmp_path):
    path = tmp_path / "seeds.txt"
    with pytest.raises(TseError, match=r"seeds\.txt: No such file"):
        read_seeds(path)
    path.write_text("# none yet\n")
    with pytest.raises(TseError, match="holds no seed"):
        read_seeds(path)
