"""Returns freed memory to the system, to lower the writer's peak."""

import ctypes

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # only glibc has it


def release_freed_memory() -> None:
    """Call malloc_trim: glibc keeps freed arrays of up to 32 MB, and cannot reuse them for a larger one."""
    if _trim:
        _trim(0)
