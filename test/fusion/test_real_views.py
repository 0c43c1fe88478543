"""Fusion of real depth cameras' frames."""

import numpy as np
import pytest
from real_views import best_overlaps, count_ghosts, frame_of, fuse, load, points_of, share_kept, true_boxes

from vg3d_core import Cloud


@pytest.mark.parametrize(("name", "within_m"), [("apc_shelf", 0.01), ("7scenes_kitchen", 0.03)])
def test_a_still_scene_keeps_what_each_frame_saw(shared_data, name, within_m):
    assert min(share_kept(load((shared_data / "clouds/sequences" / name).iterdir()), within_m)) > 0.9


def test_a_circuit_of_a_cabinet_gives_all_its_sides(shared_data, grounder):
    cloud = fuse(load((shared_data / "clouds/sequences/tum_cabinet").iterdir()))
    x, y, z = (cloud.xyz - (-1.51, 0.46, 0)).T
    for side, along, length in [(y < -0.17, x, 0.35), (y > 0.17, x, 0.35), (x < -0.35, y, 0.17), (x > 0.35, y, 0.17)]:
        on_side = side & (np.hypot(x, y) < 0.6)
        counts = np.histogram2d(along[on_side], z[on_side], (12, 12), [(-length, length), (0.05, 0.5)])[0]
        assert counts.min() > 0
    cabinet = np.array([[(-1.92, 0.23, 0), (-1.1, 0.69, 0.57)]])
    assert best_overlaps(grounder.perceive(cloud, up=(0, 0, 1)), cabinet, np.eye(3))[0] > 0.6


def test_a_rearranged_table_has_no_ghosts(shared_data):
    views = load((shared_data / "clouds/tabletops").glob("osd_test5*"))
    assert count_ghosts(views, frames=2) < count_ghosts(views, frames=0) / 500


def test_objects_are_found_as_in_the_raw_view_after_the_table_was_rearranged(shared_data, grounder):
    before, view = load(shared_data / "clouds/tabletops" / name for name in ("osd_learn2.npz", "osd_learn20.npz"))
    raw = grounder.perceive(Cloud(points_of(view), frame_of(view).rgb, optical=True))
    fused, boxes = grounder.perceive(fuse([before, view, view]), up=raw.axes[2]), true_boxes([view], raw.axes)
    assert np.mean(best_overlaps(fused, boxes, raw.axes)) > np.mean(best_overlaps(raw, boxes, raw.axes)) - 0.15
