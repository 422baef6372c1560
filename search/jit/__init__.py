"""Kernels: plain Python over flat buffers, which numba compiles and caches on first use.

A kernel allocates nothing and, once compiled, checks no bounds. Every kernel can also be interpreted from
the same source. That serves while another process compiles it, and in a command that is done before numba
could load.
"""

from search.jit.kernel import Kernel, interpret_up_to, waiting_for_compiler
from search.jit.primitives import Buffer, KernelArgs, bit_count, eight_bytes, forward, prefetch, routine

__all__ = [
    "Buffer",
    "Kernel",
    "KernelArgs",
    "bit_count",
    "eight_bytes",
    "forward",
    "interpret_up_to",
    "prefetch",
    "routine",
    "waiting_for_compiler",
]
