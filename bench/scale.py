"""How costs grow with a generated site: `python -m bench scale SIZE [STEP ...]`; SIZE is like 10k or 1M.

    import, crawl       import it as an archive; crawl it from loopback. Each starts from nothing.
    recrawl, reimport   rewrite one page in a hundred, and crawl it all again or import only those

A step needs the files of earlier ones, which stay in the cache. Private memory leaves out the mapped index
files, which the system can drop at any time; resident memory counts them.
"""

import argparse
import json
import shutil
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from bench.corpus import ORIGIN
from bench.kernels import compile_kernels
from bench.processes import Feed, run
from bench.sites import CACHE
from bench.synthetic import Site, page_count, serve
from tse_spider.protocols.urls import origin
from tse_spider.store import Store


def folder(size: int) -> Path:
    return CACHE / "scale" / f"tse-{size}"


def emptied(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True)
    return path


def next_revision(data: Path, size: int) -> Site:
    note = data.with_suffix(".revision")
    site = Site(size, int(note.read_text()) + 1 if note.exists() else 1)
    note.write_text(str(site.revision))
    return site


def megabytes(paths: Iterable[Path]) -> float:
    return sum(path.stat().st_size for path in paths) / 1e6


def measure(step: str, data: Path, arguments: list[str], feed: Feed | None = None) -> None:
    """Run one `tse` command and print its costs."""
    report = data.with_suffix(".phases")
    command = [sys.executable, "-m", "bench", "phases", report, *arguments, "--data", data]
    cost = run(command, feed=feed, shown=True)
    with Store(data) as store:
        pages = len(store.pages)
    seconds = cost.cpu_seconds
    spent, first = json.loads(report.read_text()), data.with_suffix(".first")
    phases = ", ".join(f"{phase} {each:.2f}" for phase, each in spent.items()) + " s"
    if step.startswith("re"):
        phases += f"; {sum(spent.values()) / float(first.read_text()):.1%} of these phases in the first run"
    else:
        first.write_text(str(sum(spent.values())))
    print(
        f"{step}, {pages:,} pages: {seconds:.1f} CPU s, {seconds / pages * 1e6:.0f} µs a page ({phases}); "
        f"peak {cost.private:.0f} MB private, {cost.resident:.0f} MB resident; "
        f"store {megabytes(data.glob('store.*')):.0f} MB, index {megabytes(data.glob('index/*')):.0f} MB "
        f"in {len(list(data.glob('index/*.pages')))} segments",
        flush=True,
    )


def new_data(size: int) -> Path:
    data = emptied(folder(size))
    data.with_suffix(".revision").unlink(missing_ok=True)
    return data


def origin_in(data: Path) -> str:
    with Store(data) as store:
        return origin(store.urls.url_of(1))


def import_(size: int) -> None:
    measure("import", new_data(size), ["import", "-"], partial(Site(size).write_warc, range(size), ORIGIN))


def crawl(size: int) -> None:
    with serve(Site(size)) as url:
        measure("crawl", new_data(size), ["crawl", url, "--delay", "0"])


def recrawl(size: int) -> None:
    data = folder(size)
    with serve(next_revision(data, size), urlsplit(origin_in(data)).port):
        measure("recrawl", data, ["crawl"])


def reimport(size: int) -> None:
    data = folder(size)
    site = next_revision(data, size)
    measure("reimport", data, ["import", "-"], partial(site.write_warc, site.rewritten(), origin_in(data)))


STEPS = {step.__name__.rstrip("_"): step for step in (import_, crawl, recrawl, reimport)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("size", type=page_count)
    parser.add_argument("steps", nargs="*", metavar="step", help="default: all")
    arguments = parser.parse_args()
    if not set(arguments.steps) <= set(STEPS):
        parser.error(f"the steps are {', '.join(STEPS)}")
    compile_kernels()
    for step in arguments.steps or STEPS:
        STEPS[step](arguments.size)
