"""Main text, dates and speed beside trafilatura and resiliparse: `python -m bench main_text [--fit]`.

The archive holds pages and a `truth.jsonl` with each one's `file`, `url`, `date`, and the snippets that
are `wanted` and `unwanted` in its main text, as in trafilatura's evaluation set. A hash of the URL holds one
page in five out of fitting and tuning. `--fit` writes the classifier's weights from the other pages.
"""

import argparse
import hashlib
import json
import tarfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.judgments import TEST_DATA
from search.document import text_of
from tse_spider.extract import Content, extract
from tse_spider.protocols.decoding import decoded


@dataclass
class Page:
    url: str
    body: bytes
    content_type: str
    date: str | None
    wanted: list[str]
    unwanted: list[str]

    @property
    def is_held_out(self) -> bool:
        return hashlib.sha256(self.url.encode()).digest()[0] % 5 == 0

    def extract(self) -> Content:
        return extract(self.url, self.body, self.content_type)


def squeezed(text: str) -> str:
    return " ".join(text.split())


def read_pages(path: Path) -> list[Page]:
    with tarfile.open(path) as archive:
        files = {Path(each.name).name: archive.extractfile(each).read() for each in archive if each.isfile()}
    pages = []
    for label in map(json.loads, files["truth.jsonl"].splitlines()):
        body = files[label["file"]]
        charset = "; charset=utf-8" if body.decode(errors="ignore").encode() == body else ""
        wanted, unwanted = (list(map(squeezed, label[kind])) for kind in ("wanted", "unwanted"))
        pages.append(Page(label["url"], body, f"text/html{charset}", label["date"], wanted, unwanted))
    return pages


Extractor = Callable[[Page], tuple[str, str | None]]  # the main text, and the date of publication


def extractors() -> dict[str, Extractor]:
    import trafilatura
    from resiliparse.extract.html2text import extract_plain_text

    def tse(page: Page) -> tuple[str, str | None]:
        content = page.extract()
        return text_of(content.sections), content.published

    def with_metadata(page: Page) -> tuple[str, str | None]:
        found = trafilatura.bare_extraction(page.body, include_comments=False, with_metadata=True)
        return (found.text or "", found.date) if found else ("", None)

    def resiliparse(page: Page) -> tuple[str, None]:
        return extract_plain_text(decoded(page.body, page.content_type), main_content=True), None

    return {
        "TSE (also links and dates)": tse,
        "trafilatura": lambda page: (trafilatura.extract(page.body, include_comments=False) or "", None),
        "trafilatura with dates": with_metadata,
        "resiliparse": resiliparse,
    }


def report(name: str, pages: list[Page], results: list[tuple[str, str | None, float]]) -> None:
    texts = [squeezed(text) for text, _, _ in results]
    wanted = [snippet in text for page, text in zip(pages, texts, strict=True) for snippet in page.wanted]
    unwanted = [snippet in text for page, text in zip(pages, texts, strict=True) for snippet in page.unwanted]
    dates = [(page.date, date) for page, (_, date, _) in zip(pages, results, strict=True) if page.date]
    right = sum(date is not None and date.startswith(label) for label, date in dates) / len(dates)
    wrong = sum(date is not None and not date.startswith(label) for label, date in dates) / len(dates)
    milliseconds = 1000 * sum(seconds for _, _, seconds in results) / len(pages)
    shares = (sum(wanted) / len(wanted), sum(unwanted) / len(unwanted), right, wrong)
    print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} | {milliseconds:.1f} |")


def compare(pages: list[Page]) -> None:
    """Each extractor reads each page once, so that no cache holds it. Times are CPU time."""
    results: dict[str, list[tuple[str, str | None, float]]] = {}
    for name, extractor in extractors().items():
        extractor(pages[0])  # loads modules and models
        for page in pages:
            start = time.process_time()
            results.setdefault(name, []).append((*extractor(page), time.process_time() - start))
    for title, is_held_out in (("Held out", True), ("Fitted on", False)):
        part = [number for number, page in enumerate(pages) if page.is_held_out == is_held_out]
        print(f"\n| {title}: {len(part)} pages | Wanted | Unwanted | Date right | Date wrong | ms a page |")
        print("|---" * 6 + "|")
        for name, outcomes in results.items():
            report(name, [pages[number] for number in part], [outcomes[number] for number in part])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    pages = read_pages(TEST_DATA / "data/web-pages.tar.xz")
    if arguments.fit:
        from bench.main_text_fit import fit

        fit([page for page in pages if not page.is_held_out])
    else:
        compare(pages)
