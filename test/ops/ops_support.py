from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch

from vg3d_core.ops import dispatch, reference

CHECKOUT = Path(__file__).resolve().parents[2]
CUDA_EXT = CHECKOUT / "cuda_ext"

compiled_kernels = pytest.mark.parametrize("kernels", ["cpu", "emulated", "cuda"], indirect=True)
fast_kernels = pytest.mark.parametrize("kernels", ["cpu", "cuda"], indirect=True)


@contextmanager
def use_kernels(kernels):
    with mock.patch.object(dispatch, "_cpu_kernels", lambda: kernels):
        yield


def assert_as_reference(operation, *arguments):
    """The result equals the reference's on the CPU, to the last bit."""
    actual = operation(*arguments)
    with use_kernels(reference), torch.device("cpu"):
        expected = operation(*(value.cpu() if torch.is_tensor(value) else value for value in arguments))
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, check_device=False)
    return actual


def _spread(random, shape):
    return random.uniform(-1, 1, shape)


def _duplicates(random, shape):
    return random.uniform(-1, 1, (7, 3))[random.integers(7, size=shape[:2])]


def _lattice(random, shape):
    """Many exact ties, some exactly on the radii that the tests use."""
    return random.integers(-4, 5, shape) / 4


def _one_point(random, shape):
    return np.full(shape, 0.5)


def _line(random, shape):
    return _spread(random, shape) * (1, 0, 0)


def _near_origin(random, shape):
    return random.normal(0, 0.02, shape)


def _far_away(random, shape):
    return _spread(random, shape) + 1e5


def _outliers(random, shape):
    return _spread(random, shape) * random.choice([1, 1e6, 1e19, 3e38], (*shape[:2], 1), p=[0.97, 0.01, 0.01, 0.01])


def _holes(random, shape):
    return np.where(random.random(shape) < 0.2, random.choice([np.nan, np.inf, -np.inf], shape), _spread(random, shape))


def _all_holes(random, shape):
    return np.full(shape, np.nan)


KINDS = {
    make.__name__[1:]: make
    for make in (
        _spread,
        _duplicates,
        _lattice,
        _one_point,
        _line,
        _near_origin,
        _far_away,
        _outliers,
        _holes,
        _all_holes,
    )
}


def clouds(kind, batch, count, seed=0):
    """(batch, count, 3) float32, not contiguous."""
    points = KINDS[kind](np.random.default_rng([seed, batch, count]), (batch, count, 3))
    return torch.tensor(points.transpose(0, 2, 1).copy(), dtype=torch.float32).transpose(1, 2)
