"""What leaves the map and what stays."""

import numpy as np
import pytest
from box_world import BLUE, EYE, GREY, RED, TABLE, block, look_at, points_of, render, see
from scipy.spatial import cKDTree

from vg3d_core import Cloud
from vg3d_core.fusion import Frame, MapSettings, VoxelMap
from vg3d_core.perception.voxels import voxelize


def fused(*frames, **settings):
    voxel_map = VoxelMap(MapSettings(**settings))
    for frame in frames:
        voxel_map.update(frame)
    return voxel_map.cloud()


def share_kept(before, after, within_m=0.008):
    return np.mean(cKDTree(after).query(before)[0] < within_m)


def orbit(degrees, radius=0.6, height=0.4):
    return radius * np.sin(np.radians(degrees)), -radius * np.cos(np.radians(degrees)), height


@pytest.mark.parametrize("seed", range(8))
def test_a_moved_object_leaves_no_ghost_after_one_frame(seed):
    random = np.random.default_rng(seed)
    size, eye = random.uniform(0.02, 0.1), orbit(random.uniform(-30, 30), height=random.uniform(0.3, 0.8))
    second_eye = eye if seed % 2 else orbit(random.uniform(-30, 30))
    camera = {"noise": 0.002, "random": random}
    before = see([TABLE, block(-0.1, 0, size)], eye, **camera)
    assert len(points_of(fused(before), RED)) > 20
    red = points_of(fused(before, see([TABLE, block(0.12, 0, size)], second_eye, **camera)), RED)
    assert len(red) > 20
    assert red[:, 0].min() > 0.12 - size / 2 - 0.01


def test_a_flat_object_leaves_no_ghost():
    phone = block(0, 0, 0.1, height=0.004)
    assert not len(points_of(fused(see([TABLE, phone]), see([TABLE])), RED))


def test_an_object_that_is_nudged_does_not_grow():
    after = see([TABLE, block(0.015, 0)])
    red = points_of(fused(see([TABLE, block(0, 0)]), after, after), RED)
    assert red[red[:, 2] > 0.02, 0].min() == pytest.approx(0.015 - 0.03, abs=0.004)


def test_an_object_that_is_swapped_for_its_twin_takes_the_new_colour():
    twin = see([TABLE, block(0, 0, color=BLUE)])
    assert not len(points_of(fused(see([TABLE, block(0, 0)]), twin), RED))


def test_a_reading_beyond_the_range_limit_still_clears():
    wall, lamp = ((-9, 6, -9), (9, 7, 9), GREY), ((-0.1, 0, 0.4), (0.1, 0.2, 0.6), RED)
    before, after = see([wall, lamp], target=(0, 0, 0.5)), see([wall], target=(0, 0, 0.5))
    assert len(fused(before)) > 1000
    assert len(fused(before, after)) == 0


def test_an_object_with_nothing_behind_it_goes_once_a_still_camera_keeps_missing_it():
    shelf = ((-1, -0.2, -0.02), (1, 0.04, 0), GREY)
    before, after = see([shelf, block(0, 0, height=0.15)]), see([shelf])
    assert len(points_of(fused(before, *[after] * 5), RED)) > 100
    assert not len(points_of(fused(before, *[after] * 30), RED))


@pytest.mark.parametrize("distance", [0.05, 0.3], ids=["nearer than min_range_m", "in range"])
def test_a_hidden_object_stays(distance):
    y, z = np.array(EYE[1:]) * (1 - distance / np.linalg.norm(EYE))
    hand = ((-0.3 * distance, y, z - 0.3 * distance), (0.3 * distance, y + 0.001, z + 0.3 * distance), BLUE)
    before, covered = see([TABLE, block(0, 0)]), see([TABLE, block(0, 0), hand])
    assert len(points_of(fused(covered), RED)) == 0
    assert len(points_of(fused(before, *[covered] * 40), RED)) == len(points_of(fused(before), RED))


def test_an_arm_that_creeps_over_an_object_does_not_wipe_it_out():
    world = [TABLE, block(0, 0)]
    arms = [((-0.3, -0.2, 0.1), (x, -0.19, 0.3), BLUE) for x in np.arange(-0.04, 0.04, 0.002)]
    before = points_of(fused(see(world)), RED)
    after = points_of(fused(see(world), *(see([*world, arm]) for arm in arms)), RED)
    assert share_kept(before, after) > 0.95


def test_an_object_that_slowly_leaves_the_view_stays():
    frames = [see([TABLE, block(0, 0)], target=(x, 0, 0)) for x in np.arange(0.2, 0.55, 0.01)]
    assert len(points_of(fused(frames[-1]), RED)) == 0
    assert share_kept(points_of(fused(frames[0]), RED), points_of(fused(*frames), RED)) > 0.99


@pytest.mark.parametrize(("size", "within_m"), [(0.03, 0.015), (0.1, 0.008)])
def test_circling_an_object_with_imperfect_poses_keeps_its_sides_and_size(size, within_m):
    """What lies within the depth tolerance, 15 mm here, behind a visible face counts as that face."""
    random, frames = np.random.default_rng(0), []
    for degrees in range(0, 360, 6):
        frames.append(see([TABLE, block(0, 0, size)], orbit(degrees), noise=0.002, random=random))
        frames[-1].pose[:3, 3] += random.normal(0, 0.001, 3)
    red = points_of(fused(*frames), RED)
    along, up = (grid.ravel() for grid in np.meshgrid(np.linspace(-0.4, 0.4, 9) * size, np.linspace(0.4, 1, 9) * size))
    for side in (np.full_like(up, -size / 2), np.full_like(up, size / 2)):
        assert share_kept(np.column_stack([side, along, up]), red, within_m) > 0.9
        assert share_kept(np.column_stack([along, side, up]), red, within_m) > 0.9
    assert np.ptp(red[:, :2], axis=0) == pytest.approx([size, size], abs=0.012)


def test_backing_away_keeps_the_detail_and_what_passes_out_of_range():
    frames = [see([TABLE, block(0, 0)], np.multiply(EYE, scale)) for scale in (1, 2.5, 2.55, 2.6, 4)]
    before, after = (points_of(fused(*some, max_range_m=2), RED) for some in (frames[:1], frames))
    assert share_kept(before, after, 0.005) > 0.95


def test_a_far_camera_clears_a_small_object_that_a_near_one_saw():
    red = points_of(fused(see([TABLE, block(0, 0, 0.04)]), see([TABLE], (0, -0.3, 2), width=640)), RED)
    assert not (red[:, 2] > 0.015).any()


def test_noise_and_flying_pixels_do_not_pile_up_under_a_still_camera():
    random, pose, voxel_map, sizes = np.random.default_rng(0), look_at(EYE), VoxelMap(), []
    depth, rgb, K = render([TABLE, block(0, 0, height=0.15)], pose)
    step = np.diff(depth, axis=1, append=depth[:, -1:])
    for _ in range(60):
        noisy = depth + step * random.random(depth.shape) + random.normal(0, 0.002, depth.shape)
        seen = voxel_map.update(Frame(Cloud.from_rgbd(noisy, rgb, K), pose))
        sizes.append(len(voxel_map))
    assert sizes[-1] < 1.05 * sizes[10] < 1.3 * seen


@pytest.mark.parametrize("axes", [[0, 1, 2], [2, 0, 1]], ids=["optical", "x forward"])
@pytest.mark.parametrize("stride", [1, 12], ids=["dense", "sparse"])
def test_an_unorganised_cloud_in_any_frame_clears_too(axes, stride):
    def shuffled(frame):
        order = np.random.default_rng(0).permutation(len(frame.xyz))[::stride]
        return Frame(Cloud(frame.xyz[order][:, axes], frame.rgb[order]), frame.pose[:, [*axes, 3]])

    cloud = fused(shuffled(see([TABLE, block(-0.1, 0, 0.1)])), shuffled(see([TABLE, block(0.15, 0, 0.1)])))
    red = points_of(cloud, RED)
    assert (red[:, 0] > 0).sum() > 100
    assert not (red[red[:, 0] < 0, 2] > 0.03).any()


@pytest.mark.parametrize("leaf_m", [0.005, 0.01, 0.02])
@pytest.mark.parametrize("second_eye", [(0, -0.6, 0.3), (0.1, -0.6, 0.3)], ids=["still", "moved"])
def test_a_cloud_from_a_voxel_filter_clears_too(leaf_m, second_eye):
    """Such a cloud has far fewer readings to the degree on a near table than on the wall behind it."""

    def filtered(eye, *boxes):
        frame = see(
            [((-1, -1, -0.1), (1, 0.4, 0), GREY), ((-9, 2, -9), (9, 3, 9), GREY), *boxes], eye, (0, 0.3, 0), width=640
        )
        kept = voxelize(frame.xyz, leaf_m)[1]
        return Frame(Cloud(frame.xyz[kept], frame.rgb[kept]), frame.pose)

    before = filtered((0, -0.6, 0.3), block(0, 0, 0.1))
    standing = [(points_of(fused(before, *rest), RED)[:, 2] > 0.04).sum() for rest in ([], [filtered(second_eye)])]
    assert standing[1] < 0.05 * standing[0]


def test_a_lidar_clears_all_round():
    azimuth, elevation = (
        a.ravel() for a in np.meshgrid(np.radians(np.arange(0, 360, 0.4)), np.linspace(-0.3, 0.3, 32))
    )
    rays = np.column_stack([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)])
    people = np.sin(4 * azimuth) > 0.9
    before, after = Frame(Cloud(rays * np.where(people, 2, 4)[:, None]), np.eye(4)), Frame(Cloud(rays * 4), np.eye(4))
    assert np.hypot(*fused(before).xyz[:, :2].T).min() < 2.1
    assert np.hypot(*fused(before, after).xyz[:, :2].T).min() > 3.9


def test_points_of_an_unknown_sensor_last_one_update_and_clear_nothing():
    def in_world(*boxes):
        frame = see(boxes, (0, 0.6, 0.5))
        xyz = frame.xyz @ frame.pose[:3, :3].T + frame.pose[:3, 3]
        return Frame(Cloud(xyz, frame.rgb), np.eye(4), from_sensor=False)

    camera = see([TABLE, block(0.2, 0, color=BLUE)])
    cloud = fused(camera, in_world(TABLE, block(0, 0)), in_world(TABLE))
    assert len(points_of(cloud, RED)) == 0
    assert len(points_of(cloud, BLUE)) > 0.8 * len(points_of(fused(camera), BLUE))
    assert [view.position.tolist() for view in cloud.views] == [list(EYE)]
