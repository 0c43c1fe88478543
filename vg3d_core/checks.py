"""Turn what users pass into arrays of a known shape, or say what is wrong with it."""

import numpy as np
from numpy.typing import ArrayLike

from vg3d_core.errors import InputError


def as_numbers(values: ArrayLike, name: str, shape: tuple[int, ...], finite: bool = True) -> np.ndarray:
    """A float32 or float64 array of `shape`, where -1 stands for any length."""
    try:
        array = np.asarray(values)
        if array.dtype not in (np.float32, np.float64):
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from error
    if array.shape == (0,) and shape[0] <= 0:
        array = array.reshape([max(length, 0) for length in shape])
    if array.ndim != len(shape) or any(want not in (-1, got) for want, got in zip(shape, array.shape, strict=True)):
        raise InputError(f"{name} must have shape {str(shape).replace('-1', 'N')}, not {array.shape}.")
    if finite and not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinite values.")
    return array


def as_colors(values: ArrayLike, name: str, shape: tuple[int, ...]) -> np.ndarray:
    """A uint8 array of `shape`, from values of 0 to 255 or floats of 0 to 1."""
    if isinstance(values, np.ndarray) and values.dtype == np.uint8 and values.shape == shape:
        return values
    colors = np.nan_to_num(as_numbers(values, name, shape, finite=False))
    if ((colors < 0) | (colors > 255)).any():
        raise InputError(f"{name} must lie between 0 and 255.")
    if np.issubdtype(np.asarray(values).dtype, np.floating) and (colors <= 1).all():
        colors = colors * 255
    return colors.round().astype(np.uint8)
