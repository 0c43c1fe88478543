"""Triangle soups, and the solids that generated objects are built from."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Mesh:
    """`triangles` (F, 3 corners, 3) in metres, and `tints` (F, 3) that multiply the object's colour.

    An object stands with z up and its front toward -y.
    """

    triangles: np.ndarray
    tints: np.ndarray

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        corners = np.ascontiguousarray(self.triangles.reshape(-1, 3).T)
        return corners.min(1), corners.max(1)

    def turned(self, angle: float, axis: int = 2) -> Mesh:
        first, second = (axis + 1) % 3, (axis + 2) % 3
        rotation = np.eye(3)
        rotation[[first, second], [first, second]] = np.cos(angle)
        rotation[[second, first], [first, second]] = np.sin(angle), -np.sin(angle)
        return Mesh((self.triangles.reshape(-1, 3) @ rotation.T).reshape(-1, 3, 3), self.tints)

    def moved(self, offset: ArrayLike) -> Mesh:
        return Mesh(self.triangles + np.asarray(offset), self.tints)

    def fitted(self, center: ArrayLike, size: ArrayLike) -> Mesh:
        """Stretched and moved to fill an axis-aligned box."""
        low, high = self.bounds()
        unit = (self.triangles - (low + high) / 2) / np.maximum(high - low, 1e-6)
        return Mesh(unit * np.asarray(size) + np.asarray(center), self.tints)


def join(meshes: Iterable[Mesh]) -> Mesh:
    parts = list(meshes)
    return Mesh(np.concatenate([part.triangles for part in parts]), np.concatenate([part.tints for part in parts]))


def sheet(grid: np.ndarray, tint: ArrayLike = 1.0) -> Mesh:
    """The surface through a (U, V, 3) grid of points."""
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    triangles = np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)
    return Mesh(triangles, np.ones((len(triangles), 3)) * np.asarray(tint))


def lathe(profile: ArrayLike, tint: ArrayLike = 1.0, sides: int = 16) -> Mesh:
    """A (P, 2) list of radii and heights, spun about z."""
    radius, height = np.asarray(profile, float).T[..., None]
    angle = np.linspace(0, 2 * np.pi, sides + 1) + np.pi / 4
    return sheet(np.stack([radius * np.cos(angle), radius * np.sin(angle), height + 0 * angle], -1), tint)


_CUBE = lathe([(0, -0.5), (0.5**0.5, -0.5), (0.5**0.5, 0.5), (0, 0.5)], sides=4)
_BALL = lathe([(np.sin(angle), -np.cos(angle)) for angle in np.linspace(0, np.pi, 11)])


def block(low: ArrayLike, high: ArrayLike, tint: ArrayLike = 1.0) -> Mesh:
    start, end = np.asarray(low, float), np.asarray(high, float)
    return Mesh(_CUBE.triangles * (end - start) + (start + end) / 2, _CUBE.tints * np.asarray(tint))


def cushion(low: ArrayLike, high: ArrayLike, squareness: float = 0.4, tint: ArrayLike = 1.0) -> Mesh:
    """A rounded block: an ellipsoid at a `squareness` of 1, a box toward 0."""
    start, end = np.asarray(low, float), np.asarray(high, float)
    rounded = np.sign(_BALL.triangles) * np.abs(_BALL.triangles.round(6)) ** squareness
    return Mesh(rounded * (end - start) / 2 + (start + end) / 2, _BALL.tints * np.asarray(tint))
