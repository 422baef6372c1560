"""Imported once by the process that commands are forked from: loads the modules and kernels of a crawl."""

import tempfile
from importlib import import_module
from pathlib import Path

from tse_spider.extract import Link, extract
from tse_spider.indexing.indexer import Indexer
from tse_spider.items import PageItem
from tse_spider.store import Store
from tse_spider.store.pages import RawResponse

for module in ("runner", "extensions", "middlewares", "fetcher.download", "pipelines", "scheduler"):
    import_module(f"tse_spider.{module}")
for module in ("crawl", "check", "export", "forget", "import_", "index", "report", "why"):
    import_module(f"tse_spider.cli.{module}")
import_module("search.searcher")
import_module("scrapy.extensions.feedexport")

extract("http://localhost/", b"<p>warm", "text/html")
with (
    tempfile.TemporaryDirectory() as folder,
    Store(Path(folder), create=True) as store,
    Indexer(store) as indexer,
):
    for name, other in ("ab", "ba"):
        links = [Link(f"http://localhost/{other}", "warm")]
        store.pages.save(PageItem(f"http://localhost/{name}", "warm", links=links), RawResponse(b""))
        indexer.catch_up()
    indexer.finish()
