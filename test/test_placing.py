"""A tilted camera's view, perceived in each kind of working frame."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vg3d_core import CameraView, Cloud
from vg3d_core.placing import move_cloud, perceive_in_frame
from vg3d_core.synthetic.mesh import block
from vg3d_core.synthetic.scanner import Item, scan

EYE, CARTON = np.array([-0.6, -0.5, 0.9]), np.array([0.3, 0.2, 0.25])


def pose(rotation, origin=(0, 0, 0)):
    return np.block([[rotation.as_matrix(), np.reshape(origin, (3, 1))], [0, 0, 0, 1]])


BODY = pose(Rotation.from_euler("yz", [np.arctan2(0.9, np.hypot(0.6, 0.5)), np.arctan2(0.5, 0.6)]), EYE)
OPTICAL = BODY @ pose(Rotation.from_euler("xz", [-90, -90], degrees=True))
IN_MAP = {"map": np.eye(4), "camera_link": BODY, "zed_left_camera_frame": BODY, "camera_optical_frame": OPTICAL}


@pytest.fixture(scope="module")
def seen():
    items = [
        Item("box", block((-0.15, -0.1, 0), (0.15, 0.1, 0.25)), np.array([190.0, 40, 40])),
        Item("floor", block((-2, -2, 0), (3, 3, 0)), np.array([170.0, 170, 160])),
    ]
    return scan(items, EYE[None], np.zeros((1, 3)), 200, 0.0005, np.random.default_rng(0), unevenness=0.2)


@pytest.mark.parametrize(
    ("source", "working_frame"),
    [
        ("camera_optical_frame", "map"),
        ("camera_optical_frame", ""),
        ("camera_optical_frame", "camera_optical_frame"),
        ("camera_optical_frame", "camera_link"),
        ("zed_left_camera_frame", ""),
    ],
)
def test_the_box_is_upright_and_its_size_does_not_depend_on_the_frame(grounder, seen, source, working_frame):
    cloud = move_cloud(Cloud(seen.xyz, seen.rgb), np.linalg.inv(IN_MAP[source]), optical="optical" in source)
    to_map = IN_MAP[working_frame or source]
    scene = perceive_in_frame(grounder, cloud, source, working_frame, np.linalg.inv(to_map) @ IN_MAP[source])
    box = max(scene.objects, key=lambda obj: (seen.instance[obj.indices] == 0).sum()).box
    assert to_map[:3, :3] @ Rotation.from_quat(box.orientation).apply([0, 0, 1]) == pytest.approx([0, 0, 1], abs=0.02)
    assert np.sort(box.size) == pytest.approx(np.sort(CARTON), abs=0.04)
    assert (to_map @ [*box.center, 1])[:3] == pytest.approx([0, 0, 0.125], abs=0.02)
    assert (to_map @ [*scene.viewpoint, 1])[:3] == pytest.approx(EYE)


def test_a_maps_origin_is_no_viewpoint_but_its_newest_view_is(grounder, seen):
    shift = pose(Rotation.identity(), (5, 0, 0))
    assert perceive_in_frame(grounder, Cloud(seen.xyz), "robot/odom", "map", shift).viewpoint is None
    cloud = Cloud(seen.xyz, views=[CameraView(OPTICAL), CameraView(np.eye(4))])
    scene = perceive_in_frame(grounder, cloud, "robot/odom", "map", shift)
    assert scene.viewpoint == pytest.approx(np.add(EYE, (5, 0, 0)))
    assert len(scene.cloud.views) == 2


def test_points_without_a_reading_do_not_become_an_object_at_the_camera():
    moved = move_cloud(Cloud([[0, 0, 0], [np.inf, 0, 1], [0, 0, 1]]), OPTICAL, optical=False)
    assert np.isfinite(moved.xyz).all(axis=1).tolist() == [False, False, True]
