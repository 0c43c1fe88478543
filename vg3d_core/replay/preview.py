"""A small sample of a scene's cloud, for the report and for the bag of markers."""

import base64
from typing import Any

import numpy as np

from vg3d_core.scene import Scene

Preview = dict[str, Any]

# A point takes 12 bytes in the page.
_TOTAL_POINTS, _MOST_POINTS, _LEAST_POINTS = 900_000, 60_000, 1_000
_STEPS = 65535


def points_per_scene(scenes: int) -> int:
    return int(np.clip(_TOTAL_POINTS // max(scenes, 1), _LEAST_POINTS, _MOST_POINTS))


def make_preview(scene: Scene, count: int) -> Preview:
    """Plain values: a point is `low + step * xyz`, in the scene's frame. Small objects get more than their share."""
    assert scene.cloud is not None
    xyz, random = scene.cloud.xyz, np.random.default_rng(0)
    valid = np.flatnonzero(np.isfinite(xyz).all(1) & xyz.any(1))
    objects = [obj for obj in scene.objects if not obj.is_alternative]
    share = count // 2 // max(len(objects), 1)
    chosen = np.concatenate([valid[:0], *(random.permutation(obj.indices)[:share] for obj in objects)])
    chosen = np.union1d(chosen, random.permutation(valid)[: count - len(chosen)])
    distances = np.abs(xyz[chosen] - np.median(xyz[chosen], axis=0)).max(1)
    chosen = chosen[distances <= 5 * np.percentile(distances, 95)]  # a stray point would coarsen all the others
    points = xyz[chosen].astype(float)
    low = points.min(0)
    step = max(float((points - low).max()), 1e-3) / _STEPS
    return {
        "low": low.tolist(),
        "step": step,
        "xyz": _text(np.round((points - low) / step).astype("<u2")),
        "rgb": None if scene.cloud.rgb is None else _text(scene.cloud.rgb[chosen]),
        "axes": scene.axes.tolist(),
        "viewpoint": None if scene.viewpoint is None else np.asarray(scene.viewpoint).tolist(),
    }


def points_of(preview: Preview) -> tuple[np.ndarray, np.ndarray | None]:
    """(N, 3) metres, and (N, 3) uint8 or None."""
    steps = np.frombuffer(base64.b64decode(preview["xyz"]), "<u2").reshape(-1, 3)
    rgb = preview["rgb"] and np.frombuffer(base64.b64decode(preview["rgb"]), np.uint8).reshape(-1, 3)
    return preview["low"] + preview["step"] * steps, rgb


def _text(values: np.ndarray) -> str:
    return base64.b64encode(values.tobytes()).decode()
