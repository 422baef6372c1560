"""`tse run` on four real applications: `python -m bench service [--minutes N]`. Run it inside `unshare -n`.

Queries arrive all the time, and pages are edited. DokuWiki goes down for a while, the crawl process is
killed twice, and `tse.toml` is edited. Django is private. Exits 1 if any check fails. It changes the
applications' pages, so give it an APPS_HOME of its own.
"""

import argparse
import html
import os
import random
import re
import runpy
import signal
import sqlite3
import string
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from statistics import median

import httpx
import psutil

from bench.applications import APPLICATIONS, HOME, PASSWORD, running
from bench.judgments import TEST_DATA
from bench.tables import print_head, print_row

APPS = TEST_DATA / "apps"
QUERIES_A_SECOND = 5
SETTLE_SECONDS = 180  # for the last edits to show
MOST_GROWTH = 1.1  # of a process's memory
WIKI = APPLICATIONS["dokuwiki"].origin + "/"
SITES = f"""
delay = 0.1
refresh = "1m"

[serve]
port = 0
title = "Acme"

[[site]]
url = "{WIKI}"
ignore-robots = true  # it marks a page noindex for five days after an edit

[[site]]
url = "{APPLICATIONS["wordpress"].origin}/"
refresh = "1h"  # so edits must come through its sitemap and its feed

[[site]]
url = "{APPLICATIONS["mkdocs"].origin}/latest/"

[[site]]
url = "{APPLICATIONS["django"].origin}/kb/home/"
scope = "host"
readers = ["hr"]
login = "{APPLICATIONS["django"].origin}/admin/login/"
login-field = {{ username = "admin", password = "${{KB_PASSWORD}}" }}
"""


def edit_dokuwiki(page: dict, word: str) -> None:
    with (HOME / f"run/dokuwiki/www/data/pages/{page['area']}/{page['slug']}.txt").open("a") as file:
        file.write(f"\n\nAsk about {word}.\n")


def edit_wordpress(page: dict, word: str) -> None:
    update = f"""UPDATE wp_posts SET post_content = concat('<p>Ask about {word}.</p>', post_content),
        post_modified = utc_timestamp(), post_modified_gmt = utc_timestamp(), post_date = utc_timestamp(),
        post_date_gmt = utc_timestamp() WHERE post_name = '{page["slug"]}'"""
    socket = HOME / "run/wordpress/db.sock"
    subprocess.run(["mariadb", "--no-defaults", "-S", socket, "-uroot", "wp", "-e", update], check=True)


def edit_mkdocs(page: dict, word: str) -> None:
    file = HOME / f"run/mkdocs/www/2.0/{page['slug']}/index.html"
    file.write_text(file.read_text().replace("</h1>", f"</h1><p>Ask about {word}.</p>", 1))


def edit_django(page: dict, word: str) -> None:
    with closing(sqlite3.connect(HOME / "run/django/db.sqlite3")) as database, database:
        update = "UPDATE django_flatpage SET content = ? || content WHERE url = ?"
        database.execute(update, (f"<p>Ask about {word}.</p>", f"/{page['slug']}/"))


EDITORS: dict[str, Callable[[dict, str], None]] = {
    "dokuwiki": edit_dokuwiki,
    "wordpress": edit_wordpress,
    "mkdocs": edit_mkdocs,
    "django": edit_django,
}


class Trial:
    def __init__(self, folder: Path, service: psutil.Popen, url: str, token: str) -> None:
        self.folder, self.service = folder, service
        self.stranger = httpx.Client(base_url=url, timeout=30)
        self.owner = httpx.Client(base_url=url, timeout=30, headers={"Authorization": f"Bearer {token}"})
        self.pages = runpy.run_path(str(APPS / "content.py"))["P"]
        self.chance = random.Random()
        self.replies = Counter[str]()
        self.unseen: dict[str, tuple[str, float]] = {}  # by word
        self.delays: dict[str, list[float]] = {name: [] for name in EDITORS}
        self.memory: list[tuple[float, float]] = []  # of the server and of the crawler
        self.outage_seen: set[str] = set()
        self.leaks = 0

    def load(self, stop: threading.Event) -> None:
        while not stop.wait(1 / QUERIES_A_SECOND):
            path, words = (
                self.chance.choice(("", "api/search", "api/suggest")),
                self.chance.choice(self.pages),
            )
            try:
                reply = self.stranger.get(path, params={"q": words["title"]})
                self.replies[str(reply.status_code)] += 1
                self.leaks += APPLICATIONS["django"].origin in reply.text
            except httpx.HTTPError as error:
                self.replies[repr(error)] += 1

    def edit(self, name: str) -> None:
        word = "".join(self.chance.choices(string.ascii_lowercase, k=12))
        EDITORS[name](self.chance.choice(self.pages), word)
        self.unseen[word] = name, time.monotonic()

    def crawler(self) -> psutil.Process:
        return psutil.Process(int((self.folder / "data/lock").read_text()))

    def observe(self) -> None:
        for word, (name, when) in list(self.unseen.items()):
            query = {"q": word, "match": "all", "count": "off"}
            if self.owner.get("api/search", params=query).raise_for_status().json()["total"]:
                self.delays[name].append(time.monotonic() - when)
                self.leaks += (
                    name == "django" and self.stranger.get("api/search", params=query).json()["total"]
                )
                del self.unseen[word]
        self.leaks += APPLICATIONS["django"].origin in self.stranger.get("metrics").text
        if f'tse_site_up{{site="{WIKI}"}} 0' in self.owner.get("metrics").raise_for_status().text:
            self.outage_seen.add("/metrics")
        if "1 site cannot be refreshed" in html.unescape(self.owner.get("status").raise_for_status().text):
            self.outage_seen.add("/status")
        with suppress(psutil.Error, ValueError):
            self.memory.append(tuple(each.memory_info().rss / 1e6 for each in (self.service, self.crawler())))

    def sweeps(self) -> list[float]:
        text = self.owner.get("metrics").text
        return [float(count) for count in re.findall(r"^tse_site_sweeps_total.* (\S+)$", text, re.MULTILINE)]


@contextmanager
def started(folder: Path) -> Iterator[Trial]:
    (folder / "tse.toml").write_text(SITES)
    command, log = [Path(sys.executable).with_name("tse"), "run"], folder / "run.log"
    environment = os.environ | {"KB_PASSWORD": PASSWORD}
    with (
        log.open("w") as output,
        psutil.Popen(command, cwd=folder, stderr=output, env=environment) as service,
    ):
        try:
            while not (link := re.search(r"at (\S+)status\?token=(\S+)\n", log.read_text())):
                if service.poll() is not None:
                    raise SystemExit(log.read_text())
                time.sleep(0.1)
            yield Trial(folder, service, *link.groups())
        finally:
            service.terminate()
            service.wait()
            print(log.read_text(), file=sys.stderr)


def disturb(trial: Trial, seconds: float, wiki: ExitStack) -> None:
    """The outage lasts long enough for the wiki to fall due."""
    config, outage = trial.folder / "tse.toml", max(0.15 * seconds, 90)
    events = [
        (0.05 * seconds, lambda: trial.crawler().send_signal(signal.SIGKILL)),
        (0.2 * seconds, wiki.close),
        (0.2 * seconds + outage, lambda: wiki.enter_context(running("dokuwiki", APPS))),
        (0.1 * seconds, lambda: config.write_text(SITES + "dleay = 1\n")),
        (0.12 * seconds, lambda: config.write_text(SITES + '[search]\nsynonyms = [["pto", "leave"]]\n')),
        (0.25 * seconds, lambda: trial.crawler().send_signal(signal.SIGKILL)),
        *((at, lambda at=at: trial.edit(list(EDITORS)[at // 10 % 4])) for at in range(0, int(seconds), 10)),
    ]
    began = time.monotonic()
    for at, event in sorted(events, key=lambda each: each[0]):
        while time.monotonic() < began + at:
            trial.observe()
            time.sleep(2)
        event()
    while trial.unseen and time.monotonic() < began + seconds + SETTLE_SECONDS:
        trial.observe()
        time.sleep(2)


def report(trial: Trial, is_up_again: bool, orphans: int) -> bool:
    """Memory is compared between the third and the last fifth of the time, when no process is new."""
    fifth = len(trial.memory) // 5
    early, late = (
        [median(each) for each in zip(*part, strict=True)]
        for part in (trial.memory[2 * fifth : 3 * fifth], trial.memory[-fifth:])
    )
    seen, status = sum(map(len, trial.delays.values())), trial.service.returncode
    checks = [
        ("Edits found", f"{seen} of {seen + len(trial.unseen)}", not trial.unseen),
        *(
            (
                f"Seconds until found, {name}",
                f"median {median(delays):.0f}, most {max(delays):.0f}" if delays else "",
                bool(delays),
            )
            for name, delays in trial.delays.items()
        ),
        ("Replies", str(dict(trial.replies)), set(trial.replies) == {"200"}),
        ("Private pages shown to a stranger", str(trial.leaks), not trial.leaks),
        ("The outage showed in", ", ".join(sorted(trial.outage_seen)), len(trial.outage_seen) == 2),
        ("Every site is up at the end", str(is_up_again), is_up_again),
        *(
            (f"Memory of the {name}", f"{before:.0f} MB, then {after:.0f} MB", after <= MOST_GROWTH * before)
            for name, before, after in zip(("server", "crawler"), early, late, strict=True)
        ),
        ("After SIGTERM", f"status {status}, {orphans} processes left", status == 0 and not orphans),
    ]
    print_head("Check", "Measured", "Passed")
    for name, measured, passed in checks:
        print_row(name, measured, "yes" if passed else "NO")
    return all(passed for _, _, passed in checks)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--minutes", type=float, default=20)
    seconds = 60 * parser.parse_args().minutes
    with ExitStack() as stack:
        folder, wiki = (
            Path(stack.enter_context(tempfile.TemporaryDirectory())),
            stack.enter_context(ExitStack()),
        )
        for name in EDITORS:
            (wiki if name == "dokuwiki" else stack).enter_context(running(name, APPS))
        with started(folder) as trial:
            deadline = time.monotonic() + SETTLE_SECONDS
            while not all(trial.sweeps()) and time.monotonic() < deadline:
                time.sleep(1)
            threading.Thread(target=trial.load, args=(stop := threading.Event(),), daemon=True).start()
            disturb(trial, seconds, wiki)
            stop.set()
            time.sleep(1)
            is_up_again = not re.search(
                r"^tse_site_up.* 0\.0$", trial.owner.get("metrics").text, re.MULTILINE
            )
            children = trial.service.children(recursive=True)
        _, left = psutil.wait_procs(children, timeout=5)
    sys.exit(
        0 if report(trial, is_up_again, sum(each.status() != psutil.STATUS_ZOMBIE for each in left)) else 1
    )
