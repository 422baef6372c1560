"""Tell what became of a URL, which pages link to it, and which option would change that."""

import json
from dataclasses import asdict

from search.common.arguments import Parser
from search.common.terminal import printable
from tse_spider.report.why import explain_typed, explanation_lines


def main(argv: list[str]) -> int:
    parser = Parser("why", __doc__)
    parser.add_argument("url", metavar="URL", help="or the path of a file")
    parser.add_data()
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    arguments = parser.parse_args(argv)
    explanation = explain_typed(arguments.data, arguments.url)
    print(
        json.dumps(asdict(explanation))
        if arguments.json
        else "\n".join(map(printable, explanation_lines(explanation)))
    )
    return 0
