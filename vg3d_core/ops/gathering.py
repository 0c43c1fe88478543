"""Read features at indices. Gradients reach the features alone, to any order."""

from typing import Any

import torch
from torch import Tensor

from . import reference
from .checks import as_indices, check_floating, check_shape
from .dispatch import kernels_for
from .opaque import opaque


@opaque
def gather_operation(features: Tensor, idx: Tensor) -> Tensor:
    """(B, C, M): `features` (B, C, N) at the points `idx` (B, M)."""
    _check_features(features)
    check_shape(idx, "idx", (features.shape[0], "M"), features)
    return _gather(features, as_indices(idx, features.shape[2]), None)


@opaque
def grouping_operation(features: Tensor, idx: Tensor) -> Tensor:
    """(B, C, M, S): `features` (B, C, N) at M groups of S points, `idx` (B, M, S)."""
    _check_features(features)
    check_shape(idx, "idx", (features.shape[0], "M", "S"), features)
    return _gather(features, as_indices(idx, features.shape[2]), None)


@opaque
def three_interpolate(features: Tensor, idx: Tensor, weight: Tensor) -> Tensor:
    """(B, C, n): sums of `features` (B, C, m) at three points `idx` (B, n, 3), each times its `weight` (B, n, 3)."""
    _check_features(features)
    check_shape(idx, "idx", (features.shape[0], "n", 3), features)
    check_shape(weight, "weight", idx.shape, features)
    check_floating(weight, "weight")
    return _gather(features, as_indices(idx, features.shape[2]), weight.to(features.dtype).contiguous())


def _check_features(features: Tensor) -> None:
    check_shape(features, "features", ("B", "C", "N"))
    check_floating(features, "features")


def _gather(features: Tensor, idx: Tensor, weight: Tensor | None) -> Tensor:
    if features.requires_grad or (weight is not None and weight.requires_grad):
        return _Gather.apply(features, idx, weight, None)
    return _run(features, idx, weight, None)


def _run(source: Tensor, idx: Tensor, weight: Tensor | None, scatter_count: int | None) -> Tensor:
    if weight is None and idx.ndim == 3:
        moved = _run(source.flatten(2), idx.flatten(1), None, scatter_count)
        # Detached, it is no view to autograd, so callers may change it in place.
        return moved.unflatten(2, idx.shape[1:]).detach() if scatter_count is None else moved
    kernels = kernels_for(source) if source.numel() and idx.numel() else reference
    if scatter_count is None:
        return kernels.gather(source.contiguous(), idx, weight)
    if source.is_cuda and torch.are_deterministic_algorithms_enabled():
        kernels = reference  # The CUDA kernel adds in no fixed order.
    return kernels.scatter(source.contiguous(), idx, weight, scatter_count)


class _Gather(torch.autograd.Function):
    """Gathers; or, given `scatter_count`, scatters to that many points. Each is the other's gradient."""

    @staticmethod
    def forward(ctx: Any, source: Tensor, idx: Tensor, weight: Tensor | None, scatter_count: int | None) -> Tensor:
        ctx.save_for_backward(idx, weight)
        ctx.scatter_count = source.shape[2] if scatter_count is None else None
        return _run(source, idx, weight, scatter_count)

    @staticmethod
    @opaque
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, Tensor | None, None]:
        idx, weight = ctx.saved_tensors
        if idx.is_cpu:  # It may share memory with a NumPy array, whose changes autograd does not notice.
            as_indices(idx, ctx.scatter_count or gradient.shape[2])
        weight_gradient = torch.zeros_like(weight) if ctx.needs_input_grad[2] else None
        return _Gather.apply(gradient, idx, weight, ctx.scatter_count), None, weight_gradient, None
