"""A generated living room with a desk corner, scanned into raw points, and questions about it."""

from dataclasses import dataclass

import numpy as np

from vg3d_core.perception.voxels import group_means, voxelize
from vg3d_core.scene import Box, Cloud
from vg3d_core.synthetic.mesh import block
from vg3d_core.synthetic.scanner import Item, scan
from vg3d_core.synthetic.shapes import build_shape

_HALF_ROOM = np.array([2.8, 2.2])
_WALL_HEIGHT_M = 2.3
_SPACING_M = 0.02

# Name, then: class; x and y of the centre and z of the base; width, depth and height; degrees turned; colour.
# fmt: off
_FURNITURE = {
    "couch": ("couch", (-0.9, 1.7, 0), (2.1, 0.92, 0.86), 0, (70, 98, 128)),
    "pillow": ("pillow", (-1.45, 1.68, 0.46), (0.46, 0.3, 0.36), 0, (205, 160, 70)),
    "picture over the couch": ("picture", (-0.9, 2.18, 1.25), (0.95, 0.04, 0.65), 0, (150, 110, 85)),
    "other picture": ("picture", (-2.78, -1.2, 1.2), (0.55, 0.04, 0.7), 90, (85, 120, 105)),
    "coffee table": ("coffee table", (-0.9, 0.4, 0), (1.1, 0.6, 0.43), 0, (135, 95, 62)),
    "end table": ("end table", (-2.38, 1.8, 0), (0.58, 0.42, 0.56), 0, (110, 78, 55)),
    "lamp": ("lamp", (-2.38, 1.8, 0.56), (0.34, 0.34, 0.58), 0, (225, 205, 160)),
    "bookshelf": ("bookshelf", (-2.62, 0.2, 0), (1.1, 0.34, 1.8), 90, (135, 105, 80)),
    "desk": ("desk", (1.65, 1.83, 0), (1.5, 0.7, 0.75), 0, (170, 135, 95)),
    "monitor": ("monitor", (1.65, 1.95, 0.75), (0.56, 0.18, 0.45), 0, (42, 44, 48)),
    "chair at the desk": ("chair", (1.6, 1.05, 0), (0.54, 0.56, 0.9), 170, (150, 60, 52)),
    "chair by the bookshelf": ("chair", (-1.85, -1.0, 0), (0.54, 0.56, 0.9), 110, (150, 60, 52)),
    "chair by the door": ("chair", (1.9, -1.6, 0), (0.54, 0.56, 0.9), 200, (150, 60, 52)),
    "bin by the desk": ("trash can", (0.6, 1.9, 0), (0.32, 0.28, 0.4), 0, (60, 62, 66)),
    "bin by the door": ("trash can", (2.55, -1.2, 0), (0.32, 0.28, 0.4), 90, (60, 62, 66)),
    "door": ("door", (2.75, -0.4, 0), (0.92, 0.1, 2.03), 270, (140, 102, 68)),
}
# fmt: on

_QUESTIONS = {
    "the chair closest to the bookshelf": "chair by the bookshelf",
    "the table with a lamp on it": "end table",
    "pick up the trash can next to the desk": "bin by the desk",
    "find the chair in front of the monitor": "chair at the desk",
}


@dataclass
class DemoScene:
    """`questions` pairs each sentence with the true box. The pipeline gets the cloud alone."""

    cloud: Cloud
    questions: list[tuple[str, Box]]


def demo_scene(seed: int = 0) -> DemoScene:
    """The same layout for every `seed`, with other furniture shapes and another scan."""
    random = np.random.default_rng(seed)
    items = {
        name: Item(
            label,
            build_shape(label, np.array(size), random)
            .turned(np.radians(turn))
            .moved(np.add(base, (0, 0, size[2] / 2))),
            np.array(color, float),
            pattern=0.25 if label == "picture" else 0.04,
        )
        for name, (label, base, size, turn, color) in _FURNITURE.items()
    }
    corners = _HALF_ROOM * [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    shell = [Item("floor", block((*corners[0], 0), (*corners[2], 0)), np.array([168.0, 150, 128]), 0.03)]
    shell += [
        Item("wall", block((*start, 0), (*end, _WALL_HEIGHT_M)), np.array([200.0, 196, 186]), 0.01)
        for start, end in zip(corners, np.roll(corners, 1, axis=0), strict=True)
    ]

    angles = np.linspace(0, 6 * np.pi, 64, endpoint=False)
    eyes = np.column_stack([1.5 * np.cos(angles), 1.0 * np.sin(angles) - 0.1, np.full(len(angles), 1.55)])
    headings = angles + np.resize([0, 2.2, -2.2, 0.6], len(angles))
    sights = np.column_stack([np.cos(headings), np.sin(headings), np.resize([-0.1, -0.5, -0.9], len(angles))])
    views = scan([*items.values(), *shell], eyes, eyes + sights, 200, 0.001, random, unevenness=0.25)
    voxel, _ = voxelize(views.xyz, _SPACING_M)
    cloud = Cloud(group_means(views.xyz, voxel).astype(np.float32), group_means(views.rgb, voxel))

    bounds = {name: items[name].mesh.bounds() for name in _QUESTIONS.values()}
    boxes = {name: Box((low + high) / 2, high - low) for name, (low, high) in bounds.items()}
    return DemoScene(cloud, [(sentence, boxes[name]) for sentence, name in _QUESTIONS.items()])
