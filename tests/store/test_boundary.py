import re

from tests.processes import ROOT

SQL = re.compile(r"\bsqlite3\b|(?<!\|)\b_?db\b\s*[.=,)]|\.execute(many|script)?\(|\bSELECT .* FROM\b")


def test_only_the_store_holds_sql():
    paths = [path.relative_to(ROOT) for path in (ROOT / "tse_spider").rglob("*.py")]
    assert {path.parts[1] for path in paths if SQL.search((ROOT / path).read_text())} == {"store"}
