"""Add the pages of WARC files, CS50 page directories and JSON Lines files (url, title, text)."""

import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from search.common.arguments import Parser
from search.common.terminal import say
from search.common.wording import counted
from search.moderation.curation import Curation, remember_readers
from tse_spider.crawl.embedding import try_embedding
from tse_spider.crawl.progress import PageCount
from tse_spider.exchange.importer import ImportCounts, Importer
from tse_spider.exchange.records import BadRecord, Record
from tse_spider.exchange.sources import records_in
from tse_spider.indexing.indexer import Indexer
from tse_spider.profiles import update_profiles
from tse_spider.store import Store
from tse_spider.store.curation import apply_curation
from tse_spider.store.garbage import collect_garbage

_SECONDS_TO_BE_SEARCHABLE = 10


def main(argv: list[str]) -> int:
    parser = Parser("import", __doc__)
    parser.add_argument(
        "paths", type=Path, nargs="+", metavar="PATH", help="may be gzipped; - is standard input"
    )
    parser.add_data()
    arguments = parser.parse_intermixed_args(argv)
    sources = [records_in(path) for path in arguments.paths]  # a wrong path stops all before anything changes

    remember_readers(arguments.data, arguments.config)
    counts = _import(chain.from_iterable(sources), arguments.data)
    say(_summary(counts))
    return 1 if counts.bad else 0


def _import(records: Iterator[Record], data: Path) -> ImportCounts:
    def report_bad_record(record: BadRecord) -> None:
        progress.clear()
        say(f"tse: {record.place}: {record.cause}")

    with Store(data, create=True) as store, Indexer(store) as indexer, PageCount("Read") as progress:
        importer, indexed_at = Importer(store, report_bad_record), time.monotonic()
        while importer.add_batch(records):
            progress.update(importer.counts.changes.total())
            if time.monotonic() - indexed_at > _SECONDS_TO_BE_SEARCHABLE:
                indexer.catch_up()
                indexed_at = time.monotonic()
        with store.transaction():
            apply_curation(store, Curation.load(data))
            update_profiles(store, may_wait=True)
        indexer.finish_refresh()
        with store.transaction():
            collect_garbage(store)
        progress.clear()
        try_embedding(store)
    return importer.counts


def _summary(counts: ImportCounts) -> str:
    sentences = [f"Read {counted(counts.changes.total(), 'page')}"]
    if counts.changes:
        sentences[0] += ": " + ", ".join(
            f"{count:,} {change}" for change, count in sorted(counts.changes.items())
        )
    if counts.redirects:
        sentences.append(f"Noted {counted(counts.redirects, 'redirect')}")
    if counts.skipped:
        sentences.append(
            "Skipped " + ", ".join(f"{count:,} {why}" for why, count in counts.skipped.most_common())
        )
    if counts.bad:
        sentences.append(f"Left out {counted(counts.bad, 'bad record')}")
    return ". ".join(sentences) + "."
