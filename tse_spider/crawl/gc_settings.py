"""Tunes Python's garbage collector for a process that imports much and then parses pages."""

import gc

_THRESHOLDS = (50_000, 20, 100)


def tune_gc() -> None:
    """Never scan what exists now, and scan the rest rarely."""
    gc.freeze()
    gc.set_threshold(*_THRESHOLDS)
