"""A pinhole camera in the level frame, zoomed and shifted so that given points fill the image."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

NEAR_METRES = 1e-3
MARGIN = 0.03


@dataclass(frozen=True)
class Camera:
    """Where the picture is taken from.

    Attributes:
        eye: (3,) metres.
        axes: (3, 3) whose rows point right, down and forward.
        focal: pixels.
        principal: (2,) the pixel (u, v) that looks straight ahead.
        size: (width, height) in pixels.
    """

    eye: np.ndarray
    axes: np.ndarray
    focal: float
    principal: np.ndarray
    size: tuple[int, int]

    @classmethod
    def framing(cls, eye: np.ndarray, forward: np.ndarray, points: np.ndarray, size: tuple[int, int]) -> Camera:
        """An upright camera at `eye` that shows those of (N, 3) `points` that lie in front of it."""
        forward = forward / np.linalg.norm(forward)
        right = np.cross(forward, [0.0, 0.0, 1.0]) if abs(forward[2]) < 0.97 else np.cross(forward, [0.0, 1.0, 0.0])
        right /= np.linalg.norm(right)
        axes = np.array([right, np.cross(forward, right), forward])
        local = (points - eye) @ axes.T
        local = local[local[:, 2] > np.maximum(0.2 * np.linalg.norm(local, axis=1), NEAR_METRES)]
        slopes = local[:, :2] / local[:, 2:] if len(local) else np.array([[-1.0, -1.0], [1.0, 1.0]])
        low, high = slopes.min(axis=0), slopes.max(axis=0)
        focal = float(np.min(np.array(size) * (1 - 2 * MARGIN) / np.maximum(high - low, 1e-3)))
        return cls(eye, axes, focal, np.array(size) / 2 - focal * (low + high) / 2, size)

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, 2) pixels (u, v) and (N,) depths in metres. Pixels mean nothing where the depth is below NEAR_METRES."""
        local = (points - self.eye) @ self.axes.T
        depths = local[:, 2]
        return self.principal + self.focal * local[:, :2] / np.maximum(depths, NEAR_METRES)[:, None], depths
