"""Keeps the vectors of the collection's sentence model in step with its index."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property

from search.common.data_dir import INDEX_FOLDER
from search.common.terminal import say
from search.embedding.sentence_model import SentenceModel, download
from search.errors import TseError
from search.index.writing.model_vectors_writer import ModelVectorsWriter
from tse_spider.store import Store

_MODEL = "sentence model"  # in the store's metadata: its source, or nothing


def choose_model(store: Store, source: str) -> None:
    """Remember a model, after checking that it works. An empty source stands for none."""
    if source:
        try:
            SentenceModel(source)
        except TseError:
            download(source)
            SentenceModel(source)
    else:
        ModelVectorsWriter(store.data / INDEX_FOLDER).keep_only(None)
    with store.transaction():
        store.set_metadata(_MODEL, source)


class Embedder:
    """Embeds the pages that the index has committed. The caller holds the store's lock."""

    def __init__(self, store: Store) -> None:
        self.source, self._index = store.metadata(_MODEL), store.data / INDEX_FOLDER
        self.pages_left = 0
        self.may_be_behind = True  # set at each commit of the index
        self._thread: threading.Thread | None = None
        self._stopping = threading.Event()

    @cached_property
    def _model(self) -> SentenceModel:
        return SentenceModel(self.source)

    @cached_property
    def _writer(self) -> ModelVectorsWriter:
        writer = ModelVectorsWriter(self._index)
        writer.keep_only(self._model.name)
        return writer

    def embed_missing(self, threads: int | None = None) -> Iterator[int]:
        """Yield how many pages are done, as it goes. By default it uses every core."""
        if not self.source:
            return
        with closing(self._writer.embed_missing(self._model, threads or os.cpu_count() or 1)) as steps:
            for done, missing in steps:
                self.pages_left = missing - done
                yield done
        self._writer.prune()

    @property
    def is_busy(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    def start(self, threads: int | None = None) -> None:
        """Embed in the background, unless that is going on already or no page can be missing."""
        if self.source and self.may_be_behind and not self.is_busy:
            self.may_be_behind = False
            self._stopping.clear()
            self._thread = threading.Thread(target=self._run, args=(threads,), daemon=True)
            self._thread.start()

    def stop(self) -> None:
        """Save what is done, and leave the rest for later."""
        self._stopping.set()
        if self._thread:
            self._thread.join()
        self.may_be_behind = True

    def erase_deleted(self) -> None:
        """Remove the vectors of all pages that the index no longer has."""
        self.stop()
        vars(self).pop("_writer", None)
        ModelVectorsWriter(self._index).prune(most_unused=0)

    def _run(self, threads: int | None) -> None:
        try:
            for _ in self.embed_missing(threads):
                if self._stopping.is_set():
                    break
        except (TseError, OSError) as error:  # the crawl matters more, and its pages are found anyway
            self.source, self.pages_left = "", 0
            say(f"tse: new pages are not embedded, because {error}")
