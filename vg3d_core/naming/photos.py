"""The camera pictures of a cloud, and where its objects are in them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from vg3d_core.scene import CameraView, Cloud, SceneObject

_MAX_VIEWS = 8
_MAX_PROJECTED_POINTS = 150_000
_DEPTH_SLACK_M, _DEPTH_SLACK_CELLS = 0.015, 3
_OTHER_COLOR = 70
_LEAST_AGREEMENT = 0.5
_NOBODY = -1


class Photo(NamedTuple):
    """An `image` (H, W, 3) uint8 and, for each square `cell` of pixels, the `owner` (h, w) seen there.

    An owner is a place in the list of objects, or -1. `clarity` (N,) is the share of each object that is seen.
    """

    image: np.ndarray
    owner: np.ndarray
    cell: int
    clarity: np.ndarray

    def areas(self) -> np.ndarray:
        """(N,) how many pixels show each object."""
        return np.bincount(self.owner.ravel() + 1, minlength=len(self.clarity) + 1)[1:] * self.cell**2


def photos_of(cloud: Cloud, objects: Sequence[SceneObject]) -> list[Photo]:
    """The cloud itself if it is an image, point for pixel; otherwise its views that have a picture."""
    owner = np.full(len(cloud), _NOBODY, np.int16)
    for place, obj in enumerate(objects):
        if not obj.is_alternative:
            owner[obj.indices] = place
    views = [view for view in cloud.views if view.image is not None][:_MAX_VIEWS]
    if (image := _as_image(cloud, views)) is not None:
        return [Photo(image, owner.reshape(image.shape[:2]), 1, np.ones(len(objects)))]
    kept = np.flatnonzero(owner != _NOBODY)
    kept = kept[:: len(kept) // _MAX_PROJECTED_POINTS + 1]
    colors = None if cloud.rgb is None else cloud.rgb[kept]
    return [_project(view, cloud.xyz[kept], colors, owner[kept], len(objects)) for view in views]


def has_colors(cloud: Cloud) -> bool:
    """Some drivers give every point one colour where there is no camera."""
    return cloud.rgb is not None and bool((cloud.rgb[:: len(cloud) // 10_000 + 1] != cloud.rgb[0]).any())


def _as_image(cloud: Cloud, views: list[CameraView]) -> np.ndarray | None:
    if cloud.rgb is None or not has_colors(cloud):
        return None
    for view in views:
        assert view.image is not None
        if np.array_equal(view.image.reshape(-1, 3), cloud.rgb):
            return view.image
    width = None if views else organised_width(cloud.xyz)
    return None if width is None else cloud.rgb.reshape(-1, width, 3)


def organised_width(xyz: np.ndarray) -> int | None:
    """The width at which points (N, 3) form an image: each lies beside the next one, and the one a row below."""
    count = len(xyz)
    widths = np.arange(max(32, math.isqrt(count // 3)), math.isqrt(count * 3) + 1)
    widths = widths[count % widths == 0]
    if not len(widths):
        return None
    sample = np.linspace(0, count - widths[-1] - 1, 2_000).astype(int)

    def gap(lag: int) -> float:
        gaps = np.linalg.norm(xyz[sample + lag] - xyz[sample], axis=1)
        gaps = gaps[np.isfinite(gaps) & (gaps > 0)]
        return float(np.percentile(gaps, 75)) if len(gaps) > 20 else math.inf

    with np.errstate(invalid="ignore"):
        width, beside = min(widths.tolist(), key=gap), gap(1)
        return width if gap(width) < 5 * beside < gap(width // 2) / 4 else None


def _project(view: CameraView, xyz: np.ndarray, colors: np.ndarray | None, owner: np.ndarray, count: int) -> Photo:
    """An object is not seen where nearer points cover it, nor where the picture has another colour than its points:
    it has moved since, or something that the cloud lacks stood before it."""
    assert view.image is not None
    assert view.K is not None
    size = np.array(view.image.shape[:2])
    projected = (xyz - view.position) @ view.pose[:3, :3] @ view.K.T
    pixels = projected[:, 1::-1] / projected[:, 2:].clip(1e-6) + 0.5
    inside = np.flatnonzero((projected[:, 2] > 0) & ((pixels >= 0) & (pixels < size)).all(1))
    pixels, depth, whose = pixels[inside].astype(int), projected[inside, 2], owner[inside]

    cell = _cell_size(pixels)
    cells = tuple((pixels // cell).T)
    nearest = np.full(-(-size // cell), np.inf)
    np.minimum.at(nearest, cells, depth)
    front = ndimage.grey_opening(nearest, 3)  # closes the gaps between near points
    is_seen = depth < front[cells] + _DEPTH_SLACK_M + _DEPTH_SLACK_CELLS * cell * depth / view.K[0, 0]
    clarity = np.bincount(whose[is_seen], minlength=count) / np.bincount(owner, minlength=count).clip(1)
    if colors is not None:
        difference = np.abs(view.image[tuple(pixels.T)].astype(np.int16) - colors[inside]).max(1)
        agreeing = np.bincount(whose[is_seen & (difference < _OTHER_COLOR)], minlength=count)
        agreement = agreeing / np.bincount(whose[is_seen], minlength=count).clip(1)
        clarity *= agreement * (agreement >= _LEAST_AGREEMENT)

    owners = np.full(nearest.shape, _NOBODY, np.int16)
    far_first = np.flatnonzero(is_seen)[np.argsort(-depth[is_seen])]
    owners[cells[0][far_first], cells[1][far_first]] = whose[far_first]
    owners = np.where(owners == _NOBODY, ndimage.grey_closing(owners, 3), owners)
    return Photo(view.image, owners, cell, clarity)


def _cell_size(pixels: np.ndarray) -> int:
    """The side of the smallest square that mostly holds a point, where there are points at all."""
    coarse = 32
    covered = len(np.unique(pixels[:, 0] // coarse * 2**16 + pixels[:, 1] // coarse)) * coarse**2
    return max(2, math.ceil(1.5 * math.sqrt(covered / max(len(pixels), 1))))
