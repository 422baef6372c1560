"""Test suites that others publish. They sit beside the checkout, and a plain clone has none."""

from pathlib import Path

import pytest


@pytest.fixture
def public_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public test data is not here")
    return folder
