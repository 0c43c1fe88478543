"""The figures of docs/fusion.md. `speed` needs Open3D, which it times beside the map.

python test/fusion/measure_fusion.py speed|quality DATA_FOLDER
"""

import sys
import time
from pathlib import Path

import numpy as np
from real_views import best_overlaps, count_ghosts, frame_of, fuse, load, share_kept, true_boxes

import vg3d_core as vg3d
from vg3d_core.fusion import VoxelMap

# The size of most of the map's voxels in each sequence
SEQUENCES = {"apc_shelf": 0.005, "tum_cabinet": 0.01, "7scenes_kitchen": 0.01}


def ours(_):
    voxel_map = VoxelMap()
    return lambda view: voxel_map.update(frame_of(view)), voxel_map.cloud


def open3d_tsdf(voxel_m):
    from open3d.core import Tensor, float32, uint16
    from open3d.t.geometry import Image, VoxelBlockGrid

    grid = VoxelBlockGrid(("tsdf", "weight", "color"), (float32, uint16, uint16), (1, 1, 3), voxel_m, 8, 60_000)

    def integrate(view):
        depth, K, extrinsic = Image(view["depth"]), Tensor(view["K"]), Tensor(np.linalg.inv(view["pose"]))
        limits = {"depth_scale": 1000.0, "depth_max": 5.0, "trunc_voxel_multiplier": 4.0}
        blocks = grid.compute_unique_block_coordinates(depth, K, extrinsic, **limits)
        grid.integrate(blocks, depth, Image(view["rgb"]), K, K, extrinsic, **limits)

    return integrate, lambda: grid.extract_point_cloud(0.5)


def timed(action, *arguments):
    """Milliseconds by the wall clock, and of the processor."""
    start = np.array([time.perf_counter(), time.process_time()])
    action(*arguments)
    return ([time.perf_counter(), time.process_time()] - start) * 1000


def speed(clouds):
    VoxelMap.warm_up()
    for name, voxel_m in SEQUENCES.items():
        views, frames, reads = load((clouds / "sequences" / name).iterdir()), {}, {}
        for method in [ours, open3d_tsdf] * 3:
            update, read = method(voxel_m)
            frames.setdefault(method, []).extend(timed(update, view) for view in views)
            reads.setdefault(method, []).append(timed(read))
        for method in frames:
            frame_ms, read_ms = np.median(frames[method], 0), np.median(reads[method], 0)
            print(f"{name}, {method.__name__} (wall, CPU ms): a frame {frame_ms.round(1)}, reading {read_ms.round(1)}")


def quality(clouds):
    tables = load((clouds / "tabletops").glob("osd_*"))
    print("Ghost voxels after 0, 1, 2 and 30 frames:", [count_ghosts(tables, frames) for frames in (0, 1, 2, 30)])
    for name in SEQUENCES:
        kept = share_kept(load((clouds / "sequences" / name).iterdir()), 3 * SEQUENCES[name])
        print(f"{name}: {np.mean(kept):.1%} of the readings lie within {300 * SEQUENCES[name]:g} cm of the map")

    grounder, overlaps = vg3d.Grounder(device="cpu"), {}

    def score(name, scene, boxes, axes):
        overlaps.setdefault(name, []).extend(best_overlaps(scene, boxes, axes))

    for view in load((clouds / "tabletops").iterdir()):
        if "instance" in view:
            view.pop("pose", None)
            raw = grounder.perceive(vg3d.Cloud.from_rgbd(view["depth"], view["rgb"], view["K"]))
            boxes = true_boxes([view], raw.axes)
            score("tabletops, raw", raw, boxes, raw.axes)
            score("tabletops, fused", grounder.perceive(fuse([view]), up=raw.axes[2]), boxes, raw.axes)
    views = load((clouds / "sequences/apc_shelf").iterdir())
    boxes = true_boxes(views, np.eye(3))
    for i, view in enumerate(views):
        for name, some in [("shelf, one view", [view]), ("shelf, all views", views[i:] + views[:i])]:
            score(name, grounder.perceive(fuse(some), up=(0, 0, 1)), boxes, np.eye(3))
    for name, ious in overlaps.items():
        recalls = ", ".join(f"{np.mean(np.array(ious) >= least):.0%} at IoU {least}" for least in (0.25, 0.5))
        print(f"{name}: of {len(ious)} objects, {recalls}; mean IoU {np.mean(ious):.2f}")


if __name__ == "__main__":
    {"speed": speed, "quality": quality}[sys.argv[1]](Path(sys.argv[2]) / "clouds")
