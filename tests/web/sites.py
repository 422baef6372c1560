"""Tiny indexes for the web tests, and ways to run the real commands on them."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from search.document import Document, Section
from search.index.writer import IndexWriter

TSE = str(Path(sys.executable).with_name("tse"))
MARKUP = '<img src=x onerror="window.broken=1"></script><script>window.broken=1</script>]]>&amp;'


def page(url, title, text="", **more):
    url = url if ":" in url else f"https://example.com/{url}"
    return Document(url, title, more.pop("sections", [Section(text=text)]), **more)


YESTERDAY = (datetime.now(UTC) - timedelta(1)).date().isoformat()
DATED_PAGES = [
    page("undated", "Apple", "apple"),
    page("old", "Old apple", "apple tart", published="2020-05-06"),
    page("new", "News", "one apple among other words", published=YESTERDAY),
]


def numbered_pages(count, word="apple"):
    return [page(f"{word}/{n}", f"Note {n}", f"{word} filler{n} other{n} more{n}") for n in range(count)]


def add_pages(data, pages):
    with IndexWriter(data / "index") as writer:
        for document in pages:
            writer.add(document)
        writer.commit(checkpoint="")


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


@contextmanager
def serving_command(*arguments, **popen):
    """Yields the process, and the URL that it announces."""
    with subprocess.Popen([TSE, *map(str, arguments)], stderr=subprocess.PIPE, text=True, **popen) as process:
        try:
            yield (
                process,
                next(
                    found[1]
                    for line in process.stderr
                    if (found := re.search(r"^Serving .* (http\S+)", line))
                ),
            )
        finally:
            process.terminate()


def visit(tab, client, path="/"):
    """Open a path of the server in a browser tab, and return the search box."""
    tab.goto(str(client.base_url.join(path)))
    return tab.get_by_role("searchbox")


def pass_seconds(tab, seconds):
    """Fire the page's timers of up to that length. See held_timers.js."""
    tab.evaluate(f"fireTimers({seconds * 1000})")
