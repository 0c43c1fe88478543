"""Where to look from, and what to cut away, so that the marked objects can be seen."""

import numpy as np
from scipy import ndimage

from vg3d_core.picture.camera import Camera
from vg3d_core.picture.surfels import Surfels

ELEVATION = np.radians(38)
AZIMUTHS = np.radians([base + turn for base in (270, 0, 90, 180) for turn in (-33, 33)])
CEILING_CUT_METRES = 2.15
WALL_STUB_METRES = 0.12
CELL_METRES = 0.08
WALL_DEPTH_CELLS = 8
TRIAL_POINTS = 25_000


def sensor_view(xyz: np.ndarray, boxes: np.ndarray, sensor: np.ndarray, size: tuple[int, int]) -> Camera | None:
    """What a camera at `sensor` saw of (N, 3) points and (B, 8, 3) box corners; None if they lie all around it."""
    rays = xyz - sensor
    rays = rays / np.maximum(np.linalg.norm(rays, axis=1, keepdims=True), 1e-9)
    forward = rays.mean(axis=0)
    if np.linalg.norm(forward) < 0.75:
        return None
    cosines = rays @ forward
    framed = np.vstack([xyz[cosines >= np.percentile(cosines, 0.5)], *boxes])
    return Camera.framing(sensor, forward, framed, size)


def overhead_view(
    surfels: Surfels, boxes: np.ndarray, spared: np.ndarray, size: tuple[int, int]
) -> tuple[Camera, Surfels]:
    """The clearest of eight views from above, and what is left without the ceiling and the near walls.

    Args:
        boxes: (B, 8, 3) corners of the boxes to show, the first above all. Their points are never cut away.
        spared: (N,) other points to keep.
    """
    marked = np.array([_inside_box(surfels.xyz, corners) for corners in boxes], bool).reshape(len(boxes), len(surfels))
    ceiling, walls = _shell(surfels)
    may_go = ~(marked.any(axis=0) | spared)
    low, high = np.percentile(surfels.xyz, [0.5, 99.5], axis=0)
    slack = 0.1 * (high - low).max()
    central = ((surfels.xyz >= low - slack) & (surfels.xyz <= high + slack)).all(axis=1)
    in_trial = np.arange(len(surfels)) % (1 + len(surfels) // TRIAL_POINTS) == 0

    views = []
    for azimuth in AZIMUTHS:
        toward_eye = np.array([np.cos(azimuth), np.sin(azimuth)])
        near_walls = walls[0, int(toward_eye[0] > 0)] | walls[1, int(toward_eye[1] > 0)]
        kept = ~((ceiling | near_walls) & may_go)
        if kept.mean() < 0.25:  # A lone wall or shelf is the subject, not an obstacle.
            kept = np.ones_like(kept)
        trial = kept & in_trial & central
        camera = orbit_camera(np.vstack([surfels.xyz[trial], *boxes, (low + high) / 2]), azimuth, size)
        visible, coverage = _visible(surfels.xyz[trial], camera)
        score = coverage
        for rank, members in enumerate(marked[:, trial]):
            score += (2.0 if rank == 0 else 1 / len(boxes)) * visible[members].sum() / max(members.sum(), 1)
        if len(boxes):
            # People describe things as seen from the middle of the room, so prefer to look at the target that way.
            score += 0.6 * ((low + high) / 2 - boxes[0].mean(axis=0))[:2] @ toward_eye / max((high - low).max(), 1e-6)
        views.append((score, camera, kept))
    _, camera, kept = max(views, key=lambda view: view[0])
    return camera, surfels[kept]


def orbit_camera(points: np.ndarray, azimuth: float, size: tuple[int, int]) -> Camera:
    """A camera that looks down on (N, 3) points from the compass direction `azimuth`, in radians."""
    low, high = points.min(axis=0), points.max(axis=0)
    outward = np.array([np.cos(azimuth) * np.cos(ELEVATION), np.sin(azimuth) * np.cos(ELEVATION), np.sin(ELEVATION)])
    distance = 1.7 * max(float(np.linalg.norm(high - low)), 0.01)
    return Camera.framing((low + high) / 2 + distance * outward, -outward, points, size)


def _inside_box(xyz: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """(N,) whether each point lies in, or within a centimetre of, the box with these (8, 3) corners."""
    edges = corners[[4, 2, 1]] - corners[0]
    lengths = np.linalg.norm(edges, axis=1)
    offsets = (xyz - corners.mean(axis=0)) @ (edges / np.maximum(lengths, 1e-9)[:, None]).T
    near = (np.abs(xyz - corners.mean(axis=0)) <= np.ptp(corners, axis=0) / 2 + 0.01).all(axis=1)
    return near & (np.abs(offsets) <= lengths / 2 + 0.01).all(axis=1)


def _shell(surfels: Surfels) -> tuple[np.ndarray, np.ndarray]:
    """(N,) ceiling points, and (2, 2, N) outer walls by axis and side (low, high). None unless it is a room."""
    low, high = np.percentile(surfels.xyz, [0.5, 99.5], axis=0)
    heights = surfels.xyz[:, 2] - low[2]
    extent = high - low
    walls = np.zeros((2, 2, len(surfels)), bool)
    if extent[:2].min() < 1.2 or extent[:2].max() > 60 or not 1.2 < extent[2] < 8:
        return np.zeros(len(surfels), bool), walls

    border = WALL_DEPTH_CELLS + 3
    shape = (extent[:2] / CELL_METRES).astype(int) + 2 * border
    cells = ((surfels.xyz[:, :2] - low[:2]) / CELL_METRES + border).clip(border - 3, shape - border + 2).astype(int)
    ceiling = heights > (min(CEILING_CUT_METRES, extent[2] - 0.12) if extent[2] > 1.9 else np.inf)
    tops = np.full(shape, -np.inf)
    np.maximum.at(tops, tuple(cells[~ceiling].T), heights[~ceiling])
    footprint = ndimage.binary_fill_holes(ndimage.binary_closing(np.isfinite(tops), iterations=2))
    footprint = ndimage.binary_opening(footprint, np.ones((4, 4)))
    is_tall = (ndimage.maximum_filter(tops, 3)[tuple(cells.T)] > 1.05) & (heights > WALL_STUB_METRES)
    for axis in (0, 1):
        # Doorways and window bays push the outline out, so look deeper for surfaces that face along the axis.
        depths = np.where(np.abs(surfels.normals[:, axis]) > 0.6, WALL_DEPTH_CELLS, WALL_DEPTH_CELLS // 2)
        for side, sign in enumerate((-1, 1)):
            beyond = cells + sign * np.outer(depths, np.eye(2, dtype=int)[axis])
            walls[axis, side] = is_tall & ~footprint[tuple(beyond.T)]
    return ceiling, walls


def _visible(xyz: np.ndarray, camera: Camera) -> tuple[np.ndarray, float]:
    """(N,) whether each point is in front in a coarse depth buffer, and the share of the image that is covered."""
    bins = 70
    pixels, depths = camera.project(xyz)
    column, row = (pixels / camera.size * bins).clip(0, bins - 1).astype(int).T
    front = np.full((bins, bins), np.inf)
    np.minimum.at(front, (row, column), depths)
    return depths < front[row, column] * 1.015, float(np.isfinite(front).mean())
