"""The functions of `_ops.reference` for CUDA tensors: calls into the library that nvcc built from csrc/."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import c_float, c_int, c_int64, c_void_p
from pathlib import Path

import torch
from torch import Tensor

LIBRARY = Path(__file__).with_name("libkernels.so")

# What follows the device and the stream.
_PARAMETERS: dict[str, Sequence[type]] = {
    "furthest_point_sample": [c_int] * 3 + [c_void_p] * 4,
    "ball_query": [c_int] * 3 + [c_float, c_int] + [c_void_p] * 3,
    "knn_query": [c_int] * 4 + [c_void_p] * 4,
    "cluster_roots": [c_int] * 2 + [c_float] + [c_void_p] * 3,
    "gather": [c_int] * 3 + [c_int64] + [c_void_p] * 4,
    "scatter": [c_int] * 3 + [c_int64] + [c_void_p] * 4,
}


class Kernels:
    """Launches on the tensors' device and its current stream, and does not wait for the result."""

    def __init__(self, library: Path = LIBRARY) -> None:
        self._library = ctypes.CDLL(str(library))
        self._library.describe_error.restype = ctypes.c_char_p
        for name, parameters in _PARAMETERS.items():
            getattr(self._library, name).argtypes = [c_int, c_void_p, *parameters]

    def furthest_point_sample(self, xyz: Tensor, npoint: int) -> Tensor:
        B, N, _ = xyz.shape
        idx = xyz.new_empty((B, npoint), dtype=torch.int32)
        gaps, winners = xyz.new_empty((B, N)), xyz.new_empty((B, npoint), dtype=torch.int64)
        self._launch("furthest_point_sample", xyz.device, B, N, npoint, xyz, gaps, winners, idx)
        return idx

    def ball_query(self, squared_radius: float, nsample: int, xyz: Tensor, new_xyz: Tensor) -> Tensor:
        (B, N, _), M = xyz.shape, new_xyz.shape[1]
        idx = xyz.new_empty((B, M, nsample), dtype=torch.int32)
        self._launch("ball_query", xyz.device, B, N, M, squared_radius, nsample, xyz, new_xyz, idx)
        return idx

    def knn_query(self, k: int, xyz: Tensor, new_xyz: Tensor) -> tuple[Tensor, Tensor]:
        (B, N, _), M = xyz.shape, new_xyz.shape[1]
        distances, idx = xyz.new_empty((B, M, k)), xyz.new_empty((B, M, k), dtype=torch.int32)
        self._launch("knn_query", xyz.device, B, N, M, k, xyz, new_xyz, distances, idx)
        return distances, idx

    def cluster_roots(self, squared_radius: float, xyz: Tensor, labels: Tensor) -> Tensor:
        B, N, _ = xyz.shape
        roots = torch.arange(N, dtype=torch.int32, device=xyz.device).repeat(B, 1)
        self._launch("cluster_roots", xyz.device, B, N, squared_radius, xyz, labels, roots)
        return roots

    def gather(self, features: Tensor, idx: Tensor, weight: Tensor | None) -> Tensor:
        (B, C, N), M = features.shape, idx.shape[1]
        values = features.new_empty((B, C, M))
        self._launch("gather", features.device, B, C, N, M, features, idx, weight, values)
        return values

    def scatter(self, values: Tensor, idx: Tensor, weight: Tensor | None, count: int) -> Tensor:
        B, C, M = values.shape
        sums = values.new_empty((B, C, count))
        self._launch("scatter", values.device, B, C, count, M, values, idx, weight, sums)
        return sums

    def _launch(self, name: str, device: torch.device, *arguments: Tensor | float | None) -> None:
        values = [value.data_ptr() if isinstance(value, Tensor) else value for value in arguments]
        status = self._call(getattr(self._library, name), device, values)
        if status != 0:
            raise RuntimeError(f"The CUDA kernel {name} failed: {self._library.describe_error(status).decode()}.")

    def _call(self, function: Callable[..., int], device: torch.device, values: list[float | None]) -> int:
        with torch.cuda.device(device):
            return function(device.index, torch.cuda.current_stream(device).cuda_stream, *values)
