"""How kernels are compiled, and shared among threads.

numba's own threads take seconds more to compile, and are unsafe after a fork or with two callers at once.
"""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import torch
from numba.extending import register_jitable

# Kernels allocate nothing, so they need no reference counts, which would cost an atomic add for every array view.
_OPTIONS: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}
kernel = numba.njit(cache=True, nogil=True, error_model="numpy", **_OPTIONS)
# numba's cache watches only a kernel's own file: after changing one of these, delete this folder's __pycache__.
inlined: Any = register_jitable(forceinline=True, **_OPTIONS)

_LEAST_NS_PER_THREAD = 100_000
_PIECES_PER_THREAD = 4


def in_threads(work: Callable[[int, int], object], count: int, item_ns: float) -> None:
    """Call `work(start, stop)` on pieces of `range(count)`, using up to `torch.get_num_threads()` threads.

    `item_ns` is a rough cost of one item, which keeps small jobs on the caller's thread.
    """
    threads = min(torch.get_num_threads(), count, int(count * item_ns / _LEAST_NS_PER_THREAD))
    if threads <= 1:
        work(0, count)
        return
    step = -(-count // (threads * _PIECES_PER_THREAD))
    starts = iter(range(0, count, step))

    def take_pieces() -> None:
        for start in starts:
            work(start, min(start + step, count))

    helpers = [_pool(os.getpid()).submit(take_pieces) for _ in range(threads - 1)]
    take_pieces()
    for helper in helpers:
        if not helper.cancel():
            helper.result()


@functools.cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(os.cpu_count(), "point_ops")
