"""Each command as a whole process, and each request to a server: `python -m bench commands [SITE ...]`.

"tiny" is ten pages of postgres. "20k" is a copy of what `python -m bench exchange crawl` makes, which is run
if need be; that benchmark also has the other formats. Times are wall-clock. `tse search` takes turns with a
stock Whoosh script and a tantivy-py script on the same pages; those print no snippets.
"""

import random
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from statistics import median

from bench import exchange
from bench.corpus import build_tantivy
from bench.endpoints import Visit, time_http, time_mcp
from bench.kernels import compile_kernels
from bench.processes import TSE, run
from bench.queries import pairs_in
from bench.sites import serve, site_folder
from bench.tables import print_head, print_row
from search.document import Document
from tse_spider.store import Store

SITES = ("tiny", "postgres", "django", "git", "20k")
SEARCHES = 11
RUNS = 3  # of a command that changes nothing
REQUESTS = 25  # of each kind
SAMPLED_PAGES = 1000  # that queries and URLs are drawn from


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{int(seconds < 0.01)}f}"


def median_seconds(argv: list[object], runs: int) -> float:
    return median(run(argv).seconds for _ in range(runs))


def stored_documents(data: Path) -> Iterator[Document]:
    with Store(data) as store:
        for page in store.pages:
            yield Document(page.item.url, page.item.title, page.item.sections)


def visits_to(documents: list[Document]) -> Iterator[Visit]:
    """Without end. Queries have one word and two in turn."""
    chance = random.Random(1)
    for seed in count():
        for number, pair in enumerate(pairs_in(documents, SAMPLED_PAGES, seed)):
            yield Visit(" ".join(pair[: 1 + number % 2]), chance.choice(documents).url)


class Trial:
    """Takes one site through every command. `commands` and `requests` fill with a column of each table."""

    def __init__(self, scratch: Path) -> None:
        self.commands: dict[str, str] = {}
        self.requests: dict[str, str] = {}
        self._scratch, self._data = scratch, scratch / "data"

    def time_all(self, site: str) -> None:
        seed = self._copy_20k() if site == "20k" else self._crawl(site)
        with Store(self._data) as store:
            pages = len(store.pages)
        sample = list(islice(stored_documents(self._data), 0, None, pages // SAMPLED_PAGES + 1))
        visits = visits_to(sample)
        self._time("index")
        self._time("index --reparse")
        self._time("check", runs=RUNS)
        self._time("report", runs=RUNS)
        self._time("report --html", "-", runs=RUNS)
        self._time("why", sample[-1].url, runs=RUNS)
        self._time("export --format jsonl", self._scratch / "pages.jsonl")
        self._time("export --format whoosh", self._scratch / "whoosh")
        self._time("import", self._scratch / "pages.jsonl", data=self._scratch / "imported")
        self._search(visits)
        self._serve(visits)
        self._time("ban", sample[-1].url)
        self._time("backup", self._scratch / "backup")
        self._time("forget", sample[-1].url + "$", row="Forgetting one page")
        self._time("forget", seed)
        self.commands = {"Pages": f"{pages:,}"} | self.commands

    def _time(
        self, command: str, *more: object, runs: int = 1, data: Path | None = None, row: str = ""
    ) -> None:
        argv = [TSE, *command.split(), *more, "--data", data or self._data]
        self.commands[row or f"`tse {command}`"] = milliseconds(median_seconds(argv, runs))

    def _crawl(self, site: str) -> str:
        folder, limit = ("postgres", ["--max-pages", 10]) if site == "tiny" else (site, [])
        with serve(site_folder(folder)) as url:
            self._time("crawl", url, "--delay", 0, *limit)
            self._time("crawl", row="A refresh")
        return url

    def _copy_20k(self) -> str:
        if not exchange.CRAWLED.exists():
            exchange.crawl()
        shutil.copytree(exchange.CRAWLED, self._data)
        with exchange.crawled_sites() as urls:
            self._time("crawl", row="A refresh")
        return urls[0]

    def _search(self, visits: Iterator[Visit]) -> None:
        build_tantivy(self._scratch / "tantivy", stored_documents(self._data))
        peers = Path(__file__).with_name("peers")
        commands = {
            "`tse search`": [TSE, "search", "--data", self._data],
            "A stock Whoosh script": [sys.executable, peers / "whoosh_search.py", self._scratch / "whoosh"],
            "A tantivy-py script": [sys.executable, peers / "tantivy_search.py", self._scratch / "tantivy"],
        }
        times = defaultdict(list)
        for visit in islice(visits, SEARCHES):
            for name, argv in commands.items():
                times[name].append(run([*argv, visit.query]).seconds)
        for name, seconds in times.items():
            self.commands[name] = _spread(median(seconds), max(seconds))

    def _serve(self, visits: Iterator[Visit]) -> None:
        for command, time_server in (("serve", time_http), ("mcp", time_mcp)):
            latency = time_server(self._data, visits, REQUESTS)
            self.commands[f"`tse {command}`, until its first answer"] = milliseconds(latency.first_answer)
            self.requests |= {name: _spread(*times) for name, times in latency.by_request.items()}


def _spread(middle: float, worst: float) -> str:
    return f"{milliseconds(middle)} ({milliseconds(worst)})"


def print_table(heading: str, columns: dict[str, dict[str, str]]) -> None:
    print()
    print_head(heading, *columns)
    for row in max(columns.values(), key=len):
        print_row(row, *(column.get(row, "") for column in columns.values()))


def time_without_site() -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        times = {"tse demo --no-serve": run([TSE, "demo", "--no-serve", "--data", scratch]).seconds}
    for command in ("tse --help", "scrapy --help", "tse search --help", "tse crawl --help"):
        program, *arguments = command.split()
        times[command] = median_seconds([Path(TSE).with_name(program), *arguments], RUNS)
    return {f"`{command}`": milliseconds(seconds) for command, seconds in times.items()}


def main() -> None:
    compile_kernels()
    print_table("Command", {"Milliseconds": time_without_site()})
    trials = {}
    for site in sys.argv[1:] or SITES:
        print(f"Timing {site}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            trials[site] = Trial(Path(scratch))
            trials[site].time_all(site)
    print_table("Milliseconds (and the worst)", {site: trial.commands for site, trial in trials.items()})
    print_table("Milliseconds (and the worst)", {site: trial.requests for site, trial in trials.items()})
