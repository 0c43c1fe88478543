"""Find which way is up and which way the walls run."""

import numpy as np
from numpy.typing import ArrayLike

from vg3d_core.checks import as_numbers
from vg3d_core.errors import InputError
from vg3d_core.perception.surface import Surface, sample_surface

_SAMPLES = 8_000
_TRIALS = 400
_SAME_DIRECTION = np.cos(np.radians(9))
_TRUSTED_TILT = np.cos(np.radians(3))


def level(xyz: np.ndarray, origin: np.ndarray, optical: bool, up: ArrayLike | None) -> tuple[np.ndarray, bool]:
    """The level frame's axes (3, 3; see Scene), and whether the cloud is a camera's view.

    `xyz` (N, 3) are measured from `origin` (3,) of the cloud's frame. `up` (3,) is estimated if it is None.
    """
    direction = None if up is None else as_numbers(up, "up", (3,)).astype(float)
    if direction is not None and not direction.any():
        raise InputError("up must be a direction, not (0, 0, 0).")
    surface = sample_surface(xyz, None, coarsening=1.5)
    is_z_up = direction is not None and direction[2] > _TRUSTED_TILT * np.linalg.norm(direction)
    is_view = optical or (not is_z_up and _looks_like_a_view(surface, -origin))
    if direction is None:
        direction = _up_in_view(surface, -origin) if is_view else _up_in_map(surface)
    return _level_axes(surface, direction), is_view


def _looks_like_a_view(surface: Surface, origin: np.ndarray) -> bool:
    """Whether a cloud of unknown frame is a camera's: in a narrow cone along z from `origin`, and not level."""
    xyz = surface.xyz - origin
    depth = xyz[:, 2] * np.sign(np.median(xyz[:, 2]))
    if np.mean(np.abs(xyz[:, :2]).max(1) < 1.2 * depth) < 0.995:
        return False
    is_flat = np.abs(surface.normals[:, 2]) > _SAME_DIRECTION
    if is_flat.mean() < 0.15 or abs(_refined(surface, np.array([0.0, 0.0, 1.0]))[2]) < _TRUSTED_TILT:
        return True
    # Things stand above a level surface, but lie on the camera's side of a surface that it faces.
    relief = xyz[~is_flat, 2] - np.median(xyz[is_flat, 2])
    return bool(np.median(xyz[:, 2]) > 0 and np.sum(relief < -0.02) > 4 * np.sum(relief > 0.02))


def _up_in_view(surface: Surface, origin: np.ndarray) -> np.ndarray:
    """(3,) up for a camera at `origin`: the normal of a large surface, if the camera looks ahead or down on it.

    The camera looks along z with y down or, as OpenGL has it, along -z with y up.
    """
    sight = surface.xyz - origin
    forward = np.sign(np.median(sight[:, 2]))
    stride = max(len(sight) // _SAMPLES, 1)
    sight, normals = sight[::stride], surface.normals[::stride]
    normals = normals * -np.sign((normals * sight).sum(1, keepdims=True))
    weights = 1 / (sight**2).sum(1).clip(0.1)  # near surfaces fill more of the image
    trials = normals[:: max(len(normals) // _TRIALS, 1)]
    support = (trials @ normals.T > _SAME_DIRECTION) @ weights / weights.sum()
    right, down, ahead = (trials * (1, forward, forward)).T
    pitch = np.degrees(np.arctan2(-ahead, -down))
    plausibility = np.exp(-((right / 0.35) ** 2)) * np.interp(
        pitch, [-30, -10, 55, 80, 100, 115], [0, 1, 1, 0.07, 0.07, 0]
    )
    best = np.argmax(support * plausibility)
    if support[best] * plausibility[best] < 0.005:
        return np.array([0.0, -forward, 0.0])
    return _refined(surface, trials[best])


def _up_in_map(surface: Surface) -> np.ndarray:
    """(3,) up for a cloud meant to be z up: z itself, unless its large flat surfaces show a tilt."""
    z = np.array([0.0, 0.0, 1.0])
    normals = surface.normals[:: max(len(surface.normals) // _SAMPLES, 1)]
    trials = normals[np.abs(normals[:, 2]) > np.cos(np.radians(40))]
    trials = trials[:: len(trials) // _TRIALS + 1]
    if not len(trials):
        return z
    support = (np.abs(trials @ normals.T) > _SAME_DIRECTION).mean(1)
    best = trials[support.argmax()]
    up = _refined(surface, best * np.sign(best[2]))
    is_level = up[2] > _TRUSTED_TILT or np.mean(np.abs(normals[:, 2]) > _SAME_DIRECTION) > 0.6 * support.max()
    return z if is_level or support.max() < 0.08 else up


def _level_axes(surface: Surface, up: np.ndarray) -> np.ndarray:
    """(3, 3) rows x, y, z of a frame with z along `up`, turned by at most 45 degrees to follow the walls."""
    z = up / np.linalg.norm(up)
    x = np.eye(3)[int(abs(z[0]) > 0.9)]
    x = x - (x @ z) * z
    x /= np.linalg.norm(x)
    y = np.cross(z, x)
    normals = surface.normals[np.abs(surface.normals @ z) < 0.25]
    # Multiplying the angle by four makes the four sides of a room agree.
    votes = np.exp(4j * np.arctan2(normals @ y, normals @ x))
    consensus = votes.sum()
    for _ in range(4):
        consensus = (votes * np.exp(6 * np.cos(np.angle(votes) - np.angle(consensus)))).sum()
    heading = np.angle(consensus) / 4
    x = np.cos(heading) * x + np.sin(heading) * y
    return np.stack([x, np.cross(z, x), z])


def _refined(surface: Surface, guess: np.ndarray) -> np.ndarray:
    """The normal of the largest plane that faces about `guess`."""
    direction = guess.astype(float)
    for _ in range(3):
        agreement = surface.normals @ direction
        faces = np.abs(agreement) > np.cos(np.radians(15))
        if faces.sum() < 10:
            return direction
        direction = np.sign(agreement[faces]) @ surface.normals[faces].astype(float)
        direction /= np.linalg.norm(direction)
    points, band = surface.xyz[faces].astype(float), 3 * surface.voxel_size_m
    heights = points @ direction
    layers, counts = np.unique(np.floor(heights / band), return_counts=True)
    on_plane = points[np.abs(heights - (layers[counts.argmax()] + 0.5) * band) < band]
    if len(on_plane) < 50:
        return direction
    normal = np.linalg.eigh(np.cov(on_plane.T))[1][:, 0]
    return normal * np.sign(normal @ direction) if abs(normal @ direction) > _SAME_DIRECTION else direction
