"""Crawl real web applications: `python -m bench applications [--login | --header] [NAME ...]`.

Each is started by its script in the test data's `apps` folder, whose `content.py` holds the pages and the
model-labelled queries. With `--login` or `--header` (a cookie from a login made here), the crawl is the
administrator's and ignores robots.txt, and the application's data is compared before and after.
Other options, written as `--name=value`, go to `tse crawl`.
`--times N` fills each application with N times the pages, and needs an APPS_HOME of its own.
With `--kills N`, a second crawl is killed N times, and its pages are compared with the first one's.
Applications call public hosts, so run this inside `unshare -n`.
"""

import argparse
import os
import re
import runpy
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import HTTPCookieProcessor, HTTPErrorProcessor, Request, build_opener

from scrapy.http import HtmlResponse

from bench.judgments import TEST_DATA
from bench.tables import print_head, print_row
from search import Searcher
from search.errors import TseError
from tse_spider.credentials.login_form import login_request
from tse_spider.credentials.login_signs import offers_logout
from tse_spider.report.collect import collect_report
from tse_spider.store import Store

HOME = Path(os.environ.get("APPS_HOME") or Path.home() / ".cache/tse-apps")
PASSWORD = "admin-test-pw"
START_SECONDS = 300
_OTHER_VIEW = re.compile(r"/(?:tag|log|commit|diff|patch)/|Special:|[?&](?:action|do)=")

# Added to content.py. Each further page has the outline of a real one, and random words from all of them.
_MORE_CONTENT = """
import random
_chance, _words = random.Random(1), ' '.join(t for x in P for _, t in x['secs']).split()
_words = sorted({{word for word in _words if word.isalpha() and word.islower() and len(word) > 3}})
for _x in P[:] * ({times} - 1):
    _name = _chance.sample(_words, 3)
    _parts = [part for h, _ in _x['secs'] for part in (h, ' '.join(_chance.choices(_words, k=25)) + '.')]
    p(''.join(_name), _x['area'], ' '.join(_name).capitalize(), ' '.join(_x['rel']), *_parts)
BY = {{x['slug']: x for x in P}}
"""


class Application(NamedTuple):
    origin: str
    start: str = "/"
    options: tuple[str, ...] = ()
    login: str = ""
    fields: tuple[str, str] = ("", "")  # for the user's name and the password
    account_page: str = "/"  # offers to log out while the login holds
    script: str = ""  # if it is not named after the application


APPLICATIONS = {
    "wordpress": Application("http://127.0.0.1:8803", login="/wp-login.php", fields=("log", "pwd")),
    "dokuwiki": Application(
        "http://127.0.0.1:8801", login="/doku.php?do=login", fields=("u", "p"), account_page="/doku.php"
    ),
    "mediawiki": Application(
        "http://127.0.0.1:8802",
        login="/index.php?title=Special:UserLogin",
        fields=("wpName", "wpPassword"),
        account_page="/index.php?title=Main_Page",
    ),
    "django": Application(
        "http://127.0.0.1:8809",
        "/kb/home/",
        ("--scope", "host"),
        "/admin/login/",
        ("username", "password"),
        "/admin/",
    ),
    "trac": Application("http://127.0.0.1:8804"),
    "cgit": Application("http://127.0.0.1:8805", options=("--ignore-robots",)),
    "share": Application("http://127.0.0.1:8808"),
    "docsify": Application("http://127.0.0.1:8807", "/docsify/", script="spa"),
    "vitepress": Application("http://127.0.0.1:8807", "/vitepress/", script="spa"),
    "mkdocs": Application("http://127.0.0.1:8806"),
}


class _NoRedirects(HTTPErrorProcessor):
    def http_response(self, _, response):
        return response


class Browser:
    """Signs in as a person would, for a cookie to give to the crawler."""

    def __init__(self, application: Application) -> None:
        self._application = application
        self._cookies = HTTPCookieProcessor()
        self._open = build_opener(self._cookies, _NoRedirects).open
        fields = tuple(zip(application.fields, ("admin", PASSWORD), strict=True))
        form, _ = login_request(self._get(application.login), fields, application.origin)
        self._open(Request(form.url, form.body, dict(form.headers.to_tuple_list()))).close()

    def _get(self, path: str) -> HtmlResponse:
        with self._open(self._application.origin + path) as response:
            return HtmlResponse(response.url, body=response.read())

    def cookie(self) -> str:
        return "; ".join(f"{cookie.name}={cookie.value}" for cookie in self._cookies.cookiejar)

    def is_signed_in(self) -> bool:
        return offers_logout(self._get(self._application.account_page))


@contextmanager
def running(name: str, scripts: Path) -> Iterator[None]:
    address = urlsplit(APPLICATIONS[name].origin)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [scripts / f"{APPLICATIONS[name].script or name}.sh"], start_new_session=True, **quiet
    ) as server:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _is_listening(address.port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise SystemExit(f"{name} did not start")
                time.sleep(0.2)
            yield
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGTERM)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def data_of(name: str) -> set[tuple[str, str]]:
    """Every row or file of the application's data, each with the name of its table or folder."""
    folder = HOME / "run" / name
    if name == "dokuwiki":
        files = (file for part in ("data", "conf") for file in (folder / "www" / part).rglob("*"))
        return {
            ("/".join(file.relative_to(folder / "www").parts[:2]), f"{file} {file.read_bytes()!r}")
            for file in files
            if file.is_file()
        }
    if name == "wordpress":
        dump = ["mariadb-dump", "--no-defaults", "-S", folder / "db.sock", "--skip-extended-insert", "wp"]
        statements = subprocess.run(dump, capture_output=True, text=True, check=True).stdout.splitlines()
    else:
        statements = []
        for file in folder.rglob("*.sqlite*"):
            if file.suffix in (".sqlite", ".sqlite3"):
                with closing(sqlite3.connect(file)) as database:
                    statements += database.iterdump()
    return {(row[1], row.string) for row in map(re.compile(r"INSERT INTO .(\w+)").match, statements) if row}


def is_page(url: str, page: dict) -> bool:
    """Whether the URL is the page's own, and not that of a listing or another view."""
    name = re.split(r"[/=:]", unquote(url).rstrip("/"))[-1]
    name = re.sub(r"\.[a-z]{2,5}$", "", name)
    names = (page["slug"], page["title"], f"acme{page['slug']}")
    return not _OTHER_VIEW.search(url) and _letters(name) in map(_letters, names)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def quality(data: Path, scripts: Path) -> tuple[str, str]:
    """How many real pages their own words find, and for how many queries the right page is first."""
    content = runpy.run_path(str(scripts / "content.py"))
    pages, queries = content["BY"], content["QUERIES"]
    with Searcher(data) as searcher:

        def urls(query: str) -> list[str]:
            return [hit.url for hit in searcher.search(query, limit=100, snippets=False).hits]

        phrases = {slug: " ".join(re.findall(r"\w+", page["secs"][0][1])[:4]) for slug, page in pages.items()}
        found = sum(any(is_page(url, pages[slug]) for url in urls(phrases[slug])) for slug in pages)
        first = sum(is_page(url, pages[slug]) for query, slug in queries for url in urls(query)[:1])
    return f"{found} of {len(pages)}", f"{first} of {len(queries)}"


def after_kills(crawl: list, environment: dict[str, str], data: Path, requests: int, kills: int) -> Path:
    """Crawl into another directory, with a kill after each equal share of the requests."""
    again = data.with_name(f"{data.name}-killed")
    crawl = [again if argument == str(data) else argument for argument in crawl]
    for number in range(1, kills + 1):
        with subprocess.Popen(crawl, env=environment, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and _requests(again) < requests * number // (kills + 1):
                time.sleep(0.3)
            process.kill()
    subprocess.run(crawl, env=environment, check=False)
    return again


def _requests(data: Path) -> int:
    with suppress(TseError), Store(data) as store:
        return store.history.effort().requests
    return 0


def measure(name: str, scripts: Path, data: Path, arguments: argparse.Namespace, options: list[str]) -> list:
    application = APPLICATIONS[name]
    credentials = arguments.credentials or ("header" if name == "django" else None)  # it has no public page
    crawl = [Path(sys.executable).with_name("tse"), "crawl", application.origin + application.start]
    crawl += ["--data", str(data), "--delay", "0", *application.options, *options]
    safety, environment = ["", ""], dict(os.environ, PASSWORD=PASSWORD)
    with running(name, scripts):
        if credentials:
            browser = Browser(application)
            environment["COOKIE"] = browser.cookie()
            user, password = application.fields
            crawl += ["-s", "ROBOTSTXT_OBEY=0"] + {
                "header": ["--header", "Cookie: ${COOKIE}"],
                "login": [
                    *("--login", application.origin + application.login),
                    *("--login-field", f"{user}=admin", "--login-field", f"{password}=${{PASSWORD}}"),
                ],
            }[credentials]
            browser.is_signed_in()  # an application fills its caches at the first view
            before = data_of(name)
        status = subprocess.run(crawl, env=environment, check=False).returncode
        report, found = collect_report(data, 0), quality(data, scripts)
        if arguments.kills:
            killed = after_kills(crawl, environment, data, report.requests, arguments.kills)
            found = tuple(map("{}; after kills, {}".format, found, quality(killed, scripts)))
        subprocess.run(crawl, env=environment, check=False)
        refresh = collect_report(data, 0).requests
        if credentials:
            changed = sorted({table for table, _ in before ^ data_of(name)})
            safety = [", ".join(changed) or "none", "yes" if browser.is_signed_in() else "NO"]
    return [name, status, report.requests, report.pages, *found, report.action_links.count, refresh, *safety]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(APPLICATIONS))
    for way in ("login", "header"):
        parser.add_argument(f"--{way}", dest="credentials", action="store_const", const=way)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the data directories here")
    parser.add_argument("--times", type=int, default=1)
    parser.add_argument("--kills", type=int, default=0)
    arguments, options = parser.parse_known_args()
    usual = [name for name, each in APPLICATIONS.items() if each.login or not arguments.credentials]
    columns = "Application, Exit, Requests, Stored, Real pages, Right page first, Action links"
    print_head(*columns.split(", "), "Requests to refresh", "Data that changed", "Login holds")
    with tempfile.TemporaryDirectory() as scratch:
        scripts = shutil.copytree(TEST_DATA / "apps", Path(scratch, "apps"))
        with (scripts / "content.py").open("a") as content:
            content.write(_MORE_CONTENT.format(times=arguments.times))
        for name in arguments.names or usual:
            print_row(*measure(name, scripts, Path(arguments.keep or scratch, name), arguments, options))
