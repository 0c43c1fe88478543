"""What every kernel may assume of its arguments. Each check returns its argument in the form that kernels take."""

import operator

import numpy as np
import torch
from torch import Tensor

MAX_COUNT = 2**30


def as_count(value: int, name: str, least: int) -> int:
    try:
        count = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}.") from None
    if not least <= count <= MAX_COUNT:
        raise ValueError(f"{name} must be from {least} to {MAX_COUNT}, not {count}.")
    return count


def as_squared_radius(radius: float) -> float:
    """The square as float32 arithmetic gives it."""
    try:
        radius = float(radius)
    except (TypeError, ValueError):
        raise TypeError(f"radius must be a number, not {type(radius).__name__}.") from None
    if not radius >= 0:
        raise ValueError(f"radius must be zero or more, not {radius}.")
    with np.errstate(over="ignore"):
        return float(np.square(np.float32(radius)))


def check_shape(tensor: Tensor, name: str, shape: tuple[int | str, ...], beside: Tensor | None = None) -> None:
    """Letters in `shape` stand for any length. `beside` is an earlier argument, which must be on the same device."""
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{name} must be a torch.Tensor, not {type(tensor).__name__}.")
    actual = tensor.shape
    fits = len(actual) == len(shape)
    for want, got in zip(shape, actual, strict=False):
        fits &= want == got or type(want) is str
    if not fits:
        raise ValueError(f"{name} must have shape ({', '.join(map(str, shape))}), not {tuple(actual)}.")
    if max(actual) > MAX_COUNT:
        raise ValueError(f"{name} has shape {tuple(actual)}, but no length may pass {MAX_COUNT}.")
    if beside is not None and tensor.device != beside.device:
        raise ValueError(f"{name} is on {tensor.device}, but the other tensors are on {beside.device}.")


def as_points(xyz: Tensor, name: str, beside: Tensor | None = None) -> Tensor:
    """Contiguous float32 (B, N, 3), outside the autograd graph."""
    check_shape(xyz, name, ("B" if beside is None else len(beside), "N", 3), beside)
    if xyz.dtype != torch.float32:
        raise TypeError(f"{name} must be float32, not {xyz.dtype}.")
    return xyz.detach().contiguous()


def check_floating(tensor: Tensor, name: str) -> None:
    if not tensor.is_floating_point():
        raise TypeError(f"{name} must be floating-point, not {tensor.dtype}.")


def check_integer(tensor: Tensor, name: str) -> None:
    if tensor.dtype not in (torch.int32, torch.int64):
        raise TypeError(f"{name} must be int32 or int64, not {tensor.dtype}.")


def as_indices(idx: Tensor, count: int) -> Tensor:
    """Contiguous int32, each from 0 to `count` - 1."""
    check_integer(idx, "idx")
    if idx.numel() and not _all_below(idx, count):
        raise IndexError(f"idx runs from {int(idx.min())} to {int(idx.max())}, but there are {count} points.")
    return idx.int().contiguous()


def _all_below(idx: Tensor, count: int) -> bool:
    if idx.is_cpu:
        # Read as unsigned, a negative index is huge, so one pass is enough.
        values = idx.numpy()
        return int(values.view(f"u{values.itemsize}").max()) < count
    if idx.is_meta or (idx.is_cuda and torch.cuda.is_current_stream_capturing()):
        return True  # There are no values to read yet. The CUDA kernels stay in bounds whatever they are given.
    least, greatest = torch.stack(torch.aminmax(idx)).tolist()
    return least >= 0 and greatest < count
