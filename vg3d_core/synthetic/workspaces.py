"""Labelled clouds of what an arm has before it: heaps on a table or the floor, in a tote or on a shelf."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from vg3d_core.perception.voxels import group_means, voxelize
from vg3d_core.synthetic.catalogue import Catalogue
from vg3d_core.synthetic.depth_camera import depth_frame
from vg3d_core.synthetic.heaps import random_heap
from vg3d_core.synthetic.mesh import Mesh, block, join, lathe
from vg3d_core.synthetic.rooms import furnished_shape
from vg3d_core.synthetic.scanner import Item, LabelledCloud, scan
from vg3d_core.synthetic.shapes import build_shape

_FURNITURE_SIZES_M = {
    "chair": (0.52, 0.55, 0.88),
    "office chair": (0.62, 0.62, 1.0),
    "cabinet": (0.8, 0.45, 0.9),
    "trash can": (0.3, 0.3, 0.4),
    "box": (0.45, 0.35, 0.3),
    "table": (1.1, 0.7, 0.73),
}


def workspace_scan(catalogue: Catalogue, random: np.random.Generator) -> LabelledCloud:
    """One view or a few fused ones, of the work surface alone or with the room around it."""
    kind = random.choice(["table", "floor", "tote", "shelf"], p=[0.62, 0.06, 0.15, 0.17])
    height = 0.0 if kind == "floor" else random.uniform(0.4, 0.9)
    top = random.uniform((0.7, 0.55), (1.6, 1.1))
    items = [] if kind in ("floor", "shelf") else [_table(top, height, random)]
    if kind == "shelf":
        things, pitch = _shelf(catalogue, random), random.uniform(0, 35)
    elif kind == "tote":
        things, pitch = _tote(catalogue, random), random.uniform(50, 89)
    else:
        things = random_heap(
            np.append(top, 0.45), int(random.integers(2, 22)), random.uniform(0, 0.9), catalogue, random
        )
        pitch = random.uniform(25, 60) if random.random() < 0.8 else random.uniform(60, 89)
    items += _moved(things, (0, 0, height))
    has_room = kind == "floor" or random.random() < 0.45
    if has_room:
        items += _surroundings(top, catalogue, random)

    views = random.choice([1, 1, 1, 1, 3, 4])
    heading = random.normal(0, 0.2 if kind == "shelf" else 0.6)
    distance = random.uniform(0.55, 1.15) * (random.uniform(1, 1.5) if has_room else 1)
    frames = []
    for view in range(views):
        turn = heading + (view > 0) * random.normal(0, 0.35 if kind == "shelf" else 0.9)
        tilt = np.radians(pitch)
        target = random.normal((0, 0, height + (0.2 if kind == "shelf" else 0.03)), (0.07, 0.07, 0.03))
        eye = target + distance * np.array([np.sin(turn) * np.cos(tilt), -np.cos(turn) * np.cos(tilt), np.sin(tilt)])
        frames.append(depth_frame(items, eye, target, 360 if views == 1 else 240, random))
    cloud = frames[0] if views == 1 else _fused(frames, random)
    if has_room and random.random() < 0.4:
        ranges = np.linalg.norm(cloud.xyz - eye, axis=1)
        return cloud.select(ranges < distance * random.uniform(1.2, 1.8))
    return cloud.select(cloud.xyz[:, 2] > height - 0.03) if not has_room and random.random() < 0.7 else cloud


def blocks_scan(random: np.random.Generator) -> LabelledCloud:
    """One view of a table with small plain solids, in groups that touch and stand on one another."""
    top, height = random.uniform((0.6, 0.5), (1.3, 0.9)), random.uniform(0.4, 0.8)
    table = build_shape("table", np.append(top * (1, 1.2), height), random).moved((0, 0, height / 2))
    items = [_plain("table", table, random)]
    for place in random.permutation([(x, y) for x in (-0.21, 0, 0.21) for y in (-0.12, 0.12)])[: random.integers(3, 7)]:
        yaw = random.uniform(0, np.pi)
        items += [replace(item, mesh=item.mesh.turned(yaw).moved((*place, height))) for item in _blocks(random)]
    if random.random() < 0.3:
        items.append(_plain("floor", block((-1, -1, -0.01), (1, 1, 0)), random))
    heading, pitch = random.uniform(0, 2 * np.pi), random.uniform(0.5, 1.4)
    target = random.normal((0, 0, height), 0.03)
    eye = target + random.uniform(0.5, 1.1) * np.cos(pitch) * np.array(
        [np.cos(heading), np.sin(heading), np.tan(pitch)]
    )
    if random.random() < 0.6:
        return depth_frame(items, eye, target, 440, random)
    return scan(items, eye[None], target[None], 440, random.uniform(0, 0.002), random, random.uniform(0, 0.6))


def _blocks(random: np.random.Generator) -> list[Item]:
    """A few solids about the origin, each against or on an earlier one."""
    side = random.uniform(0.027, 0.06)
    items: list[Item] = []
    for _ in range(random.integers(1, 7)):
        label = str(random.choice(["box", "can", "ball"], p=[0.7, 0.18, 0.12]))
        size = side * (random.uniform(0.8, 1.5, 3) if random.random() < 0.5 else np.ones(3))
        size = size if label == "box" else size[[0, 0, 2 * (label == "can")]]
        center = size * (0, 0, 0.5)
        if items:
            low, high = items[random.integers(len(items))].mesh.bounds()
            axis = random.integers(3)
            center[:2] = (low + high)[:2] / 2 + random.uniform(-0.4, 0.4, 2) * side * random.choice([0.3, 1])
            center[axis] = high[axis] + size[axis] / 2
        bounds = [item.mesh.bounds() for item in items]
        if not any(
            ((center - size / 2 < high - 1e-4) & (center + size / 2 > low + 1e-4)).all() for low, high in bounds
        ):
            shape = build_shape(label, size, random).moved(center)
            items.append(Item(label, shape, random.uniform(20, 235, 3), random.uniform(0, 0.06)))
    return items


def _moved(items: list[Item], offset: ArrayLike) -> list[Item]:
    return [replace(item, mesh=item.mesh.moved(offset)) for item in items]


def _plain(label: str, mesh: Mesh, random: np.random.Generator) -> Item:
    color = random.uniform(40, 220) * random.lognormal(0, 0.3 if label == "storage bin" else 0.1, 3)
    return Item(label, mesh, color.clip(0, 245), random.lognormal(np.log(0.04), 0.8))


def _table(top: np.ndarray, height: float, random: np.random.Generator) -> Item:
    slab = block((*-top / 2, height - 0.03), (*top / 2, height))
    under = build_shape("desk", np.append(top * 0.9, height - 0.02), random).moved((0, 0, height / 2 - 0.01))
    return _plain("table", join([slab, under]) if random.random() < 0.5 else slab, random)


def _tote(catalogue: Catalogue, random: np.random.Generator) -> list[Item]:
    size, taper = random.uniform((0.35, 0.28, 0.08), (0.65, 0.42, 0.25)), random.uniform(0.82, 0.97)
    profile = [(0, 0.02), (taper, 0.02), (1, 1), (1.07, 1), (1.07, 0.9), (taper + 0.02, 0)]
    tote = lathe(profile, sides=4).fitted((0, 0, size[2] / 2), size * (1.07, 1.07, 1))
    things = random_heap(size * taper + (0, 0, 0.1), int(random.integers(2, 16)), 0.9, catalogue, random)
    return [_plain("storage bin", tote, random), *_moved(things, (0, 0, 0.02 * size[2]))]


def _shelf(catalogue: Catalogue, random: np.random.Generator) -> list[Item]:
    """Three rows of bins, open toward -y. The middle row's floor is z = 0."""
    columns = random.choice([1, 2, 3])
    size, t = random.uniform((0.8 / columns, 0.25, 0.22), (1.0 / columns, 0.42, 0.4)), random.uniform(0.006, 0.025)
    (w, d, h), half = size, size[0] * columns / 2
    boards = [block((-half, -d / 2, z - t), (half, d / 2, z)) for z in np.arange(-1, 3) * h]
    boards += [block((x - t / 2, -d / 2, -h), (x + t / 2, d / 2, 2 * h)) for x in np.arange(columns + 1) * w - half]
    boards += [block((-half, d / 2, -h), (half, d / 2 + t, 2 * h))] if random.random() < 0.8 else []
    items = [_plain("shelf", join(boards), random)]
    for x in (np.arange(columns) + 0.5) * w - half:
        for z in (-h, 0, h):
            count = random.integers(1 if z == 0 else 0, 12 // columns + 1)
            items += _moved(random_heap(size - t, count, 0.35, catalogue, random), (x, 0, z))
    return items


def _surroundings(top: np.ndarray, catalogue: Catalogue, random: np.random.Generator) -> list[Item]:
    back = top[1] / 2 + random.choice([0.02, random.uniform(0.3, 2)])
    items = [_plain("floor", block((-3, -2, -0.01), (3, back, 0)), random)]
    items.append(_plain("wall", block((-3, back, 0), (3, back + 0.05, 2.4)), random))
    for x in random.permutation([-2.2, -1.4, 0, 1.4, 2.2])[: random.integers(4)]:
        label = str(random.choice(list(_FURNITURE_SIZES_M)))
        size = np.array(_FURNITURE_SIZES_M[label]) * random.lognormal(0, 0.08, 3)
        if x or back > top[1] / 2 + size[1]:
            shape = furnished_shape(label, size, catalogue, random).turned(random.normal(0, 0.3))
            items.append(_plain(label, shape.moved((x, back - size[1] * 0.6, size[2] / 2)), random))
    return items


def _fused(frames: list[LabelledCloud], random: np.random.Generator) -> LabelledCloud:
    """The frames in one voxel map, each with an error in its pose and an exposure of its own."""
    error_m = random.uniform(0.0005, 0.004)
    xyz = np.concatenate([frame.xyz + random.normal(0, error_m, 3) for frame in frames])
    rgb = np.concatenate([frame.rgb * random.lognormal(0, 0.08) for frame in frames])
    instance = np.concatenate([frame.instance for frame in frames])
    cell, first = voxelize(xyz, random.uniform(0.004, 0.011))
    colors = group_means(rgb, cell).clip(0, 255).astype(np.uint8)
    viewpoints = np.concatenate([frame.viewpoints for frame in frames])
    return LabelledCloud(group_means(xyz, cell), colors, instance[first], frames[0].labels, viewpoints)
