"""perceive(cloud, previous=scene) on a noisy camera's pictures, with the shipped weights."""

import dataclasses

import numpy as np
import pytest

from vg3d_core import Cloud, InputError, load_scene, save_scene
from vg3d_core.benchmarks.perception.camera import View, with_noise
from vg3d_core.evaluation.overlap import box_iou
from vg3d_core.placing import perceive_in_frame
from vg3d_core.synthetic.mesh import block
from vg3d_core.synthetic.scanner import Item

TABLE = Item("table", block((-0.7, -0.5, -0.02), (0.7, 0.6, 0)), np.array([170.0, 150, 120]))


def carton(x, y=0.0, color=(190, 40, 40), size=(0.12, 0.08, 0.16)):
    half = np.array(size) / 2
    return Item("box", block(-half, half).moved((x, y, half[2])), np.array(color, float))


STILL = [TABLE, carton(-0.25, 0.1, (40, 60, 190))]


def look(*things):
    return View([*STILL, *things], np.array([0.1, -0.7, 0.65]), np.zeros(3), width=320)


def object_of(scene, view, item):
    return max(scene.objects, key=lambda obj: iou(obj, view, item))


def iou(obj, view, item):
    own = np.flatnonzero(view.instance == item)
    return len(np.intersect1d(obj.indices, own)) / len(np.union1d(obj.indices, own))


@pytest.fixture(scope="module")
def view():
    return look(carton(0.1))


@pytest.fixture(scope="module")
def first(grounder, view):
    return grounder.perceive(view.picture(np.random.default_rng(0)))


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture
def unnamed(grounder, monkeypatch):
    """Long streams go without the image model, which would take most of their time."""
    monkeypatch.setattr(grounder._namer, "name", lambda scene: scene)


def test_noise_changes_nothing_and_indices_are_of_the_new_cloud(grounder, view, first, random):
    scene = first
    for _ in range(5):
        scene = grounder.perceive(view.picture(random), previous=scene)
        assert not scene.changes and not scene.changes.segmented
    for before, now in zip(first.objects, scene.objects, strict=True):
        assert (now.id, now.box, now.names) == (before.id, before.box, before.names)
        assert now.appearance is before.appearance
        assert np.isfinite(scene.cloud.xyz[now.indices]).all()
    assert iou(object_of(scene, view, 2), view, 2) > 0.9 * iou(object_of(first, view, 2), view, 2)


def test_dimmed_light_and_another_order_of_points_change_nothing(grounder, view, first, random):
    cloud = view.picture(random)
    order = random.permutation(np.flatnonzero(np.isfinite(cloud.xyz[:, 2])))
    scene = grounder.perceive(Cloud(cloud.xyz[order], cloud.rgb[order] // 2, optical=True), previous=first)
    assert not scene.changes and not scene.changes.segmented


def test_a_3_cm_cube_of_the_tables_colour_is_noticed_coming_and_going(grounder, view, first, random):
    with_cube = look(carton(0.1), carton(-0.05, -0.15, TABLE.color, (0.03, 0.03, 0.03)))
    scene = grounder.perceive(with_cube.picture(random), previous=first)
    cube = object_of(scene, with_cube, 3)
    assert cube.id in scene.changes.added and not scene.changes.moved
    assert cube.box.size == pytest.approx([0.03] * 3, abs=0.015)
    assert object_of(scene, with_cube, 2).box is object_of(first, view, 2).box
    assert not grounder.perceive(with_cube.picture(random), previous=scene).changes.segmented
    assert cube.id in grounder.perceive(view.picture(random), previous=scene).changes.removed


def test_a_moved_object_keeps_its_id_and_a_swapped_one_does_not(grounder, view, first, random):
    number = object_of(first, view, 2).id
    moved, swapped = look(carton(0.3, 0.1)), look(carton(0.1, color=(40, 150, 60)))
    scene = grounder.perceive(moved.picture(random), previous=first)
    assert object_of(scene, moved, 2).id == number and number in scene.changes.moved
    scene = grounder.perceive(swapped.picture(random), previous=first)
    assert object_of(scene, swapped, 2).id in scene.changes.added and number in scene.changes.removed


@pytest.mark.parametrize("is_busy", [False, True])
def test_a_slow_drift_adds_up_even_while_other_things_change(grounder, view, first, random, unnamed, is_busy):
    scene, start, moved = first, object_of(first, view, 2), []
    for step in range(1, 8):
        others = [carton(0.45, 0.3, (20, 20, 20))] if is_busy and step % 2 else []
        scene = grounder.perceive(look(carton(0.1 + 0.005 * step), *others).picture(random), previous=scene)
        moved += scene.changes.moved
    (now,) = (obj for obj in scene.objects if obj.id == start.id)
    assert start.id in moved
    assert np.linalg.norm(now.box.center - start.box.center) == pytest.approx(0.035, abs=0.016)


def test_a_reused_buffer_and_a_saved_scene_are_tracked_from_too(grounder, view, random, unnamed, tmp_path):
    cloud, empty = view.picture(random), look().picture(random)
    scene = grounder.perceive(cloud)
    save_scene(scene, tmp_path / "scene")
    cloud.xyz[:], cloud.rgb[:] = empty.xyz, empty.rgb
    for previous in (scene, load_scene(tmp_path / "scene")):
        assert object_of(scene, view, 2).id in grounder.perceive(cloud, previous=previous).changes.removed


def test_an_unusable_cloud_is_refused_as_without_a_previous_scene(grounder, first):
    for xyz, cause in [(first.cloud.xyz * np.nan, "NaN"), (first.cloud.xyz * 1e3, "millimetres"), ([], "empty")]:
        with pytest.raises(InputError, match=cause):
            grounder.perceive(Cloud(xyz, optical=True), previous=first)


@pytest.mark.parametrize("working_frame", ["map", "camera_link"])
def test_ids_hold_in_a_working_frame(grounder, view, random, unnamed, working_frame):
    to_body = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
    placed = ("camera_optical_frame", working_frame, view.pose if working_frame == "map" else to_body)
    before = perceive_in_frame(grounder, view.picture(random), *placed)
    after = perceive_in_frame(grounder, view.picture(random), *placed, dataclasses.replace(before, cloud=None))
    assert not after.changes and not after.changes.segmented
    assert after.objects[0].box.corners() == pytest.approx(before.objects[0].box.corners())


def test_in_a_large_map_only_the_surroundings_of_a_change_are_segmented(grounder, random, unnamed, monkeypatch):
    floor = np.mgrid[0:16:0.04, 0:2:0.04, 0:1].reshape(3, -1).T + random.normal(0, 0.002, (20_000, 3))
    crate = np.mgrid[0:0.41:0.02, 0:0.41:0.02, 0.02:0.41:0.02].reshape(3, -1).T
    crate = crate[(np.abs(crate - 0.2) > 0.19).any(1)]

    def hall(*xs):
        xyz = np.vstack([floor, *(np.add(crate, (x, 0.8, 0)) for x in xs)])
        return Cloud(xyz, np.where(np.arange(len(xyz))[:, None] < len(floor), 150, (40, 60, 190)))

    def crate_at(scene, x):
        whole = [obj for obj in scene.objects if not obj.is_alternative]
        return min(whole, key=lambda obj: np.linalg.norm(obj.box.center - (x + 0.2, 1, 0.2)))

    before, sizes, segment = grounder.perceive(hall(2, 13)), [], grounder._segment
    monkeypatch.setattr(grounder, "_segment", lambda seen: sizes.append(len(seen.voxel_of_point)) or segment(seen))
    after = grounder.perceive(hall(2.7, 13), previous=before)
    assert sizes[0] < len(after.cloud) / 2
    assert crate_at(after, 2.7).id == crate_at(before, 2).id and crate_at(after, 2.7).id in after.changes.moved
    assert crate_at(after, 13).box is crate_at(before, 13).box
    assert after.cloud.xyz[crate_at(after, 2.7).indices].mean(0)[0] == pytest.approx(2.9, abs=0.05)


def test_a_real_cluttered_table_stays_unchanged_under_added_noise(grounder, unnamed, shared_data, random):
    real, scene = np.load(shared_data / "clouds/tabletops/osd_test60.npz"), None
    for _ in range(4):
        cloud = Cloud.from_rgbd(*with_noise(real["depth"] / 1000, real["rgb"], random), real["K"])
        scene, is_first = grounder.perceive(cloud, previous=scene), scene is None
        assert is_first or not (scene.changes or scene.changes.segmented)


def test_nothing_jumps_in_real_still_scenes_under_a_moving_camera(grounder, unnamed, shared_data):
    scene, steps = None, []
    for path in sorted((shared_data / "clouds/sequences/apc_shelf").glob("*.npz")):
        real, before = np.load(path), {obj.id: obj.box for obj in scene.objects} if scene else {}
        cloud = Cloud.from_rgbd(real["depth"], real["rgb"], real["K"])
        scene = perceive_in_frame(grounder, cloud, "camera", "map", real["pose"], scene)
        steps += [(before[obj.id], obj.box) for obj in scene.objects if obj.id in before]
    assert len(steps) > 20
    assert not [(old, new) for old, new in steps if box_iou(old, new) <= 0.1]
