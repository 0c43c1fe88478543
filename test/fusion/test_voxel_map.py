"""The map's contents, limits and views."""

import numpy as np
import pytest
from box_world import BLUE, EYE, RED, TABLE, block, look_at, points_of, see
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from vg3d_core import CameraView, Cloud, InputError
from vg3d_core.fusion import Frame, MapSettings, VoxelMap

SECOND = 10**9
WORLD = [TABLE, block(0, 0)]


def elsewhere(x, **frame):
    """A view of the floor at `x`, clear of WORLD's table."""
    return see([((3, -9, -1), (99, 9, 0), BLUE)], np.add(EYE, (x, 0, 0)), (x, 0, 0), **frame)


@pytest.mark.parametrize("seed", range(5))
def test_a_voxel_is_the_mean_of_its_points(seed):
    random = np.random.default_rng(seed)
    xyz, rgb = random.uniform(0.2, 0.5, (random.integers(1, 9000), 3)), random.integers(0, 256, (9000, 3), np.uint8)
    xyz, rgb, pose = xyz.astype(np.float32), rgb[: len(xyz)], np.eye(4)
    pose[:3] = np.column_stack([Rotation.from_quat(random.normal(size=4)).as_matrix(), random.normal(0, 100, 3)])
    size = random.choice([0.005, 0.05])
    voxel_map = VoxelMap(MapSettings(voxel_size_m=size))
    seen = voxel_map.update(Frame(Cloud(xyz, rgb), pose))

    moved = xyz @ pose[:3, :3].T + pose[:3, 3]
    cell = np.unique(np.floor(moved / size), axis=0, return_inverse=True)[1].ravel()
    means = np.column_stack([np.bincount(cell, column) / np.bincount(cell) for column in (*moved.T, *rgb.T)])
    cloud = voxel_map.cloud()
    distance, match = cKDTree(means[:, :3]).query(cloud.xyz)
    assert seen == len(cloud) == len(means) == len(set(match))
    assert distance.max() < 1e-6
    assert np.abs(cloud.rgb - means[match, 3:]).max() <= 0.501


def test_near_surfaces_are_fine_and_far_ones_coarse():
    for distance, size in [(0.8, 0.005), (2, 0.01), (4, 0.02)]:
        grid = np.mgrid[0:0.2:0.001, 0:0.2:0.001].reshape(2, -1).T + 0.0005
        voxel_map = VoxelMap()
        voxel_map.update(Frame(Cloud(np.column_stack([grid, np.full(len(grid), distance)])), np.eye(4)))
        assert len(voxel_map) == round(0.2 / size) ** 2


def test_range_and_workspace_limits():
    lowest, highest = (-0.1, -1, -0.01), (0.2, 1, 0.03)
    voxel_map = VoxelMap(MapSettings(min_range_m=0.7, max_range_m=0.9, workspace_min_m=lowest, workspace_max_m=highest))
    voxel_map.update(see(WORLD))
    xyz = voxel_map.cloud().xyz
    ranges = np.linalg.norm(xyz - EYE, axis=1)
    assert (ranges.min(), ranges.max()) == pytest.approx((0.7, 0.9), abs=0.003)
    assert (xyz[:, 0].min(), *xyz[:, ::2].max(0)) == pytest.approx((-0.1, 0.2, 0.03), abs=0.004)


def test_a_full_map_thins_old_places_before_it_drops_them():
    voxel_map, first = VoxelMap(MapSettings(max_voxels=60_000)), see(WORLD)
    seen = voxel_map.update(first)
    for i in range(40):
        newest = voxel_map.update(elsewhere(5 + i, width=160))
        x = voxel_map.cloud().xyz[:, 0]
        assert len(x) <= 60_000
        assert (x > 4.5 + i).sum() > 0.99 * newest
        if i == 6:
            assert seen / 20 < (x < 2).sum() < seen / 4
    assert x.min() > 2


def test_one_frame_larger_than_the_map_is_thinned_evenly():
    whole, small = VoxelMap(), VoxelMap(MapSettings(max_voxels=2000))
    for voxel_map in (whole, small):
        voxel_map.update(see(WORLD))
    assert len(small) == 2000
    assert np.percentile(cKDTree(small.cloud().xyz).query(whole.cloud().xyz)[0], 99) < 0.03


def test_memory_sec_forgets_what_is_no_longer_seen():
    voxel_map = VoxelMap(MapSettings(memory_sec=10))
    voxel_map.update(see(WORLD, stamp_ns=SECOND))
    for seconds, is_remembered in [(10, True), (12, False)]:
        voxel_map.update(elsewhere(5, stamp_ns=seconds * SECOND))
        cloud = voxel_map.cloud()
        assert (len(points_of(cloud, RED)) > 0, len(cloud.views)) == (is_remembered, 1 + is_remembered)


@pytest.mark.parametrize(("back_ns", "is_kept"), [(SECOND // 10, True), (SECOND, False)])
def test_the_map_starts_again_when_time_does(back_ns, is_kept):
    voxel_map = VoxelMap()
    voxel_map.update(see(WORLD, stamp_ns=5 * SECOND))
    voxel_map.update(elsewhere(5, stamp_ns=5 * SECOND - back_ns))
    assert (len(points_of(voxel_map.cloud(), RED)) > 0) == is_kept
    assert voxel_map.stamp_ns == 5 * SECOND - back_ns


def test_clear_empties_the_map_but_not_a_cloud_taken_from_it():
    voxel_map = VoxelMap()
    voxel_map.update(see(WORLD))
    cloud = voxel_map.cloud()
    xyz = cloud.xyz.copy()
    voxel_map.update(see([TABLE]))
    voxel_map.clear()
    assert (len(voxel_map.cloud()), voxel_map.cloud().views, voxel_map.stamp_ns) == (0, (), None)
    assert np.array_equal(cloud.xyz, xyz)


def test_two_cameras_show_both_sides_and_one_without_colour_paints_nothing_grey():
    front, back = see(WORLD, stamp_ns=1), see(WORLD, (0, 0.6, 0.5))
    back = Frame(Cloud(back.xyz), back.pose, 2)
    voxel_map, alone = VoxelMap(), VoxelMap()
    alone.update(back)
    assert alone.cloud().rgb is None
    alone.clear()
    alone.update(front)
    for _ in range(2):
        voxel_map.update(front, back)
    cloud = voxel_map.cloud()
    sides = cloud.xyz[(cloud.xyz[:, 2] > 0.01) & (cloud.xyz[:, 2] < 0.05), 1]
    assert (sides.min(), sides.max()) == pytest.approx((-0.03, 0.03), abs=1e-3)
    assert len(points_of(cloud, RED)) == len(points_of(alone.cloud(), RED))
    assert [(view.stamp_ns, view.image is None) for view in cloud.views] == [(2, True), (1, False)]
    assert voxel_map.stamp_ns == 2


def test_views_hold_the_newest_picture_and_some_from_other_places():
    voxel_map = VoxelMap(MapSettings(max_views=3))
    for stamp_ns in range(5):
        voxel_map.update(see(WORLD, stamp_ns=stamp_ns, width=40))
    assert [view.stamp_ns for view in voxel_map.cloud().views] == [4]

    for stamp_ns in range(5, 100):
        voxel_map.update(see(WORLD, (stamp_ns / 50, -1, 0.5), stamp_ns=stamp_ns, width=80))
    cloud = voxel_map.cloud()
    stamps, places = [view.stamp_ns for view in cloud.views], [view.position[0] for view in cloud.views]
    assert stamps[0] == 99 > stamps[1] > stamps[2]
    assert (np.diff(places) <= -0.25).all()
    for view in cloud.views:
        u, v, w = view.K @ (np.linalg.inv(view.pose) @ (0, 0, 0.03, 1))[:3]
        assert tuple(view.image[round(v / w), round(u / w)]) == RED


@pytest.mark.parametrize("xyz", [np.empty((0, 3)), np.zeros((9, 3)), np.full((9, 3), np.nan), np.full((9, 3), np.inf)])
def test_a_blind_sensor_does_not_make_the_map_look_fresh(xyz):
    voxel_map, blind = VoxelMap(), Frame(Cloud(xyz), look_at(EYE), 2)
    seen = voxel_map.update(see(WORLD, stamp_ns=1))
    with pytest.raises(InputError, match="no valid point"):
        voxel_map.update(blind)
    assert (voxel_map.stamp_ns, len(voxel_map)) == (1, seen)
    assert voxel_map.update(blind, see(WORLD)) == seen


@pytest.mark.parametrize("seed", range(10))
def test_random_bytes_as_points_give_a_finite_and_bounded_map(seed):
    random, voxel_map = np.random.default_rng(seed), VoxelMap(MapSettings(max_voxels=1000, min_range_m=0))
    for _ in range(4):
        noise = np.frombuffer(random.bytes(12 * 3000), np.float32).reshape(-1, 3)
        xyz = np.vstack([noise, np.eye(3), -np.eye(3), random.normal(size=(random.integers(2000), 3))], dtype="f4")
        voxel_map.update(Frame(Cloud(xyz), look_at(random.normal(size=3)), from_sensor=random.random() < 0.8))
        assert 0 < len(voxel_map) <= 1000
        assert np.isfinite(voxel_map.cloud().xyz).all()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"voxel_size_m": 0}, "voxel_size_m must be a number from 0.001 to 1"),
        ({"max_range_m": np.nan}, "max_range_m must be a number"),
        ({"max_voxels": 1e5}, "max_voxels must be a whole number"),
        ({"min_range_m": 6}, "must be below max_range_m"),
        ({"workspace_min_m": (0, 0)}, r"workspace_min_m must have shape \(3,\)"),
        ({"workspace_min_m": (0, 0, 1), "workspace_max_m": (1, 1, 1)}, "must be below workspace_max_m"),
    ],
)
def test_bad_settings(settings, cause):
    with pytest.raises(InputError, match=cause):
        MapSettings(**settings)


@pytest.mark.parametrize(
    "pose", [np.eye(3), np.diag([2, 2, 2, 1]), np.diag([1, 1, -1, 1]), look_at(EYE).T, [[np.nan] * 4] * 4]
)
def test_bad_poses(pose):
    with pytest.raises(InputError, match="pose"):
        Frame(Cloud([[0, 0, 1]]), pose)


def test_a_picture_needs_intrinsics():
    with pytest.raises(InputError, match="needs its intrinsics"):
        CameraView(np.eye(4), image=np.zeros((2, 2, 3), np.uint8))
