from itertools import count

import pytest

from search import Searcher
from tests.search.indexes import page, write


@pytest.fixture
def searcher_of(tmp_path):
    """Builds a Searcher from Documents, or from name=text arguments."""
    numbers = count()

    def build(*documents, links=None, **texts):
        documents += tuple(page(name, text) for name, text in texts.items())
        return Searcher(write(tmp_path / f"data{next(numbers)}", documents, links))

    return build
