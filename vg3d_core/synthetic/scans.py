"""Labelled clouds of generated rooms and tabletops, with the flaws of real scans."""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from vg3d_core.datasets.referit import Row
from vg3d_core.perception.classes import STRUCTURE
from vg3d_core.perception.voxels import group_means, voxelize
from vg3d_core.synthetic.catalogue import Catalogue
from vg3d_core.synthetic.mesh import block
from vg3d_core.synthetic.rooms import furnish, furnished_shape, pattern_of
from vg3d_core.synthetic.scanner import Item, LabelledCloud, scan
from vg3d_core.synthetic.tabletops import random_tabletop


def room_scan(
    layout: Row, catalogue: Catalogue, random: np.random.Generator, single_view_share: float = 0.08
) -> LabelledCloud:
    """A fused walk through a furnished layout or, now and then, a single view of it."""
    items, lowest_seen = furnish(layout, catalogue, random)
    bounds = np.array([item.mesh.bounds() for item in items])
    low, high = bounds[:, 0].min(0), bounds[:, 1].max(0)
    views = int(np.clip(np.prod((high - low)[:2]) * 1.6, 30, 60))
    looked_at = random.permutation(np.resize(np.arange(len(items)), max(views, len(items))))[:views]
    targets = random.uniform(bounds[looked_at, 0], bounds[looked_at, 1] + 1e-6)
    targets[::3] = random.uniform(low, (*high[:2], low[2] + 0.3), targets[::3].shape)
    spots = random.uniform(low + 0.15 * (high - low), high - 0.15 * (high - low), (views, 8, 3))
    spots[..., 2] = low[2] + random.uniform(1.2, 1.8, (views, 8))
    eyes = spots[np.arange(views), np.abs(np.linalg.norm(spots - targets[:, None], axis=2) - 2.0).argmin(1)]
    if random.random() < single_view_share:
        farthest = np.linalg.norm(eyes - targets, axis=1).argmax()
        return _warped(scan(items, eyes[[farthest]], targets[[farthest]], 280, 0.003, random), 0.004, random)
    cloud = scan(items, eyes, targets, 96, random.uniform(0.001, 0.003), random)
    return _warped(_fused(cloud.select(cloud.xyz[:, 2] > lowest_seen[cloud.instance] - 0.03), random), 0.005, random)


def tabletop_scan(catalogue: Catalogue, random: np.random.Generator) -> LabelledCloud:
    """One or a few views of a table: cropped to its top, or with the floor and a wall behind."""
    top = random_tabletop(random, clutter=3)
    items: list[Item] = []
    for label, center, size, yaw, color in zip(top.labels, top.centers, top.sizes, top.yaws, top.colors, strict=True):
        shape = furnished_shape("object" if random.random() < 0.1 and items else label, size, catalogue, random)
        if not items:
            shape = block(-size / 2 * (1, 1, -0.9), size / 2) if random.random() < 0.7 else shape
        muted = color + random.uniform(0, 0.6) * (random.uniform(60, 200) - color)
        items.append(Item(label, shape.turned(yaw).moved(center), muted, pattern_of(label, random) * 1.3))
    height = top.sizes[0, 2]
    if random.random() < 0.35:
        gray = random.uniform(60, 200, (2, 1)) * random.lognormal(0, 0.04, (2, 3))
        wall = block((-2, random.uniform(0.8, 1.5), 0), (2, 1.6, 2.4)).turned(np.arctan2(*top.viewpoint[:2] * (1, -1)))
        items += [Item("floor", block((-1.6, -1.6, -0.01), (1.6, 1.6, 0)), gray[0]), Item("wall", wall, gray[1])]
    views = random.choice([1, 1, 1, 3])
    eyes = top.viewpoint + random.normal(0, 0.25, (views, 3)) * (np.arange(views) > 0)[:, None] * (2, 2, 0.3)
    targets = random.normal((0, 0, height), (0.08, 0.08, 0.02), (views, 3))
    cloud = scan(items, eyes, targets, int(320 / views**0.4), random.uniform(0.0005, 0.002), random)
    if random.random() < 0.5 and len(items) == len(top.labels):
        cloud = cloud.select(cloud.xyz[:, 2] > height - 0.02)
    cloud.rgb = np.roll(cloud.rgb, random.integers(-3, 4), axis=0)  # colour is seldom registered exactly
    return _warped(cloud, 0.0015, random)


def _fused(cloud: LabelledCloud, random: np.random.Generator) -> LabelledCloud:
    """Overlapping views merged as a mapper does: thinned, with edges rounded and colours bleeding."""
    cell, first = voxelize(cloud.xyz, random.uniform(0.02, 0.028))
    values = group_means(np.column_stack([cloud.xyz, cloud.rgb]), cell).astype(np.float32)
    kept = random.permutation(len(first))[: random.integers(32_000, 70_000)]
    values = values[np.sort(kept)]
    distances, near = cKDTree(values[:, :3], balanced_tree=False).query(values[:, :3], min(5, len(values)))
    near = np.where(distances < 0.07, near, near[:, :1])
    values += random.uniform(0.3, 0.9) * (values[near].mean(1) - values)
    values[:, :3] += random.normal(0, random.uniform(0.001, 0.006), (len(values), 3))
    block_of_point, _ = voxelize(values[:, :3] @ random.normal(0, 0.6, (3, 3)), 0.2)
    exposure = random.lognormal(0, 0.08, len(values))[block_of_point] * random.lognormal(0, 0.05, len(values))
    values[:, 3:] = (values[:, 3:] * exposure[:, None] + random.normal(0, 2, (len(values), 3))).clip(0, 255)
    return LabelledCloud(
        values[:, :3], values[:, 3:].astype(np.uint8), cloud.instance[first[np.sort(kept)]], cloud.labels
    )


def _warped(cloud: LabelledCloud, amplitude_m: float, random: np.random.Generator) -> LabelledCloud:
    """Real surfaces are never flat: add long bends and short ripples."""
    xyz = cloud.xyz.astype(np.float32)
    for frequency, share in ((1.5, 2.0), (7.0, 1.0), (20.0, 0.55)):
        waves = np.sin(xyz @ random.normal(0, frequency, (3, 4)).astype(np.float32))
        xyz = xyz + waves @ random.normal(0, amplitude_m * share * random.uniform(0.3, 1.3), (4, 3)).astype(np.float32)
    lumpiness = random.lognormal(0, 0.5, len(cloud.labels)) * [0.3 if name in STRUCTURE else 1 for name in cloud.labels]
    lumps = np.sin(xyz @ random.normal(0, 0.11 / amplitude_m, (3, 6)).astype(np.float32)) @ random.normal(
        0, 0.7, (6, 3)
    )
    xyz = (xyz + lumps * amplitude_m * lumpiness[cloud.instance, None]).astype(np.float32)
    return replace(cloud, xyz=xyz)
