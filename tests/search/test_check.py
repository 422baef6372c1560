import pytest

from search.errors import DamagedIndexError
from search.index.arrayfile import read_arrays, write_arrays
from search.index.check import check_index
from search.index.columns import COLUMN_TYPES
from search.index.postings import TYPES
from tests.search.indexes import page, write


def test_a_term_whose_pages_do_not_ascend_is_found(tmp_path):
    index = write(tmp_path, [page("a", "apple"), page("b", "apple")]) / "index"
    (path,) = index.glob("*.pages")
    arrays = {name: array.copy() for name, array in read_arrays(path, TYPES | COLUMN_TYPES).items()}
    path.unlink()
    write_arrays(path, arrays | {"pages": 1 - arrays["pages"]})
    with pytest.raises(DamagedIndexError, match="out of order"):
        check_index(index)
