"""A simulated RGB-D scanner."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numba
import numpy as np

from vg3d_core.synthetic.mesh import Mesh, join

_HALF_VIEW = np.array([0.58, 0.435])  # tangents of half the field of view
_RANGE_M = (0.25, 4.5)


@dataclass
class Item:
    """An object in place. `color` (3,) is its mean from 0 to 255; `pattern` is how much that varies.

    If it has `print_axes` (3, 3), it is printed like a package, in panels that follow those columns.
    """

    label: str
    mesh: Mesh
    color: np.ndarray
    pattern: float = 0.06
    print_axes: np.ndarray | None = None


@dataclass
class LabelledCloud:
    """`xyz` (N, 3) metres, z up; `rgb` (N, 3) uint8; `instance` (N,), an index into `labels` or -1 if unknown.

    `viewpoints` (K, 3) are where the camera stood, if that is known.
    """

    xyz: np.ndarray
    rgb: np.ndarray
    instance: np.ndarray
    labels: list[str]
    viewpoints: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))

    def select(self, kept: np.ndarray) -> "LabelledCloud":
        return replace(self, xyz=self.xyz[kept], rgb=self.rgb[kept], instance=self.instance[kept])


def scan(
    items: Sequence[Item],
    eyes: np.ndarray,
    targets: np.ndarray,
    width: int,
    noise: float,
    random: np.random.Generator,
    unevenness: float = 1.0,
) -> LabelledCloud:
    """What cameras `width` pixels wide see from `eyes` (V, 3), looking at `targets` (V, 3).

    `noise` is the depth error at one metre, in metres; it grows with the distance. `unevenness` scales the
    patches of light and shade.
    """
    world = join(item.mesh for item in items)
    owner = np.repeat(np.arange(len(items)), [len(item.mesh.triangles) for item in items])
    rays = pixel_rays(width)
    points, faces = [], []
    for eye, target in zip(eyes, targets, strict=True):
        camera = camera_axes(eye, target)
        depth, face = render(world.triangles, camera, eye, rays)
        seen = depth < _RANGE_M[1]
        z = depth[seen] * (1 + noise * random.standard_normal(int(seen.sum())))
        points.append(np.column_stack([rays[seen] * z[:, None], z]) @ camera + eye)
        faces.append(face[seen])
    xyz, face = np.concatenate(points), np.concatenate(faces)
    rgb = paint(items, world, xyz, face, owner[face], unevenness, random)
    return LabelledCloud(xyz, rgb, owner[face], [item.label for item in items], eyes)


def pixel_rays(width: int) -> np.ndarray:
    """(H, W, 2) the x and y that each pixel's ray reaches at z = 1."""
    counts = (width, width * 3 // 4)
    return np.stack(np.meshgrid(*(np.linspace(-h, h, n) for h, n in zip(_HALF_VIEW, counts, strict=True))), -1)


def camera_axes(eye: np.ndarray, target: np.ndarray) -> np.ndarray:
    """(3, 3) whose rows are right, down and forward."""
    forward = (target - eye) / np.linalg.norm(target - eye)
    right = np.cross(forward, (0, 1e-6, 1))
    right /= np.linalg.norm(right)
    return np.stack([right, np.cross(forward, right), forward])


def paint(
    items: Sequence[Item],
    world: Mesh,
    xyz: np.ndarray,
    face: np.ndarray,
    instance: np.ndarray,
    unevenness: float,
    random: np.random.Generator,
) -> np.ndarray:
    """(N, 3) uint8: each item's colour, under shading, patches of light and a pattern of its own."""
    normals = np.cross(world.triangles[:, 1] - world.triangles[:, 0], world.triangles[:, 2] - world.triangles[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    lit = world.tints * (1 + 0.3 * np.abs(normals @ random.normal((0, 0, 0.8), 0.4)))[:, None]
    pixels = lit.astype(np.float32)[face]
    xyz = xyz.astype(np.float32)
    ripples = np.sin(xyz @ random.normal(0, (1.5, 1.5, 3, 3, 6, 6, 12, 12), (3, 8)).astype(np.float32))
    contrast = unevenness * random.uniform(0.04, 0.15)
    light = np.exp(contrast * (ripples + np.sin(3 * ripples[:, ::-1]) / 2).sum(1, keepdims=True) / 1.2)
    rgb = np.empty(xyz.shape, np.uint8)
    order = np.argsort(instance.astype(np.int16), kind="stable")
    for item, own in zip(items, np.split(order, np.bincount(instance, minlength=len(items)).cumsum()), strict=False):
        if len(own):
            frequency = random.uniform(5, 25) / np.clip(np.ptp(item.mesh.bounds(), axis=0).max(), 0.15, 1.0)
            waves = np.sin(xyz[own] @ random.normal(0, frequency, (3, 4)).astype(np.float32))
            blotches = np.tanh(2 * waves[:, :2] + 2 * np.sin(2.5 * waves[:, 2:] + 2 * ripples[own, 4:6]))
            patches = blotches @ (0.9 + random.normal(0, 0.35, (2, 3)))
            shade = pixels[own] * light[own] * np.exp(item.pattern * patches)
            if item.print_axes is not None:
                shade *= _printed_panels(xyz[own] @ item.print_axes, random)
            rgb[own] = (shade * (item.color / shade.mean(0))).clip(0, 255)
    return rgb


def _printed_panels(xyz: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(N, 3) tints for points (N, 3) along a package's own axes: bands, labels and lettering."""
    unit = (xyz - xyz.min(0)) / (np.ptp(xyz, axis=0) + 1e-6)
    tints = np.ones_like(unit)
    for _ in range(random.integers(1, 8)):
        reach = np.where(random.random(3) < 0.45, 1, random.uniform(0.08, 0.4, 3))
        inside = (np.abs(unit - random.random(3)) < reach).all(1)
        if random.random() < 0.3:
            inside &= np.sin(xyz @ random.normal(0, 250, (3, 3))).sum(1) > 0
        tints[inside] = random.lognormal(0, 0.55) * random.lognormal(0, 0.35, 3)
    return tints


@numba.njit(cache=True)
def render(
    triangles: np.ndarray, camera: np.ndarray, eye: np.ndarray, rays: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (H, W) depth and triangle index along the `pixel_rays`."""
    height, width = rays.shape[:2]
    depth, face = np.full((height, width), np.inf), np.zeros((height, width), np.int64)
    corner, edge = np.empty((3, 3)), np.empty((3, 3))
    for index in range(len(triangles)):
        left, right, top, bottom, behind = 1e9, -1e9, 1e9, -1e9, 0
        for k in range(3):
            for axis in range(3):
                corner[k, axis] = 0.0
                for j in range(3):
                    corner[k, axis] += camera[axis, j] * (triangles[index, k, j] - eye[j])
            behind += corner[k, 2] < _RANGE_M[0]
            z = max(corner[k, 2], 1e-4)
            column = (corner[k, 0] / z / _HALF_VIEW[0] + 1) * (width - 1) / 2
            row = (corner[k, 1] / z / _HALF_VIEW[1] + 1) * (height - 1) / 2
            left, right, top, bottom = min(left, column), max(right, column), min(top, row), max(bottom, row)
        if behind == 3 or right < 0 or left > width or bottom < 0 or top > height:
            continue
        if behind:
            left, right, top, bottom = 0.0, 1e9, 0.0, 1e9
        for k in range(3):
            a, b = (k + 1) % 3, (k + 2) % 3
            for axis in range(3):
                u, v = (axis + 1) % 3, (axis + 2) % 3
                edge[k, axis] = corner[a, u] * corner[b, v] - corner[a, v] * corner[b, u]
        volume = edge[0, 0] * corner[0, 0] + edge[0, 1] * corner[0, 1] + edge[0, 2] * corner[0, 2]
        for y in range(max(int(np.ceil(top)), 0), min(int(bottom) + 1, height)):
            for x in range(max(int(np.ceil(left)), 0), min(int(right) + 1, width)):
                total, inside = 0.0, True
                for k in range(3):
                    weight = edge[k, 0] * rays[y, x, 0] + edge[k, 1] * rays[y, x, 1] + edge[k, 2]
                    total += weight
                    inside &= weight * volume >= 0
                if inside and total != 0 and _RANGE_M[0] < volume / total < depth[y, x]:
                    depth[y, x], face[y, x] = volume / total, index
    return depth, face
