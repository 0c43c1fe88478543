"""A simulated RGB-D camera whose every picture has new noise."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from vg3d_core.scene import Cloud
from vg3d_core.synthetic.scanner import Item, scan

_HALF_VIEW = np.array([0.58, 0.435])  # the scanner's


class View:
    """What a camera at `eye` (3,) sees of `items` when it looks at `target` (3,).

    Attributes:
        depth, rgb, instance: (H, W) metres, (H, W, 3) uint8 and (H, W) indices into `items` or -1, without noise.
        pose: (4, 4) from the optical frame into the items' frame.
    """

    def __init__(self, items: Sequence[Item], eye: np.ndarray, target: np.ndarray, width: int = 640) -> None:
        seen = scan(items, eye[None], target[None], width, 0.0, np.random.default_rng(0), unevenness=0.25)
        forward = (target - eye) / np.linalg.norm(target - eye)
        right = np.cross(forward, (0, 1e-6, 1))
        right /= np.linalg.norm(right)
        self.pose = np.eye(4)
        self.pose[:3] = np.column_stack([right, np.cross(forward, right), forward, eye])

        shape = (width * 3 // 4, width)
        middle = (np.array(shape[::-1]) - 1) / 2
        self.K = np.diag([*(middle / _HALF_VIEW), 1])
        self.K[:2, 2] = middle
        xyz = (seen.xyz - eye) @ self.pose[:3, :3]
        pixel = tuple(np.rint(xyz[:, :2] / xyz[:, 2:] * middle / _HALF_VIEW + middle).astype(int).T[::-1])
        self.depth, self.rgb, self.instance = np.zeros(shape), np.zeros((*shape, 3), np.uint8), np.full(shape, -1)
        self.depth[pixel], self.rgb[pixel], self.instance[pixel] = xyz[:, 2], seen.rgb, seen.instance

    def picture(self, random: np.random.Generator) -> Cloud:
        return Cloud.from_rgbd(*with_noise(self.depth, self.rgb, random), self.K)


def with_noise(depth: np.ndarray, rgb: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Depth (H, W) from metres to millimetres, and colour (H, W, 3), with the faults of a structured-light camera.

    At one metre the depth has 1.5 mm of noise, 1 mm of waves and steps of 3 mm; all grow with the depth squared.
    Outlines shake by a pixel, and their pixels drop out or fly between the surfaces. Patches drop out, and the
    exposure flickers.
    """

    def waves(pixels: int) -> np.ndarray:
        coarse = random.standard_normal([side // pixels + 2 for side in depth.shape])
        return ndimage.zoom(coarse, pixels, order=1)[: depth.shape[0], : depth.shape[1]]

    shaken = np.rint(np.indices(depth.shape) + 0.7 * np.stack([waves(3), waves(3)]))
    z = ndimage.map_coordinates(depth, shaken, order=0, mode="nearest")
    near, far = ndimage.minimum_filter(z, 3), ndimage.maximum_filter(z, 3)
    fate = np.where((far - near > 0.03 * far) & (near > 0), random.random(z.shape), 1)
    z = np.where(fate < 0.2, near + (far - near) * random.random(z.shape), z)
    z += z**2 * (0.0015 * random.standard_normal(z.shape) + 0.0015 * waves(24))
    with np.errstate(divide="ignore"):
        z = 1 / (np.round(1 / z / 0.003) * 0.003)
    z[(fate > 0.2) & (fate < 0.4) | (waves(8) > 1.8) | (random.random(z.shape) < 0.01)] = 0
    light = random.lognormal(0, 0.04) * random.lognormal(0, 0.01, 3)
    colors = rgb * light + random.normal(0, 3, rgb.shape)
    return (1000 * z).round().astype(np.uint16), colors.clip(0, 255).astype(np.uint8)
