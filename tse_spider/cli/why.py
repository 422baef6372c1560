"""Tell what became of a URL, which pages link to it, and which option would change that."""

import json
from dataclasses import asdict

from search.common.arguments import Parser
from search.common.terminal import printable
from search.errors import UsageError
from tse_spider.collection import open_collection
from tse_spider.collection.paths import LocalPath, local_path
from tse_spider.protocols.urls import canonical
from tse_spider.report.why import explain_url, explanation_lines


def main(argv: list[str]) -> int:
    parser = Parser("why", __doc__)
    parser.add_argument("url", metavar="URL", help="or the path of a file")
    parser.add_data()
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    arguments = parser.parse_args(argv)
    path = local_path(arguments.data, text := arguments.url.strip())
    spellings = _spellings_of_path(path) if path else _spellings(text)
    with open_collection(arguments.data).read() as store, store.transaction():
        explanation = explain_url(store, spellings)
    print(
        json.dumps(asdict(explanation))
        if arguments.json
        else "\n".join(map(printable, explanation_lines(explanation)))
    )
    return 0


def _spellings_of_path(path: LocalPath) -> list[str]:
    return [path.url] if path.is_seed else [*(url.removesuffix("$") for url in path.published), path.url]


def _spellings(text: str) -> list[str]:
    typed = [text] if "://" in text or text.startswith("/") else [f"https://{text}", f"http://{text}"]
    spellings = [url for url in map(canonical, typed) if url]
    if not spellings:
        raise UsageError(f"{text!r} is not a URL such as https://example.org/docs/")
    return spellings
