"""Keep PyTorch's tracers out of the operations. They would misread calls into numba and CUDA libraries."""

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import torch

Operation = TypeVar("Operation", bound=Callable[..., Any])


def opaque(operation: Operation) -> Operation:
    """`torch.compile` calls the operation as it is, and `torch.jit.trace`, which would freeze its result, raises."""
    uncompiled: list[Callable[..., Any]] = []

    def call(*arguments: Any, **keywords: Any) -> Any:
        if torch.jit.is_tracing():
            raise RuntimeError(f"torch.jit.trace cannot record {operation.__name__}. torch.compile can run it.")
        if "torch._dynamo" not in sys.modules:  # Nothing is being compiled, and importing it takes a second.
            return operation(*arguments, **keywords)
        if not uncompiled:
            uncompiled.append(torch.compiler.disable(operation))
        return uncompiled[0](*arguments, **keywords)

    # torch.compile counts recompilations by code object, so each operation gets its own.
    call.__code__ = call.__code__.replace(co_name=operation.__name__)
    return cast(Operation, functools.wraps(operation)(call))
