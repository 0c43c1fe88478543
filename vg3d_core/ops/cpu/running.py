"""How kernels are compiled, and shared among threads.

They run on PyTorch's own OpenMP threads. Those spin for milliseconds after each of its operations, so any other
threads would find the cores taken.
"""

import ctypes
import os
from collections.abc import Callable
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
_LEAST_NS_PER_PIECE = 500_000
_MOST_PIECES_PER_THREAD = 4

# None where PyTorch has no GNU-style OpenMP. It does not survive a fork.
_on_each_thread = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
_Task = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_PROCESS = os.getpid()


def in_threads(work: Callable[[int, int], object], count: int, item_ns: float) -> None:
    """Call `work(start, stop)` on pieces of `range(count)`, using up to `torch.get_num_threads()` threads.

    `item_ns` is a rough cost of one item, which keeps small jobs on the caller's thread.
    """
    threads = min(torch.get_num_threads(), count, int(count * item_ns / _LEAST_NS_PER_THREAD))
    if threads <= 1 or _on_each_thread is None or os.getpid() != _PROCESS:
        work(0, count)
        return
    pieces = threads * min(_MOST_PIECES_PER_THREAD, 1 + int(count * item_ns / threads / _LEAST_NS_PER_PIECE))
    step = -(-count // pieces)
    starts, errors = iter(range(0, count, step)), []

    def take_pieces(_: object) -> None:
        try:
            for start in starts:
                work(start, min(start + step, count))
        except BaseException as error:  # ctypes would print it and carry on.
            errors.append(error)

    _on_each_thread(_Task(take_pieces), None, threads, 0)
    if errors:
        raise errors[0]
