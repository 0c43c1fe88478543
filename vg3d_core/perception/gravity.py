"""Estimate which way is up."""

from collections.abc import Sequence

import numpy as np

from vg3d_core.io.pointcloud2 import is_optical
from vg3d_core.perception.surface import Surface
from vg3d_core.scene import CameraView

TRUSTED_TILT = np.cos(np.radians(3))

_SAMPLES = 8_000
_TRIALS = 400
_SAME_DIRECTION = np.cos(np.radians(9))
_FARTHEST_VIEW_M = 12
_Z = np.array([0.0, 0.0, 1.0])
_ALONG_Z, _NEAR_Z, _CAMERA_TRUST = 7.0, 4.0, 8.0


def looks_like_a_view(surface: Surface, origin: np.ndarray) -> bool:
    """Whether a cloud of unknown frame is a camera's: in a narrow cone along z from `origin`, and not level."""
    xyz = surface.xyz - origin
    depth = xyz[:, 2] * np.sign(np.median(xyz[:, 2]))
    if np.mean(np.abs(xyz[:, :2]).max(1) < 1.2 * depth) < 0.995 or np.median(depth) > _FARTHEST_VIEW_M:
        return False
    is_flat = np.abs(surface.normals[:, 2]) > _SAME_DIRECTION
    if is_flat.mean() < 0.15 or abs(plane_normal(surface, np.array([0.0, 0.0, 1.0]))[2]) < TRUSTED_TILT:
        return True
    # Things stand above a level surface, but lie on the camera's side of a surface that it faces.
    relief = xyz[~is_flat, 2] - np.median(xyz[is_flat, 2])
    return bool(np.median(xyz[:, 2]) > 0 and np.sum(relief < -0.02) > 4 * np.sum(relief > 0.02))


def up_in_view(surface: Surface, origin: np.ndarray) -> np.ndarray:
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
    return plane_normal(surface, trials[best])


def up_in_map(surface: Surface, views: Sequence[CameraView]) -> np.ndarray:
    """(3,) up for a cloud in a world's frame: z itself, unless its surfaces clearly show a tilt or another axis."""
    stride = len(surface.xyz) // _SAMPLES + 1
    xyz, normals = surface.xyz[::stride], surface.normals[::stride].astype(np.float32)
    planes = _main_directions(normals)
    if not planes:
        return _Z
    options = [sign * normal for normal in planes for sign in (1, -1)]
    scores = [_convention(option) for option in options]
    if max(option[2] for option in options) <= TRUSTED_TILT:
        options, scores = [*options, _Z], [*scores, _NEAR_Z]
    spacing = surface.voxel_size_m * np.sqrt(stride)
    cameras = [view.pose[:3, :3] for view in views if view.K is not None or is_optical(view.frame_id)]
    for number, option in enumerate(options):
        scores[number] += _likeness_to_up(xyz, normals, spacing, option)
        if cameras:  # they are held upright, and may look down
            right, down, _ = np.mean([(abs(x), y, z) for x, y, z in option @ cameras], axis=0)
            scores[number] -= _CAMERA_TRUST * (right + down)
    best = options[int(np.argmax(scores))]
    up = plane_normal(surface, best)
    axis = np.round(up)
    return axis if np.abs(axis).sum() == 1 and max(up @ axis, best @ axis) > TRUSTED_TILT else up


def _main_directions(normals: np.ndarray) -> list[np.ndarray]:
    """The normals (3,) of up to four large families of planes. None if the cloud has nothing flat."""
    trials = normals[:: len(normals) // _TRIALS + 1]
    agrees = np.abs(trials @ normals.T) > _SAME_DIRECTION
    support = agrees.mean(1)
    directions: list[np.ndarray] = []
    while len(directions) < 4 and support.max() > (0.02 if directions else 0.08):
        best = support.argmax()
        total = np.sign(normals[agrees[best]] @ trials[best]) @ normals[agrees[best]].astype(float)
        directions.append(total / np.linalg.norm(total))
        support[np.abs(trials @ directions[-1]) > np.cos(np.radians(25))] = 0
    return directions


def _convention(direction: np.ndarray) -> float:
    """The log odds that a cloud's maker has put up this way."""
    if direction[2] > TRUSTED_TILT:
        return _ALONG_Z
    return _NEAR_Z if direction[2] > np.cos(np.radians(40)) or direction[1] > TRUSTED_TILT else 0.0


def _likeness_to_up(xyz: np.ndarray, normals: np.ndarray, spacing_m: float, direction: np.ndarray) -> float:
    """The log odds that `direction` is up: a low, wide scene of upright faces that stand on a floor.

    The weights are those of a logistic regression on real rooms, tabletops and views.
    """
    heights, facing = xyz @ direction, np.abs(normals @ direction)
    low, high = np.percentile(heights, [1, 99])
    heights, span = heights - low, max(high - low, 4 * spacing_m)
    band, is_flat = 0.05 * span + spacing_m / 2, facing > np.cos(np.radians(15))
    across = np.linalg.svd(direction[None])[2][1:]
    column = np.unique(np.floor(xyz @ across.T / (3 * spacing_m)) @ (1e6, 1), return_inverse=True)[1]
    columns = column.max() + 1

    fullest = (np.bincount((heights[is_flat].clip(0) / band).astype(int), minlength=1).argmax() + 0.5) * band
    steps = (heights - fullest)[~is_flat & (np.abs(heights - fullest) < 4 * spacing_m + band)]
    return float(
        8.6 * np.mean(facing < 0.2)
        + 4.1 * np.sqrt(len(np.unique(column[is_flat & (heights < band)])) / columns)
        + 1.7 * np.sign(steps).sum() / (len(steps) + 20)
        - 2.1 * heights.mean() / span
        - 3.4 * np.log(span / (3 * spacing_m * np.sqrt(columns)))
        - 2.8 * np.clip(span - 3, 0, 1.5)
        - 3.1 * np.sqrt(np.mean(heights < 2 * band))
    )


def floor_normal(surface: Surface, up: np.ndarray) -> np.ndarray:
    """(3,) the normal of the floor or the table, if it is nearly `up`; else `up`."""
    normal = plane_normal(surface, up)
    flat, level = (np.sum(np.abs(surface.normals @ direction) > _SAME_DIRECTION) for direction in (normal, up))
    return normal if normal @ up > TRUSTED_TILT or (normal @ up > np.cos(np.radians(20)) and flat > 1.1 * level) else up


def plane_normal(surface: Surface, guess: np.ndarray) -> np.ndarray:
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
