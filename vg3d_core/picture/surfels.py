"""Points as small oriented discs, each as wide as the gap to its neighbours, so that surfaces look closed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from vg3d_core.perception.neighbours import nearest_neighbours

NEIGHBOURS = 10


@dataclass(frozen=True)
class Surfels:
    """N discs.

    Attributes:
        xyz: (N, 3) metres, in the level frame.
        normals: (N, 3) unit vectors of either sign.
        radii: (N,) metres.
        colors: (N, 3) from 0 to 1.
    """

    xyz: np.ndarray
    normals: np.ndarray
    radii: np.ndarray
    colors: np.ndarray

    def __len__(self) -> int:
        return len(self.xyz)

    def __getitem__(self, which: np.ndarray | slice) -> Surfels:
        return Surfels(self.xyz[which], self.normals[which], self.radii[which], self.colors[which])


def fit_surfels(xyz: np.ndarray, rgb: np.ndarray | None, sensor: np.ndarray | None) -> Surfels:
    """Discs for (N, 3) finite level points, N > NEIGHBOURS. Without (N, 3) uint8 `rgb`, height gives the colour.

    A `sensor` at (3,) says that the points thin out with their distance from it.
    """
    xyz = xyz.astype(np.float32)
    distances, neighbours = nearest_neighbours(xyz, NEIGHBOURS + 1)
    offsets = xyz[neighbours] - xyz[:, None]
    offsets -= offsets.mean(axis=1, keepdims=True)
    normals = np.linalg.eigh(offsets.transpose(0, 2, 1) @ offsets)[1][:, :, 0]

    # A stray point has distant neighbours, and must not become a huge disc.
    reach = 1.0 if sensor is None else np.linalg.norm(xyz - sensor, axis=1) + 1e-6
    gaps = distances[:, -1] / reach
    usual = max(float(np.median(gaps)), 1e-6)
    radii = 0.7 * np.where(gaps > 3.5 * usual, 0.6 * usual, np.minimum(gaps, 1.8 * usual)) * reach
    colors = _height_colors(xyz[:, 2]) if rgb is None else _exposed(rgb)
    return Surfels(xyz, normals, radii.astype(np.float32), colors.astype(np.float32))


def _exposed(rgb: np.ndarray) -> np.ndarray:
    """Brighten a dim scan, keeping its hues and lifting black off the dark background."""
    colors = rgb / 255
    gain = np.clip(0.95 / max(np.percentile(colors.max(axis=1), 98), 0.01), 1, 1.5)
    return 0.04 + 0.96 * (colors * gain).clip(0, 1) ** 0.85


def _height_colors(heights: np.ndarray) -> np.ndarray:
    low, high = np.percentile(heights, [1, 99])
    share = ((heights - low) / max(high - low, 1e-6)).clip(0, 1)[:, None] ** 0.6
    return (1 - share) * np.array([0.48, 0.54, 0.64]) + share * np.array([0.95, 0.93, 0.88])
