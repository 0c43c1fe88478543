from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from vg3d_core import Answer, Box, Cloud, InputError, Scene, draw_answer, draw_answers, read_cloud
from vg3d_core.picture.camera import Camera
from vg3d_core.picture.marks import CARD, ROLE_COLORS, marks_of
from vg3d_core.picture.splat import render
from vg3d_core.picture.surfels import fit_surfels

RED, BLUE, GREY = (220, 0, 0), (0, 0, 220), (150, 150, 150)
ROLES_WHEN_FOUND = {"target", "destination", "anchor", "other candidate"}
NOT_FOUND = Answer("not_found", None, [], [], None, "Nothing like that is here.")


def box_surface(center, size, count):
    random = np.random.default_rng(0)
    points = random.uniform(-0.5, 0.5, (count, 3))
    points[np.arange(count), random.integers(3, size=count)] = random.choice([-0.5, 0.5], count)
    return points * size + center


@pytest.fixture(scope="module")
def room():
    """A closed grey room, ceiling and all, with a red crate, the target, and a blue one that is not marked."""
    centers = [[1.2, 1, 0.3], [-1, 1, 0.3], [0, 0, 0.3], [-1, -1, 0.3], [1, -1, 0.3]]
    scene = Scene.from_boxes(["crate", "crate", "table", "shelf", "bin"], centers, [[0.6] * 3] * 5)
    parts = [box_surface([0, 0, 1.3], [4, 4, 2.6], 12_000), *(box_surface(centers[i], 0.6, 600) for i in (0, 4))]
    colors = np.repeat([GREY, RED, BLUE], [len(part) for part in parts], axis=0)
    return replace(scene, cloud=Cloud(np.vstack(parts), colors))


def full_answer(scene):
    target, other, anchor, destination, unlikely = scene.objects
    return Answer("found", target, [(target, 0.98), (other, 0.01), (unlikely, 0.01)], [anchor], destination, "Found.")


def draw(tmp_path, scene, answer, sentence="the red crate"):
    """The picture's pixels, without the legend."""
    draw_answer(scene, answer, tmp_path / "a.png", sentence)
    with Image.open(tmp_path / "a.png") as image:
        return np.asarray(image, int)[:-50]


def roles_in(pixels):
    return {role for role, color in ROLE_COLORS.items() if (pixels == color).all(axis=-1).sum() > 200}


def mostly(pixels, channel):
    return (pixels[..., channel] > 60) & (np.delete(pixels, channel, axis=-1).max(axis=-1) < 30)


def test_marks_leave_out_unlikely_objects_of_another_kind(room):
    assert [(mark.role, mark.caption) for mark in marks_of(full_answer(room))] == [
        ("target", "crate 98%"),
        ("destination", "shelf"),
        ("anchor", "table"),
        ("other candidate", "crate 1%"),
    ]


def test_a_closed_room_is_cut_open_and_the_box_lies_on_the_target(tmp_path, room):
    pixels = draw(tmp_path, room, full_answer(room))
    assert roles_in(pixels) == ROLES_WHEN_FOUND
    assert mostly(pixels, 2).sum() > 3000
    crate, box = np.argwhere(mostly(pixels, 0)), np.argwhere((pixels == ROLE_COLORS["target"]).all(axis=-1))
    assert len(crate) > 3000
    assert ((crate > box.min(axis=0)) & (crate < box.max(axis=0))).all(axis=1).mean() > 0.9


def test_the_picture_does_not_depend_on_the_clouds_frame(tmp_path, room):
    turn, shift = Rotation.from_rotvec([0.7, -1.1, 0.4]), np.array([500_000.0, 5_000_000.0, 100.0])
    objects = [
        replace(obj, box=Box(turn.apply(obj.box.center) + shift, obj.box.size, turn.as_quat())) for obj in room.objects
    ]
    moved = Scene(objects, turn.as_matrix().T, cloud=Cloud(turn.apply(room.cloud.xyz) + shift, room.cloud.rgb))
    difference = draw(tmp_path, moved, full_answer(moved)) - draw(tmp_path, room, full_answer(room))
    assert np.abs(difference).mean() < 1


def test_a_camera_cloud_is_seen_as_the_camera_saw_it(tmp_path):
    rgb = np.full((60, 80, 3), GREY, np.uint8)
    rgb[:30, :40], rgb[30:, 40:] = RED, BLUE
    cloud = Cloud.from_rgbd(np.full((60, 80), 2.0), rgb, [[80, 0, 40], [0, 80, 30], [0, 0, 1]])
    scene = Scene([], np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]), np.zeros(3), cloud)
    pixels = draw(tmp_path, scene, NOT_FOUND)
    red, blue = (np.argwhere(mostly(pixels, channel)).mean(axis=0) for channel in (0, 2))
    assert (blue - red > 300).all()
    assert roles_in(pixels) == set()


def test_a_sparse_surface_is_closed_and_hides_what_is_behind():
    plane = np.random.default_rng(0).uniform(-1, 1, (2000, 3)) * [1, 0, 1]
    xyz = np.vstack([plane, plane + np.array([0, 1, 0])])
    surfels = fit_surfels(xyz, np.repeat([RED, BLUE], 2000, axis=0), None)
    colors, depths = render(surfels, Camera.framing(np.array([0, -3.0, 0]), np.array([0, 1.0, 0]), plane, (200, 200)))
    assert np.isclose(depths[40:160, 40:160], 3, atol=0.01).mean() > 0.98
    assert mostly(colors * 255, 0)[40:160, 40:160].mean() > 0.98


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "cloud",
    [
        None,
        Cloud([]),
        Cloud(np.full((50, 3), np.nan)),
        Cloud(np.ones((50, 3))),
        Cloud(np.outer(np.arange(50), [0.1, 0, 0])),
        Cloud(np.vstack([box_surface(0, 3, 2000), [1e30, 0, 0], [0, 900, 0]])),
    ],
    ids=["boxes only", "empty", "all NaN", "one spot", "a line", "colourless with strays"],
)
def test_boxes_are_drawn_whatever_the_cloud(tmp_path, room, cloud):
    assert roles_in(draw(tmp_path, replace(room, cloud=cloud), full_answer(room))) == ROLES_WHEN_FOUND


def test_a_viewpoint_inside_a_whole_room_gives_the_view_from_above(tmp_path, room):
    pixels = draw(tmp_path, replace(room, viewpoint=np.array([0, 0, 1.3])), NOT_FOUND)
    assert min(mostly(pixels, 0).sum(), mostly(pixels, 2).sum()) > 2000


def test_an_empty_scene_and_a_long_sentence(tmp_path):
    short, long = (draw(tmp_path, Scene([]), NOT_FOUND, text) for text in ("a mug", "x" * 300 + " the\nmug" * 5000))
    assert long.shape[0] - short.shape[0] == 2 * 36
    assert (long[200:-50, 50:-50] == CARD).all()


def test_several_answers_share_one_picture(tmp_path, room):
    answers = [("one", full_answer(room)), ("two", NOT_FOUND)]
    draw_answers(replace(room, cloud=None), answers, tmp_path / "a.PNG")
    with Image.open(tmp_path / "a.PNG") as image:
        left, right = np.array_split(np.asarray(image)[:-50], 2, axis=1)
    assert (roles_in(left), roles_in(right)) == (ROLES_WHEN_FOUND, set())


def test_formats(tmp_path):
    draw_answer(Scene([]), NOT_FOUND, tmp_path / "a.jpg")
    with Image.open(tmp_path / "a.jpg") as image:
        assert image.format == "JPEG"
    with pytest.raises(InputError, match=r"must end in one of \.png"):
        draw_answer(Scene([]), NOT_FOUND, tmp_path / "a.svg")


def test_a_real_room_fills_the_picture(tmp_path, shared_data):
    pixels = draw(tmp_path, Scene([], cloud=read_cloud(shared_data / "clouds/rooms/scene0000_00.npz")), NOT_FOUND)
    assert (pixels[350:700, 450:800] != CARD).any(axis=-1).mean() > 0.97


def test_an_ambiguous_guess_is_not_drawn_as_a_target():
    guess, rival = Scene.from_boxes(["mug", "mug"], [(0, 0, 0), (1, 0, 0)], [(0.1, 0.1, 0.1)] * 2).objects
    answer = Answer("ambiguous", guess, [(guess, 0.55), (rival, 0.45)], [], None, "Not sure.")
    assert [mark.role for mark in marks_of(answer)] == ["unsure guess", "other candidate"]
