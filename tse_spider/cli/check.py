"""Verify the store, the index and their agreement. Changes nothing."""

from search.common.arguments import Parser
from search.common.data_dir import PLAN_FILE
from search.errors import TseError
from tse_spider.collection import open_collection
from tse_spider.store.lock import is_locked


def main(argv: list[str]) -> int:
    parser = Parser("check", __doc__)
    parser.add_data()
    data = parser.parse_args(argv).data
    if (data / PLAN_FILE).exists() and not is_locked(data):
        raise TseError("a `tse forget` was cut off before it had deleted everything; run it again")
    print(open_collection(data).check())
    return 0
