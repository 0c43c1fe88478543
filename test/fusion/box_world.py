"""A depth camera in a world of axis-aligned boxes, each given as (lowest corner, highest corner, colour)."""

import numpy as np

from vg3d_core import Cloud
from vg3d_core.fusion import Frame

RED, BLUE, GREY = (200, 30, 30), (30, 30, 200), (120, 110, 100)
TABLE = ((-2, -2, -0.1), (2, 2, 0), GREY)
EYE = (0, -0.6, 0.5)


def block(x, y, size=0.06, color=RED, height=None):
    """A box that stands on the table."""
    return (x - size / 2, y - size / 2, 0), (x + size / 2, y + size / 2, height or size), color


def look_at(eye, target=(0, 0, 0)):
    """(4, 4) pose of an optical frame."""
    forward = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right)
    pose = np.eye(4)
    pose[:3] = np.column_stack([right, np.cross(forward, right), forward, eye])
    return pose


def render(boxes, pose, width=320, noise=0.0, random=None):
    """Depth (H, W) in metres and 0 where there is nothing, colour (H, W, 3) and K. `noise` is in metres at 1 m."""
    height, focal = width * 3 // 4, width * 1.2
    K = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
    rows, columns = np.indices((height, width))
    rays = np.tensordot(pose[:3, :3] @ np.linalg.inv(K), [columns, rows, np.ones_like(rows)], 1) + 1e-12
    depth, rgb = np.full((height, width), np.inf), np.zeros((height, width, 3), np.uint8)
    for lowest, highest, color in boxes:
        one, other = ((corner - pose[:3, 3])[:, None, None] / rays for corner in (lowest, highest))
        enter, leave = np.minimum(one, other).max(0), np.maximum(one, other).min(0)
        hit = (enter > 0) & (enter < leave) & (enter < depth)
        depth[hit], rgb[hit] = enter[hit], color
    depth[np.isinf(depth)] = 0
    if noise:
        depth += noise * depth**2 * random.standard_normal(depth.shape)
    return depth.astype(np.float32), rgb, K


def see(boxes, eye=EYE, target=(0, 0, 0), stamp_ns=0, **camera):
    pose = look_at(eye, target)
    return Frame(Cloud.from_rgbd(*render(boxes, pose, **camera)), pose, stamp_ns)


def points_of(cloud, color):
    """(M, 3) the points that have about this colour."""
    return cloud.xyz[np.abs(cloud.rgb.astype(int) - color).max(1) < 30]
