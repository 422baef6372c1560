"""Embeds the pages of a new segment with the static model."""

from pathlib import Path

from search.analysis.tokens import utf8
from search.embedding.static_model import LANGUAGES, static_model
from search.index.fields import Page
from search.index.vectors import PageContent, Vectors

_BATCH_BYTES = 1 << 19


class VectorsWriter:
    def __init__(self) -> None:
        self._batch: list[PageContent] = []
        self._is_known: list[bool] = []  # for each page of the batch: whether the model knows its language
        self._batch_bytes = 0
        self._parts: list[Vectors] = []

    def add(self, page: Page) -> None:
        self._batch.append(PageContent(utf8(page.document.url), utf8(page.document.title), page.stored.body))
        self._is_known.append(page.document.language in LANGUAGES)
        self._batch_bytes += sum(map(len, self._batch[-1]))
        if self._batch_bytes >= _BATCH_BYTES:
            self._end_batch()

    def finish(self, path: Path) -> None:
        self._end_batch()
        Vectors.join(self._parts).write(path)
        self._parts = []

    def _end_batch(self) -> None:
        if self._batch:
            self._parts.append(Vectors.embed(static_model(), self._batch, self._is_known))
        self._batch, self._is_known, self._batch_bytes = [], [], 0
