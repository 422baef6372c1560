"""Makes a command's slow imports a little faster."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing_without_gc() -> Iterator[None]:
    """Imports create many objects and almost no garbage, so no collection scans them, now or later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
