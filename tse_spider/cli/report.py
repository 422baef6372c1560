"""Show what was crawled, what was skipped and why, and what people searched for."""

import json
from dataclasses import asdict
from pathlib import Path

from search.common.arguments import Parser
from search.common.terminal import say
from search.errors import TseError
from tse_spider.report.collect import collect_report
from tse_spider.report.model import Report
from tse_spider.report.text import report_text

TEXT_ROWS = 10
HTML_ROWS = 100
JSON_ROWS = 1000
MAX_ROWS = 10_000_000


def main(argv: list[str]) -> int:
    parser = Parser("report", __doc__)
    parser.add_data()
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON object")
    form.add_argument("--html", type=Path, metavar="FILE", help="write one page with charts; - is stdout")
    parser.add_argument(
        "--limit",
        type=int,
        metavar="N",
        help=f"rows in each list (default: {TEXT_ROWS}; {HTML_ROWS} in HTML; {JSON_ROWS} in JSON)",
    )
    arguments = parser.parse_args(argv)
    if arguments.limit is not None and not 1 <= arguments.limit <= MAX_ROWS:
        parser.error(f"--limit must be from 1 to {MAX_ROWS:,}")
    limit = arguments.limit or (JSON_ROWS if arguments.json else HTML_ROWS if arguments.html else TEXT_ROWS)
    report = collect_report(arguments.data, limit)
    if arguments.html:
        _write_page(arguments.html, report, limit)
    else:
        print(json.dumps(asdict(report)) if arguments.json else report_text(report, limit))
    return 0


def _write_page(path: Path, report: Report, limit: int) -> None:
    from tse_spider.report.page import SIGNATURE, report_page

    page = report_page(report, limit)
    if path == Path("-"):
        print(page)
        return
    if path.is_file():
        with path.open(errors="replace") as old:
            if old.read(len(SIGNATURE)) not in ("", SIGNATURE):
                raise TseError(f"{path} exists and is not a report; choose another name")
    path.write_text(page, "utf-8")
    say(f"Wrote {path}")
