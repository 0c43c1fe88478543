"""Surface splatting (Botsch et al. 2005): a depth pass finds the front surface, a second blends the discs on it."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from vg3d_core.picture.camera import NEAR_METRES, Camera
from vg3d_core.picture.surfels import Surfels

MAX_RADIUS_PIXELS = 20
FRAGMENTS_PER_BATCH = 500_000
LIGHT = np.array([0.35, 0.2, 0.91], np.float32)


def render(surfels: Surfels, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """(H, W, 3) shaded colours from 0 to 1, and (H, W) depths in metres, infinite where nothing is drawn."""
    width, height = camera.size
    batches = list(_fragments(surfels, camera))
    front = np.full(width * height, np.inf, np.float32)
    for pixels, depths, _, _ in batches:
        np.minimum.at(front, pixels, depths)

    lit = surfels.colors * (0.84 + 0.2 * np.abs(surfels.normals @ LIGHT))[:, None]
    sums = np.zeros((5, width * height))
    for pixels, depths, weights, owners in batches:
        on_surface = depths < front[pixels] + 1.5 * surfels.radii[owners]
        pixels, weights, owners = pixels[on_surface], weights[on_surface], owners[on_surface]
        for total, values in zip(sums, (*lit[owners].T, depths[on_surface], 1), strict=True):
            total += np.bincount(pixels, weights * values, len(total))

    covered = (sums[4] > 0).reshape(height, width)
    means = (sums[:4] / np.maximum(sums[4], 1e-30)).T.reshape(height, width, 4).astype(np.float32)
    if covered.any():
        means, covered = _fill_pinholes(means, covered)
        means[..., :3] *= _eye_dome_shade(means[..., 3], covered, camera.focal)[..., None]
    return means[..., :3].clip(0, 1), np.where(covered, means[..., 3], np.inf)


def _fragments(surfels: Surfels, camera: Camera) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
    """Batches of the pixels that the discs cover: flat pixel index, depth, blending weight and surfel index."""
    width, height = camera.size
    centers, depths = camera.project(surfels.xyz)
    in_view = (depths > NEAR_METRES) & (np.abs(centers - [width / 2, height / 2]) < [width / 2, height / 2]).all(axis=1)
    metres_per_pixel = np.maximum(depths, NEAR_METRES) / camera.focal
    radii = (surfels.radii / metres_per_pixel).clip(1.0, MAX_RADIUS_PIXELS)

    # How fast each disc recedes across the image, bounded so that one seen edge-on keeps some thickness.
    normals = surfels.normals @ camera.axes.T
    facing = (normals[:, :2] * (centers - camera.principal) / camera.focal).sum(axis=1) + normals[:, 2]
    slopes = -normals[:, :2] / np.copysign(np.maximum(np.abs(facing), 0.35), facing)[:, None]

    discs = np.column_stack([centers % 1 - 0.5, slopes, radii, depths, metres_per_pixel]).astype(np.float32)
    spans = np.where(in_view, np.round(radii), 0).astype(int)
    for span in np.unique(spans[in_view]):
        down, right = np.mgrid[-span : span + 1, -span : span + 1].reshape(2, -1).astype(np.int32)
        members = np.flatnonzero(spans == span).astype(np.int32)
        for owners in np.array_split(members, 1 + len(members) * len(down) // FRAGMENTS_PER_BATCH):
            u, v, slope_u, slope_v, radius, depth, scale = discs[owners].T[..., None]
            du, dv = right.astype(np.float32) - u, down.astype(np.float32) - v
            recession = slope_u * du + slope_v * dv
            spread = (du**2 + dv**2 + recession**2) / radius**2
            column, row = centers[owners].astype(np.int32).T[..., None]
            column, row = column + right, row + down
            inside = (spread < 1) | ((right == 0) & (down == 0))
            inside &= (column >= 0) & (column < width) & (row >= 0) & (row < height)
            yield (
                (row * width + column)[inside],
                np.maximum(depth + recession * scale, NEAR_METRES)[inside],
                np.exp(-5 * spread[inside]),
                np.repeat(owners, inside.sum(axis=1)),
            )


def _fill_pinholes(image: np.ndarray, covered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Close small gaps and round off the outline. Every empty pixel takes the values of the nearest drawn one."""
    rows, columns = ndimage.distance_transform_edt(~covered, return_distances=False, return_indices=True)
    mostly_covered = ndimage.gaussian_filter(covered.astype(np.float32), max(covered.shape) / 350) > 0.55
    return image[rows, columns], covered | mostly_covered


def _eye_dome_shade(depths: np.ndarray, covered: np.ndarray, focal: float) -> np.ndarray:
    """(H, W) from 0 to 1: darker where a pixel lies behind its surroundings, finely for edges and widely for shadow."""
    log_depths = np.log(depths)
    weights = covered.astype(np.float32)
    shade = np.ones_like(depths)
    for share_of_image, strength in ((0.0012, 0.22), (0.006, 0.3), (0.022, 0.3)):
        sigma = share_of_image * max(depths.shape)
        around = _blur(log_depths * weights, sigma) / np.maximum(_blur(weights, sigma), 1e-6)
        behind = np.maximum(log_depths - around, 0) * focal / sigma
        shade *= 1 - strength * np.tanh(0.8 * behind)
    return shade


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """Two box filters: close to a Gaussian, at a cost that does not grow with sigma."""
    size = 2 * round(1.2 * sigma) + 1
    return ndimage.uniform_filter(ndimage.uniform_filter(image, size), size)
