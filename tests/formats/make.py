"""`python -m tests.formats.make NAME` keeps a data directory as this release writes it.

Run it once for each new format version, and never change what it made.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from search.moderation.usage import UsageCounts, refresh_boosts, save_counts
from tests.loopback import Site, page, redirect

ROUTES = {
    "/": page("Orchard", "/apples", "/copy", "/moved", "/gone", "/de", "/banned", "/adult"),
    "/apples": '<title>Apples</title><h2 id="pie">Baking</h2><p>Set max_pool_size for an apple pie. 東京',
    "/moved": redirect("/apples"),
    "/de": '<html lang="de"><title>Häuser</title><p>Die alten Häuser',
    "/banned": page("Secret apples"),
    "/adult": page("Racy apples", head='<meta name="rating" content="adult">'),
}
ROUTES["/copy"] = ROUTES["/apples"]


def make(data):
    def tse(*arguments):
        subprocess.run([Path(sys.executable).with_name("tse"), *arguments, "--data", data], check=True)

    site = Site(ROUTES)
    tse("crawl", site.url, "--delay", "0")
    site.close()
    tse("ban", site / "banned")
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        print('{"url": "http://import.test/", "title": "Imported", "text": "A pear."}', file=file, flush=True)
        tse("import", file.name)
    counts = UsageCounts()
    counts.count_search("apple", 1)
    counts.votes[site / "apples"] += 1
    save_counts(data, counts)
    refresh_boosts(data)
    for path in data.rglob("*"):
        if path.name.lower().endswith("lock"):
            path.unlink()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make(Path(scratch, "data"))
        shutil.copytree(Path(scratch, "data"), Path(__file__).with_name(sys.argv[1]))
