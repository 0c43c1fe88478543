"""Choose the kernels for a tensor. Every set has the functions of `reference`, with the same results."""

import functools
import logging
from importlib import import_module
from typing import Any

import torch

from . import reference


def kernels_for(tensor: torch.Tensor) -> Any:
    if tensor.is_cpu and tensor.dtype in (torch.float32, torch.float64):
        return _cpu_kernels()
    if tensor.is_cuda and tensor.dtype == torch.float32:
        return cuda_kernels()
    return reference


@functools.cache
def _cpu_kernels() -> Any:
    return import_module(".cpu", __package__)


@functools.cache
def cuda_kernels() -> Any:
    try:
        return import_module("pointnet2_ops._cuda").Kernels()
    except (ImportError, OSError) as error:
        logging.getLogger(__name__).warning(
            "Point operations on CUDA tensors are using plain PyTorch, which is slower (%s). "
            "For the CUDA kernels, put nvcc on PATH and run `pip install ./cuda_ext` in a clone of vg3d.",
            error,
        )
        return reference
