"""The report as one HTML page that loads nothing and runs nothing."""

from datetime import datetime

from search.common.templates import templates_in
from tse_spider.report.model import Report
from tse_spider.report.tables import advice, figures, tables, verdict

SIGNATURE = '<!doctype html>\n<meta charset="utf-8">\n<meta name="generator" content="tse report">'


def report_page(report: Report, limit: int) -> str:
    return SIGNATURE + templates_in("tse_spider.report").get_template("page.html").render(
        status=report.status,
        verdict=verdict(report),
        advice=advice(report),
        figures=figures(report),
        tables=tables(report, limit),
        written=datetime.now().astimezone(),
    )
