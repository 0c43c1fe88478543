"""Fuse real RGB-D views, and measure the result. The tests and the benchmark share these."""

import itertools

import numpy as np
from scipy.spatial import cKDTree

from vg3d_core import Cloud
from vg3d_core.evaluation.overlap import aligned_iou, bounds_of
from vg3d_core.fusion import Frame, VoxelMap


def load(paths):
    return [dict(np.load(path)) for path in sorted(paths)]


def frame_of(view):
    return Frame(Cloud.from_rgbd(view["depth"], view["rgb"], view["K"]), view.get("pose", np.eye(4)))


def points_of(view):
    """(H * W, 3) in the world, NaN without a reading."""
    frame = frame_of(view)
    return frame.xyz @ frame.pose[:3, :3].T + frame.pose[:3, 3]


def fuse(views):
    voxel_map = VoxelMap()
    for view in views:
        voxel_map.update(frame_of(view))
    return voxel_map.cloud()


def count_ghosts(views, frames):
    """Each view of a fixed camera is followed by so many `frames` of the next. Counts the voxels left in mid-air:
    2 cm or more before their pixel's reading, and 1.5 cm or more from every reading."""
    ghosts = 0
    for before, after in itertools.pairwise(views):
        xyz, readings = fuse([before, *[after] * frames]).xyz, points_of(after)
        u, v, z = after["K"] @ xyz.T
        depth = after["depth"][(v / z).round().astype(int), (u / z).round().astype(int)] / 1000
        distance, _ = cKDTree(readings[np.isfinite(readings).all(1)]).query(xyz[z < depth - 0.02], 1, 0, 2, 0.015)
        ghosts += np.isinf(distance).sum()
    return int(ghosts)


def share_kept(views, within_m):
    """For each view, the share of its readings up to 2.5 m that have a point of the final map so near."""
    tree = cKDTree(fuse(views).xyz)
    near = (points_of(view)[(view["depth"] > 0).ravel() & (view["depth"] < 2500).ravel()][::37] for view in views)
    return [np.mean(tree.query(xyz)[0] < within_m) for xyz in near]


def true_boxes(views, axes):
    """(M, 2, 3) around the masked points of each object in all views, without the outer 0.5 % on each side."""
    xyz = np.vstack([points_of(view) for view in views]) @ axes.T
    instance = np.where(np.isfinite(xyz).all(1), np.hstack([view["instance"].ravel() for view in views]), -1)
    return np.array([np.percentile(xyz[instance == i], [0.5, 99.5], axis=0) for i in np.unique(instance) if i >= 0])


def best_overlaps(scene, boxes, axes):
    """For each true box, its best IoU with a box of the scene."""
    found = np.array([bounds_of(obj.box.corners() @ axes.T) for obj in scene.objects]).reshape(-1, 2, 3)
    return [aligned_iou(found, box).max(initial=0) for box in boxes]
