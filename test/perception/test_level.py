"""Which way is up, and the frame that a cloud fixes for itself."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vg3d_core import Cloud, InputError, read_cloud
from vg3d_core.io.cloud_file import write_cloud
from vg3d_core.perception.level import level
from vg3d_core.perception.points import usable_points
from vg3d_core.placing import move_cloud


def level_of(cloud):
    _, xyz, origin = usable_points(cloud)
    return level(xyz, origin, cloud.optical, cloud.up, cloud.views)


def degrees_between(first, second):
    return np.degrees(np.arccos(np.clip(first @ second, -1, 1)))


@pytest.mark.parametrize("seed", range(5))
def test_a_tilted_and_turned_map_is_levelled(two_boxes, seed):
    angles = np.random.default_rng(seed).uniform([-180, 5, -20], [180, 20, 20])
    turn = Rotation.from_euler("zxy", angles, degrees=True).as_matrix()
    axes, is_view, _ = level_of(Cloud(two_boxes.xyz @ turn.T))
    assert not is_view
    assert degrees_between(axes[2], turn[:, 2]) < 0.5
    assert np.abs(axes[0] @ turn).max() > np.cos(np.radians(2))


def test_a_level_table_above_the_origin_is_not_taken_for_a_camera_view(two_boxes):
    axes, is_view, _ = level_of(Cloud(two_boxes.xyz * 0.3 + (0, 0, 0.8)))
    assert (is_view, axes[2].tolist()) == (False, [0, 0, 1])


def test_up_is_found_in_real_views(shared_data):
    errors = []
    for path in sorted((shared_data / "clouds" / "tabletops").glob("*.npz"))[::3]:
        if gravity := json.loads(str(np.load(path)["meta"]))["gravity"]:
            axes, is_view, _ = level_of(Cloud(read_cloud(path).xyz))
            errors.append(degrees_between(axes[2], -np.array(gravity)) if is_view else 180)
    assert len(errors) > 8
    assert max(errors) < 3


@pytest.mark.parametrize("seed", range(4))
def test_the_segmenter_gets_the_same_points_at_any_heading_and_far_away_in_float32(two_boxes, seed):
    def levelled(xyz):
        return usable_points(Cloud(xyz))[1] @ level_of(Cloud(xyz)).own_axes.T

    random = np.random.default_rng(seed)
    turn = Rotation.from_euler("z", 90 * seed + random.uniform(0, 90), degrees=True)
    moved = np.float32(turn.apply(two_boxes.xyz) + 100 * Rotation.random(random_state=seed).apply([0, 0, 1]))
    assert np.abs(levelled(moved) - levelled(two_boxes.xyz)).max() < 2e-5


@pytest.mark.parametrize("angles", [(0, -90), (30, -90), (50, 117)])
def test_a_world_whose_up_is_not_z_is_levelled(two_boxes, angles):
    turn = Rotation.from_euler("zx", angles, degrees=True)
    assert degrees_between(level_of(Cloud(turn.apply(two_boxes.xyz))).axes[2], turn.apply([0, 0, 1])) < 0.5


@pytest.mark.parametrize("has_views", [False, True])
def test_up_is_found_in_a_real_tilted_world(shared_data, has_views):
    paths = sorted((shared_data / "clouds/sequences/7scenes_kitchen").glob("*.npz"))[::3]
    clouds = [move_cloud(read_cloud(path), np.load(path)["pose"], optical=False) for path in paths]
    views = [cloud.views[0] for cloud in clouds] if has_views else []
    world = Cloud(np.vstack([cloud.xyz[::11] for cloud in clouds]), views=views)
    assert degrees_between(level_of(world).axes[2], clouds[0].up) < 3


def test_float32_is_refused_where_it_cannot_hold_centimetres(two_boxes):
    with pytest.raises(InputError, match="float64"):
        usable_points(Cloud(np.float32(np.add(two_boxes.xyz, (5e5, 5e6, 0)))))


def test_an_npz_file_keeps_which_way_is_up(two_boxes, tmp_path):
    write_cloud(Cloud(two_boxes.xyz, up=(0, 2, 0)), tmp_path / "cloud.npz")
    assert json.loads(str(np.load(tmp_path / "cloud.npz")["meta"]))["gravity"] == [0, -1, 0]
    assert level_of(read_cloud(tmp_path / "cloud.npz")).axes[2] == pytest.approx([0, 1, 0])
    np.savez(tmp_path / "bad.npz", xyz=two_boxes.xyz, meta=json.dumps({"gravity": [0, 0]}))
    with pytest.raises(InputError, match="gravity"):
        read_cloud(tmp_path / "bad.npz")


def test_a_pcd_viewpoint_places_the_sensor_or_tells_its_tilt(two_boxes, tmp_path):
    def read(xyz, position, turn):
        write_cloud(Cloud(np.float32(xyz)), path := tmp_path / "cloud.pcd")
        head, rest = path.read_bytes().split(b"VIEWPOINT", 1)
        line = " ".join(map(str, ["VIEWPOINT", *position, *np.roll(turn.as_quat(), 1)]))
        path.write_bytes(head + line.encode() + rest[rest.index(b"\n") :])
        return read_cloud(path)

    eye, camera = np.array([0.6, -1.3, 1.1]), Rotation.from_euler("xz", [-127.5, 24.8], degrees=True)
    in_world, in_camera = read(two_boxes.xyz, eye, camera), camera.inv().apply(two_boxes.xyz - eye)
    assert (in_world.optical, in_world.up) == (False, None) and in_world.viewpoint == pytest.approx(eye)
    assert read(in_camera, eye, camera).up == pytest.approx(camera.inv().apply([0, 0, 1]))
    from_a_driver = read(in_camera, (0, 0, 0), Rotation.from_quat([1, 0, 0, 0]))
    assert (from_a_driver.optical, from_a_driver.up) == (True, None)
