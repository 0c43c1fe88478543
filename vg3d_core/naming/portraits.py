"""A picture of one object alone, on grey: cut out of a photo, or drawn from its points."""

import itertools
import math

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage
from scipy.spatial import ConvexHull

from vg3d_core.naming.photos import Photo
from vg3d_core.scene import Scene, SceneObject

SIDE = 160

_GREY = 128
_MARGIN = 0.1
_LEAST_SIDE = 16
_STRAY_SHARE = 0.1
_MAX_DRAWN_POINTS = 30_000


def cut_out(photo: Photo, place: int) -> np.ndarray:
    """(SIDE, SIDE, 3) uint8, of the object that is owner number `place` in the photo.

    Its outline is the hull of its pixels, less those of other objects: dark and shiny parts often have no depth.
    """
    rows, columns = _without_strays(photo.owner == place)
    corners = np.column_stack([columns, rows])
    if len(corners) > 3:
        corners = corners[ConvexHull(corners, qhull_options="QJ").vertices]
    hull = Image.new("1", photo.owner.shape[::-1])
    ImageDraw.Draw(hull).polygon([*map(tuple, corners.tolist()), tuple(corners[0].tolist())], fill=1, outline=1)
    mask = np.array(hull) & ((photo.owner == place) | (photo.owner < 0))

    side = math.ceil(max(np.ptp(rows), np.ptp(columns), _LEAST_SIDE / photo.cell) * (1 + 2 * _MARGIN))
    left, top = (int(values.min() + values.max() - side) // 2 for values in (columns, rows))
    square = (left, top, left + side, top + side)
    left, top, side = left * photo.cell, top * photo.cell, side * photo.cell
    alpha = Image.fromarray(mask.astype(np.uint8) * 255).crop(square).resize((side, side), Image.Resampling.BILINEAR)
    alpha = Image.fromarray(ndimage.maximum_filter(np.array(alpha), 5)).filter(ImageFilter.BoxBlur(1))
    pixels = Image.fromarray(photo.image).convert("RGBA").crop((left, top, left + side, top + side))
    grey = Image.new("RGBA", pixels.size, (_GREY, _GREY, _GREY, 255))
    alone = Image.composite(Image.alpha_composite(grey, pixels), grey, alpha)
    return np.array(alone.convert("RGB").resize((SIDE, SIDE), Image.Resampling.BICUBIC))


def _without_strays(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of a mask, without small patches that lie apart."""
    rows, columns = np.nonzero(mask)
    cells = ((rows - rows.min()) // 4, (columns - columns.min()) // 4)
    coarse = np.zeros((cells[0].max() + 1, cells[1].max() + 1), bool)
    coarse[cells] = True
    patch = ndimage.label(ndimage.binary_dilation(coarse))[0][cells]
    sizes = np.bincount(patch)
    is_kept = sizes[patch] >= _STRAY_SHARE * sizes.max()
    return rows[is_kept], columns[is_kept]


def draw(scene: Scene, obj: SceneObject) -> np.ndarray:
    """(SIDE, SIDE, 3) uint8: the coloured points of an object, upright, from the side on which they were seen."""
    assert scene.cloud is not None
    assert scene.cloud.rgb is not None
    indices = obj.indices[:: len(obj.indices) // _MAX_DRAWN_POINTS + 1]
    points = (scene.cloud.xyz[indices] - obj.box.center) @ scene.axes.T
    eye = _eye(scene, obj, points)
    forward = -eye / np.linalg.norm(eye)
    right = np.cross(forward, (0, 1, 0) if abs(forward[2]) > 0.99 else (0, 0, 1))
    right /= np.linalg.norm(right)
    seen = (points - eye) @ np.column_stack([np.cross(forward, right), right, forward])
    depth = seen[:, 2].clip(1e-3)
    places = seen[:, :2] / depth[:, None]
    low, high = np.percentile(places, (0.2, 99.8), axis=0)
    places = (places - (low + high) / 2) / max((high - low).max() * (1 + 2 * _MARGIN), 1e-6) + 0.5
    pixels = (places * SIDE).astype(int).clip(0, SIDE - 1)

    covered = len(np.unique(pixels[:, 0] // 8 * SIDE + pixels[:, 1] // 8)) * 8**2
    spacing = max(math.sqrt(covered / len(pixels)), 1)
    cells = tuple((pixels // math.ceil(2 * spacing)).T)
    nearest = np.full((SIDE, SIDE), np.inf)
    np.minimum.at(nearest, cells, depth)
    is_seen = depth < nearest[cells] + 0.01 + 0.15 * obj.box.size.max()

    canvas = np.zeros((SIDE, SIDE, 4), np.float32)
    np.add.at(
        canvas, tuple(pixels[is_seen].T), np.column_stack([scene.cloud.rgb[indices], np.ones(len(indices))])[is_seen]
    )
    sharp, soft = (ndimage.gaussian_filter(canvas, (width * spacing, width * spacing, 0)) for width in (0.45, 1.2))
    blend = sharp + 0.05 * soft
    alpha = (soft[..., 3:] * spacing**2 * 6 - 0.3).clip(0, 1)
    return (blend[..., :3] / blend[..., 3:].clip(1e-9) * alpha + _GREY * (1 - alpha)).astype(np.uint8)


def _eye(scene: Scene, obj: SceneObject, points: np.ndarray) -> np.ndarray:
    """(3,) from where to look, in the level frame and from the box's centre.

    With no known viewpoint, that is the direction from above in which they cover most, on the side of the box that
    holds more of them.
    """
    if scene.viewpoint is not None and (eye := scene.axes @ (scene.viewpoint - obj.box.center)).any():
        return eye
    reach = max(obj.box.size.max(), 0.05)
    sample, lean = points[:: len(points) // 2_000 + 1], points[:, :2].mean(0)
    first = math.atan2(lean[1], lean[0])

    def cover(turn: float, rise: float) -> float:
        sideways = (-math.sin(first + turn), math.cos(first + turn), 0)
        cells = sample @ np.column_stack([sideways, np.cross(direction(turn, rise), sideways)]) // (reach / 20)
        return len(np.unique(cells @ (1, 1_000))) * (1 + 0.05 * math.cos(turn))

    def direction(turn: float, rise: float) -> np.ndarray:
        return np.array([math.cos(first + turn), math.sin(first + turn), math.tan(rise)]) * math.cos(rise)

    angles = itertools.product(np.radians(range(0, 360, 45)), np.radians([30, 60]))
    return 4 * reach * direction(*max(angles, key=lambda pair: cover(*pair)))
