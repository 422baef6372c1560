"""Rebuild the index from the stored pages. Searches use the old one until the new one is complete."""

import re
import time
from pathlib import Path

from search.common.arguments import Parser
from search.common.terminal import say
from search.common.wording import counted
from search.errors import UsageError
from search.moderation.curation import remember_readers
from tse_spider.cli.crawl import add_settings, given_settings
from tse_spider.collection import open_collection
from tse_spider.crawl.site_specs import run_settings

_NO_MODEL = "none"


def main(argv: list[str]) -> int:
    parser = Parser("index", __doc__)
    parser.add_data()
    parser.add_argument(
        "--reparse", action="store_true", help="first extract each page again from its stored bytes"
    )
    about_model = "also embed the pages with this ONNX sentence model, from now on; none ends that"
    parser.add_argument("--model", metavar="NAME_OR_FOLDER", help=about_model)
    add_settings(parser)
    arguments = parser.parse_args(argv)
    if arguments.set and not arguments.reparse:
        raise UsageError("-s applies only with --reparse")
    from tse_spider.crawl.embedding import embed_pages
    from tse_spider.indexing.embedder import choose_model

    began, collection, failures = time.monotonic(), open_collection(arguments.data), 0
    with collection.write() as writer:
        remember_readers(arguments.data, arguments.config)
        if arguments.model is not None:
            writer.on_stores(choose_model, _model_source(arguments.model))
        if arguments.reparse:
            from tse_spider.runner.reparse import reparse

            counts = writer.on_stores(
                reparse, run_settings(arguments.config, []) | given_settings(arguments), collection.is_sharded
            )
            done, failures = map(sum, zip(*counts, strict=True))
            failed = f"; {failures:,} failed, and stay as they were" if failures else ""
            say(f"Reparsed {counted(done, 'page')}{failed}.")
        pages = writer.update_index(fresh=True)
        say(f"Indexed {counted(pages, 'page')} in {time.monotonic() - began:.1f} s.")
        began = time.monotonic()
        if (embedded := sum(writer.on_stores(embed_pages))) or arguments.model not in (None, _NO_MODEL):
            say(f"Embedded {counted(embedded, 'page')} in {time.monotonic() - began:.1f} s.")
    return 1 if failures else 0


def _model_source(typed: str) -> str:
    if typed == _NO_MODEL:
        return ""
    if (folder := Path(typed).expanduser()).is_dir() and typed:
        return str(folder.resolve())
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", typed):
        raise UsageError(
            f"--model takes a folder, or a name such as Xenova/all-MiniLM-L6-v2; {typed!r} is neither"
        )
    return typed
