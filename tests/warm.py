"""Imported once by the process that commands are forked from: loads the modules and kernels of a crawl."""

import tempfile
from importlib import import_module
from pathlib import Path

from search.document import Document, LinkSignals, Section
from search.index.writer import IndexWriter
from tse_spider.extract import extract

for module in ("crawl.launch", "extensions", "middlewares", "network", "pipelines", "scheduler"):
    import_module(f"tse_spider.{module}")
import_module("scrapy.extensions.feedexport")

extract("http://localhost/", b"<p>warm", "text/html")
with tempfile.TemporaryDirectory() as folder, IndexWriter(Path(folder)) as writer:
    for url in ("http://localhost/a", "http://localhost/b"):
        writer.add(Document(url, "warm", [Section(text="warm")]))
        writer.commit()
    writer.relink(lambda _: LinkSignals(anchors={"warm": 1}))
