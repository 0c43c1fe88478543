"""One frame of a consumer depth camera, with its flaws."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from vg3d_core.synthetic.mesh import join
from vg3d_core.synthetic.scanner import Item, LabelledCloud, camera_axes, paint, pixel_rays, render


def depth_frame(
    items: Sequence[Item], eye: np.ndarray, target: np.ndarray, width: int, random: np.random.Generator
) -> LabelledCloud:
    """The points of a picture `width` pixels wide, taken from `eye` (3,) toward `target` (3,)."""
    world = join(item.mesh for item in items)
    owner = np.repeat(np.arange(len(items)), [len(item.mesh.triangles) for item in items])
    camera, rays = camera_axes(eye, target), pixel_rays(width)
    depth, face = render(world.triangles, camera, eye, rays)
    is_hit = np.isfinite(depth)
    depth = np.where(is_hit, depth, 5).astype(np.float32)
    directions = np.dstack([rays, np.ones_like(depth)]) @ camera

    def smooth_noise(pixels: float) -> np.ndarray:
        noise = ndimage.gaussian_filter(random.standard_normal(depth.shape, np.float32), pixels, truncate=2.5)
        return noise / noise.std()

    image = np.full((*depth.shape, 3), random.uniform(20, 150), np.float32)
    if is_hit.any():
        hits = (directions * depth[..., None] + eye)[is_hit]
        image[is_hit] = paint(items, world, hits, face[is_hit], owner[face[is_hit]], random.uniform(0.2, 1), random)
    hollows = (depth - ndimage.uniform_filter(depth, int(random.integers(9, 31)))).clip(0, 0.03) / 0.03
    image *= 1 - random.uniform(0, 0.5) * hollows[..., None]
    image = ndimage.uniform_filter(image, (2, 2, 1)) + random.normal(0, random.uniform(0, 4), image.shape)

    # Edges are ragged, and the colour is seldom registered exactly.
    grid = np.indices(depth.shape)
    raggedness, limits = random.uniform(0, 0.9), np.array(depth.shape)[:, None, None] - 1
    source = tuple(
        (grid + raggedness * np.stack([smooth_noise(1.2), smooth_noise(1.2)])).round().astype(int).clip(0, limits)
    )
    depth, instance, is_hit = depth[source], owner[face[source]], is_hit[source]
    image = image[tuple((grid + random.normal(0, (1, 1.7)).round().astype(int)[:, None, None]).clip(0, limits))]

    jumps = ndimage.morphological_gradient(depth, 3)
    blurred = ndimage.gaussian_filter(depth, random.uniform(0.6, 1.8))
    depth = np.where(jumps < random.choice([0.015, 0.03, 0.03, 0.3]), blurred, depth)
    growth = depth**2 + 0.3
    depth += (
        growth * random.lognormal(np.log(0.0007), 0.5) * (smooth_noise(1) + random.uniform(0, 1.5) * smooth_noise(4))
    )
    if random.random() < 0.5:
        disparity_step = random.uniform(0.0015, 0.003)
        depth = 1 / ((1 / depth / disparity_step).round().clip(1) * disparity_step)

    is_hit &= jumps < depth * random.choice([0.02, 0.04, 0.1, 10])
    shadow = int(random.choice([-1, 1]) * random.integers(1, 6))
    is_hit &= depth - np.roll(depth, shadow, 1) < 0.06
    darkness = np.where(random.random(len(items)) < 0.12, random.uniform(0, 1.5, len(items)), random.uniform(1.8, 4))
    is_hit &= smooth_noise(random.uniform(1.5, 7)) < darkness[instance]
    xyz = (directions * depth[..., None] + eye)[is_hit]
    labels = [item.label for item in items]
    return LabelledCloud(xyz, image[is_hit].clip(0, 255).astype(np.uint8), instance[is_hit], labels, eye[None])
