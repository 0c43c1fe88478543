"""Gathers and their transposes. A thread takes whole channels, so sums need no lock and keep one order.

Where points are read many times, 16 channels are first laid out point by point, so that an index moves a vector.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from .lanes import LANES, aligned_empty, load, prefetch, splat, store, transpose
from .running import in_threads, kernel

_STREAMED_POINTS = 16_384
_CACHED_VALUES = 2**22
_LOOKAHEAD = 64


def gather(features: torch.Tensor, idx: torch.Tensor, weight: torch.Tensor | None) -> torch.Tensor:
    return _move(_gather_rows, _gather_tiles, features, idx, weight, features.shape[2], idx.shape[1])


def scatter(values: torch.Tensor, idx: torch.Tensor, weight: torch.Tensor | None, count: int) -> torch.Tensor:
    return _move(_scatter_rows, _scatter_tiles, values, idx, weight, count, count)


def _move(
    by_rows: Callable[..., None],
    by_tiles: Callable[..., None],
    source: torch.Tensor,
    idx: torch.Tensor,
    weight: torch.Tensor | None,
    N: int,
    output_length: int,
) -> torch.Tensor:
    # Unsigned indices spare numba the test for negative ones.
    inputs, places = source.numpy(force=True), idx.numpy().reshape(len(idx), -1).view(np.uint32)
    (B, C, _), reads, dtype = inputs.shape, places.shape[1], inputs.dtype.type
    weights = None if weight is None else weight.numpy(force=True).reshape(B, -1)
    if reads < N or min(C, N, idx.shape[1]) < LANES:
        outputs = np.empty((B, C, output_length), dtype)
        in_threads(partial(by_rows, inputs, places, weights, outputs), B * C, reads + N / 40)
        return torch.from_numpy(outputs)

    def move_tiles(start: int, stop: int) -> None:
        scratch = aligned_empty(N * LANES, dtype), aligned_empty(LANES * LANES, dtype)
        by_tiles(inputs, places, weights, outputs, start, stop, *scratch)

    outputs = aligned_empty(B * C * output_length, dtype).reshape(B, C, output_length)
    in_threads(move_tiles, B * -(-C // LANES), 3 * reads)
    return torch.from_numpy(outputs)


@kernel
def _gather_rows(
    features: np.ndarray, idx: np.ndarray, weights: np.ndarray | None, outputs: np.ndarray, start: int, stop: int
) -> None:
    (_, C, N), M = features.shape, outputs.shape[2]
    stride = N // M
    for row in range(start, stop):
        cloud, channel = row // C, row % C
        source, at, output = features[cloud, channel], idx[cloud], outputs[cloud, channel]
        if weights is None and N <= _STREAMED_POINTS:
            for m in range(M):
                output[m] = source[at[m]]
                prefetch(source, N + m * stride)  # The next channel, from end to end.
        elif weights is None:
            ahead = max(0, M - _LOOKAHEAD) if features.size > _CACHED_VALUES else 0
            for m in range(ahead):
                output[m] = source[at[m]]
                prefetch(source, at[np.uint64(m + _LOOKAHEAD)])
            for place in range(np.uint64(ahead), np.uint64(M)):
                output[place] = source[at[place]]
        else:
            by = weights[cloud]
            for m in range(M):
                a, b, c = np.uint64(3 * m), np.uint64(3 * m + 1), np.uint64(3 * m + 2)
                output[m] = source[at[a]] * by[a] + source[at[b]] * by[b] + source[at[c]] * by[c]


@kernel
def _scatter_rows(
    values: np.ndarray, idx: np.ndarray, weights: np.ndarray | None, sums: np.ndarray, start: int, stop: int
) -> None:
    _, C, M = values.shape
    for row in range(start, stop):
        cloud, channel = row // C, row % C
        source, at, total = values[cloud, channel], idx[cloud], sums[cloud, channel]
        for point in range(len(total)):
            total[point] = 0
        if weights is None:
            for m in range(M):
                total[at[m]] += source[m]
        else:
            by = weights[cloud]
            for m in range(M):
                for corner in range(3):
                    place = np.uint64(3 * m + corner)
                    total[at[place]] += source[m] * by[place]


@kernel
def _gather_tiles(
    features: np.ndarray,
    idx: np.ndarray,
    weights: np.ndarray | None,
    outputs: np.ndarray,
    start: int,
    stop: int,
    by_point: np.ndarray,
    tile: np.ndarray,
) -> None:
    """Where a length is no multiple of 16, the last tile overlaps the one before."""
    (_, C, N), M = features.shape, outputs.shape[2]
    groups = (C + LANES - 1) // LANES
    for group in range(start, stop):
        cloud = group // groups
        at, row = idx[cloud], cloud * C + min(group % groups * LANES, C - LANES)
        for block in range(0, N, LANES):
            point = min(block, N - LANES)
            transpose(features, row * N + point, N, by_point, point * LANES, LANES)
        for block in range(0, M, LANES):
            place = min(block, M - LANES)
            for lane in range(LANES):
                if weights is None:
                    channels = load(by_point, at[np.uint64(place + lane)] * LANES)
                else:
                    entry = 3 * (place + lane)
                    a, b, c, by = np.uint64(entry), np.uint64(entry + 1), np.uint64(entry + 2), weights[cloud]
                    channels = load(by_point, at[a] * LANES) * by[a] + load(by_point, at[b] * LANES) * by[b]
                    channels = channels + load(by_point, at[c] * LANES) * by[c]
                store(tile, lane * LANES, channels)
            transpose(tile, 0, LANES, outputs, row * M + place, M)


@kernel
def _scatter_tiles(
    values: np.ndarray,
    idx: np.ndarray,
    weights: np.ndarray | None,
    sums: np.ndarray,
    start: int,
    stop: int,
    by_point: np.ndarray,
    tile: np.ndarray,
) -> None:
    (_, C, M), N = values.shape, sums.shape[2]
    groups = (C + LANES - 1) // LANES
    for group in range(start, stop):
        cloud = group // groups
        at, row = idx[cloud], cloud * C + min(group % groups * LANES, C - LANES)
        for point in range(N):
            store(by_point, point * LANES, splat(sums.dtype.type(0)))
        for block in range(0, M, LANES):
            place = min(block, M - LANES)
            transpose(values, row * M + place, M, tile, 0, LANES)
            for lane in range(block - place, LANES):
                channels = load(tile, lane * LANES)
                if weights is None:
                    total = at[np.uint64(place + lane)] * LANES
                    store(by_point, total, load(by_point, total) + channels)
                else:
                    for corner in range(3):
                        entry = np.uint64(3 * (place + lane) + corner)
                        total = at[entry] * LANES
                        store(by_point, total, load(by_point, total) + channels * weights[cloud, entry])
        for block in range(0, N, LANES):
            point = min(block, N - LANES)
            transpose(by_point, point * LANES, LANES, sums, row * N + point, N)
