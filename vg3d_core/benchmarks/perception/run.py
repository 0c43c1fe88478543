"""Time `Grounder.perceive` against the project's targets."""

import resource
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vg3d_core.benchmarks.perception.camera import View, with_noise
from vg3d_core.errors import InputError
from vg3d_core.grounder import Grounder
from vg3d_core.io.npz import read_arrays
from vg3d_core.io.reading import reading
from vg3d_core.scene import Cloud, Scene
from vg3d_core.synthetic.demo_scene import demo_scene
from vg3d_core.synthetic.mesh import block
from vg3d_core.synthetic.scanner import Item
from vg3d_core.synthetic.shapes import build_shape

ROOM_POINTS = 250_000

_ON_THE_TABLE = {
    "box": (0.16, 0.07, 0.21),
    "bottle": (0.07, 0.07, 0.23),
    "mug": (0.12, 0.09, 0.1),
    "bowl": (0.16, 0.16, 0.07),
    "can": (0.07, 0.07, 0.12),
    "book": (0.2, 0.14, 0.035),
    "ball": (0.09, 0.09, 0.09),
    "cup": (0.08, 0.08, 0.1),
}


@dataclass(frozen=True)
class Row:
    """One figure, and the most that it should be. `segmented` counts the runs in which the segmenter ran."""

    measure: str
    value: float
    unit: str
    target: float
    objects: int | None = None
    segmented: int | None = None


def time_perception(grounder: Grounder, runs: int, view_file: Path | None = None) -> list[Row]:
    """Medians of `runs` calls after a warm-up. Each call gets a cloud with new noise.

    The view is a generated tabletop, or that of an RGB-D npz file.
    """
    random = np.random.default_rng(0)
    depth, rgb, K = _read_view(view_file) if view_file else _tabletop()
    grounder.warm_up_perception()

    def picture(depth: np.ndarray = depth) -> Cloud:
        return Cloud.from_rgbd(*with_noise(depth, rgb, random), K)

    def measure(name: str, target: float, make: Callable[[], Cloud], previous: Scene | None = None) -> Row:
        seconds, segmented = [], 0
        for _ in range(runs):
            cloud = make()
            start = time.perf_counter()
            scene = grounder.perceive(cloud, previous=previous)
            seconds.append(time.perf_counter() - start)
            segmented += scene.changes.segmented
        return Row(name, statistics.median(seconds), "s", target, len(scene.objects), segmented)

    room, size = demo_scene().cloud, f"{depth.shape[1]}x{depth.shape[0]}"
    seen = grounder.perceive(picture())
    small = measure(f"room of {ROOM_POINTS:,} points", 3, lambda: _resampled(room, ROOM_POINTS, random))
    large = measure("ten times the points", 12, lambda: _resampled(room, 10 * ROOM_POINTS, random))
    return [
        small,
        replace(large, value=large.value / small.value, unit="times as long"),
        measure(f"new {size} view, named", 2, picture),
        measure("the same view with a 3 cm thing more", 2, lambda: picture(_with_a_bump(depth, K)), seen),
        measure("the same view, unchanged", 0.2, picture, seen),
        Row("peak memory", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9, "GB", 4),
    ]


def _tabletop() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Depth (H, W) in metres, colour (H, W, 3) and K (3, 3) of eight things on a table that fills most of the view."""
    random = np.random.default_rng(0)
    items = [
        Item("table", block((-0.8, -0.5, -0.03), (0.8, 0.6, 0)), np.array([170.0, 140, 105])),
        Item("wall", block((-3, 0.9, -0.75), (3, 1, 2)), np.array([200.0, 196, 186])),
        Item("floor", block((-3, -1, -0.76), (3, 1, -0.75)), np.array([110.0, 110, 115])),
    ]
    for number, (label, size) in enumerate(_ON_THE_TABLE.items()):
        place = (0.22 * (number % 4) - 0.33, 0.2 - 0.38 * (number // 4), size[2] / 2)
        shape = build_shape(label, np.array(size), random).turned(random.uniform(0, np.pi)).moved(place)
        items.append(Item(label, shape, random.uniform(30, 220, 3), pattern=0.2))
    view = View(items, np.array([0, -0.75, 0.65]), np.zeros(3))
    return view.depth, view.rgb, view.K


def _read_view(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    with reading(path) as file:
        arrays = read_arrays(file, ("depth", "rgb", "K"), "NumPy archive")
        if len(arrays) < 3:
            raise InputError("A view needs the arrays depth, rgb and K.")
        cloud = Cloud.from_rgbd(**arrays)
    assert cloud.rgb is not None
    shape = arrays["depth"].shape
    return np.nan_to_num(cloud.xyz[:, 2]).reshape(shape), cloud.rgb.reshape(*shape, 3), arrays["K"]


def _with_a_bump(depth: np.ndarray, K: np.ndarray) -> np.ndarray:
    """The depth (H, W) with a square of 3 cm raised by as much, at the reading nearest to the picture's middle."""
    pixels = np.argwhere(depth > 0)
    row, column = pixels[np.abs(pixels - np.array(depth.shape) / 2).sum(1).argmin()]
    half = int(np.ceil(0.015 * K[0, 0] / depth[row, column]))
    raised = depth.copy()
    square = raised[max(row - half, 0) : row + half, max(column - half, 0) : column + half]
    square[square > 0] -= 0.03
    return raised


def _resampled(cloud: Cloud, count: int, random: np.random.Generator) -> Cloud:
    """`count` points, each a few millimetres from one of the cloud's."""
    chosen = np.sort(random.integers(len(cloud), size=count))
    xyz = cloud.xyz[chosen] + 0.003 * random.standard_normal((count, 3), np.float32)
    return Cloud(xyz, None if cloud.rgb is None else cloud.rgb[chosen])
