"""The report for a terminal. No URL is wrapped or cut, so that each can be copied."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from search.common.terminal import printable
from tse_spider.report.model import Report
from tse_spider.report.tables import Cell, ReportTable, advice, figures, tables, verdict

WIDEST_COLUMN = 60  # a longer cell shifts only its own row


def report_text(report: Report, limit: int) -> str:
    lines = [f"Status: {report.status}. {verdict(report)}", *advice(report), "", *_aligned(figures(report))]
    for table in tables(report, limit):
        lines += ["", *_table(table)]
    return "\n".join(map(printable, lines))


def _table(table: ReportTable) -> Iterator[str]:
    yield table.heading
    yield from _aligned([table.columns, *table.rows])
    if table.left_out:
        yield f"  and {table.left_out:,} more (see --limit)"


def _aligned(rows: Sequence[Sequence[Cell]]) -> Iterator[str]:
    numeric = [isinstance(cell, int) for cell in rows[-1]] if rows else []
    lines = [line for row in rows for line in zip_longest(*map(_lines, row), fillvalue="")]
    widths = [min(max(map(len, column)), WIDEST_COLUMN) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(line, widths, numeric, strict=True)
        yield "".join(f"  {text:{'>' if right else '<'}{width}}" for text, width, right in cells).rstrip()


def _lines(cell: Cell) -> list[str]:
    return [f"{cell:,}"] if isinstance(cell, int) else cell.split("\n")
