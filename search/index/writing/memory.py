"""Keeps what one step of writing has freed from adding to the next step's peak."""

import ctypes

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # only glibc has it


def release_freed_memory() -> None:
    """glibc holds on to freed arrays of up to 32 MB, and cannot use them for a larger one."""
    if _trim:
        _trim(0)
