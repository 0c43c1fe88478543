"""The shipped grounding model, on scenes given as boxes."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from vg3d_core import Grounder, InputError, Scene

GRAY, RED, BLUE = (120, 120, 120), (190, 40, 40), (45, 80, 175)
ROOM = {
    "floor": ("floor", (0, 0, 0), (6, 5, 0.05), GRAY),
    "north wall": ("wall", (0, 2.5, 1.2), (6, 0.1, 2.4), GRAY),
    "west wall": ("wall", (-3, 0, 1.2), (0.1, 5, 2.4), GRAY),
    "window": ("window", (0, 2.45, 1.5), (1.4, 0.15, 1.1), GRAY),
    "door": ("door", (-2.95, -1.6, 1.0), (0.1, 0.9, 2.0), GRAY),
    "desk": ("desk", (2.2, -1.5, 0.38), (0.8, 1.5, 0.76), GRAY),
    "couch": ("couch", (-2.4, 1.0, 0.42), (0.9, 2.0, 0.84), GRAY),
    "desk chair": ("chair", (1.5, -1.5, 0.45), (0.5, 0.5, 0.9), GRAY),
    "door chair": ("chair", (-2.1, -1.9, 0.45), (0.5, 0.5, 0.9), GRAY),
    "window chair": ("chair", (0.2, 1.9, 0.45), (0.5, 0.5, 0.9), GRAY),
    "desk lamp": ("lamp", (2.3, -1.0, 1.0), (0.25, 0.25, 0.48), GRAY),
    "floor lamp": ("lamp", (2.6, 2.1, 0.8), (0.35, 0.35, 1.6), GRAY),
}
TABLE = {
    "table": ("table", (0, 0, 0.36), (1.2, 0.8, 0.72), GRAY),
    "laptop": ("laptop", (0, 0, 0.83), (0.33, 0.26, 0.22), GRAY),
    "west mug": ("mug", (-0.33, 0.02, 0.77), (0.11, 0.09, 0.1), RED),
    "east mug": ("mug", (0.35, -0.03, 0.77), (0.11, 0.09, 0.1), BLUE),
    "shelf": ("shelf", (1.3, 0.4, 0.7), (0.35, 0.9, 1.4), GRAY),
    "gadget": ("oscilloscope", (0.3, 0.28, 0.8), (0.25, 0.15, 0.16), GRAY),
}
SOUTH, NORTH = (0, -1.2, 1.3), (0, 1.2, 1.3)
ROOM_QUESTIONS = [
    ("the chair closest to the door", "door chair"),
    ("Find the chair by the window.", "window chair"),
    ("the lamp on the desk", "desk lamp"),
    ("the taller lamp", "floor lamp"),
    ("the sofa", "couch"),
    ("facing the window, the chair on the left", "door chair"),
]


def scene_of(things):
    return Scene.from_boxes(*zip(*things.values(), strict=True))


def name_of(things, obj):
    return list(things)[obj.id]


@pytest.mark.parametrize(("sentence", "expected"), ROOM_QUESTIONS)
def test_room_sentences(grounder, sentence, expected):
    assert name_of(ROOM, grounder.ground(scene_of(ROOM), sentence).target) == expected


@pytest.mark.parametrize(
    ("sentence", "viewpoint", "expected"),
    [
        ("pick up the mug left of the laptop", SOUTH, "west mug"),
        ("pick up the mug left of the laptop", NORTH, "east mug"),
        ("the mug on the right", SOUTH, "east mug"),
        ("the red mug", None, "west mug"),
        ("hand me the blue mug", SOUTH, "east mug"),
        ("the oscilloscope", None, "gadget"),
    ],
)
def test_tabletop_sentences(grounder, sentence, viewpoint, expected):
    answer = grounder.ground(scene_of(TABLE), sentence, viewpoint=viewpoint)
    assert (answer.status, name_of(TABLE, answer.target), answer.destination) == ("found", expected, None)


def test_a_command_has_a_target_an_anchor_and_a_destination(grounder):
    answer = grounder.ground(scene_of(TABLE), "put the mug left of the laptop on the shelf", viewpoint=SOUTH)
    assert answer.status == "found"
    assert [name_of(TABLE, obj) for obj in (answer.target, *answer.anchors, answer.destination)] == [
        "west mug",
        "laptop",
        "shelf",
    ]


def test_like_objects_are_ambiguous(grounder):
    answer = grounder.ground(scene_of(ROOM), "the chair")
    probabilities = [probability for _, probability in answer.candidates]
    assert answer.status == "ambiguous"
    assert [obj.label for obj, _ in answer.candidates[:3]] == ["chair"] * 3
    assert probabilities == sorted(probabilities, reverse=True)
    assert 0.9 < sum(probabilities) <= 1.0001


@pytest.mark.parametrize("sentence", ["the toilet", "pick up the banana", "the giraffe by the door", "good evening"])
def test_what_is_not_there_is_not_found(grounder, sentence):
    answer = grounder.ground(scene_of(ROOM), sentence)
    assert (answer.status, answer.target) == ("not_found", None)
    assert answer.candidates


@pytest.mark.parametrize(
    ("things", "sentence", "failure", "named"),
    [
        (TABLE, "pick up the banana", "kind", "no banana"),
        (TABLE, "the green mug", "color", "no green mug"),
        (TABLE, "I need the mug that is yellow", "color", "no yellow mug"),
        (ROOM, "the couch next to the piano", "anchor", "no piano"),
        (TABLE, "by the toaster there is a red mug", "anchor", "no toaster"),
        (TABLE, "yes", "request", "no object"),
    ],
)
def test_not_found_says_which_part_failed(grounder, things, sentence, failure, named):
    answer = grounder.ground(scene_of(things), sentence)
    assert (answer.status, answer.target, answer.targets, answer.failure) == ("not_found", None, [], failure)
    assert named in answer.message


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("the lamp farthest from the sofa", "floor lamp"),
        ("the lamp on the dessk", "desk lamp"),
        ("the couch in the living room", "couch"),
    ],
)
def test_a_synonym_a_typo_or_a_room_is_no_absent_anchor(grounder, sentence, expected):
    answer = grounder.ground(scene_of(ROOM), sentence)
    assert (answer.status, name_of(ROOM, answer.target)) == ("found", expected)


@pytest.mark.parametrize("place", ["the piano", "the shelf by the piano"])
def test_an_absent_destination_is_named(grounder, place):
    answer = grounder.ground(scene_of(TABLE), f"put the red mug on {place}")
    assert answer.destination is None
    assert "no piano" in answer.message


def test_an_answer_says_which_words_matched_which_object(grounder):
    answer = grounder.ground(scene_of(TABLE), "Put the red mug next to the laptop on the shelf.", viewpoint=SOUTH)
    assert [(words, role, name_of(TABLE, obj)) for words, role, obj in answer.reasons] == [
        ("red mug", "target", "west mug"),
        ("laptop", "anchor", "laptop"),
        ("shelf", "destination", "shelf"),
    ]


def test_boxes_of_one_thing_are_not_ambiguous(grounder):
    label, center, size, color = ROOM["couch"]
    twice = ROOM | {"again": (label, np.add(center, 0.04), size, color), "sofa": ("sofa", center, size, color)}
    answer = grounder.ground(scene_of(twice), "the couch")
    assert answer.status == "found"
    assert answer.candidates[0][1] > 0.9


@pytest.mark.parametrize(("score", "status"), [(0.9, "found"), (0.2, "ambiguous")])
def test_a_doubtful_detection_is_not_safe_to_act_on(grounder, score, status):
    scores = [score if name == "couch" else 1 for name in ROOM]
    answer = grounder.ground(Scene.from_boxes(*zip(*ROOM.values(), strict=True), scores), "the couch")
    assert (answer.status, answer.target.label) == (status, "couch")


@pytest.mark.parametrize(
    "sentence",
    [
        "never touch the laptop",
        "Please don't pick up the laptop!",
        "do not move or take the laptop",
        "avoid the laptop",
        "forget about the laptop",
        "you mustn't touch the laptop",
        "leave the laptop alone",
        "stay away from the laptop",
        "stop pushing the laptop",
        "whatever you do, don't touch the laptop",
        "under no circumstances pick up the laptop",
        "it is forbidden to take the laptop",
        "refrain from touching the laptop",
        "bring anything but the laptop",
        "the laptop must not be moved",
        "the laptop is off limits",
    ],
)
def test_a_prohibition_gives_no_target(grounder, sentence):
    answer = grounder.ground(scene_of(TABLE), sentence)
    assert (answer.status, answer.target) == ("not_found", None)
    assert "forbids" in answer.message


@pytest.mark.parametrize(
    "sentence",
    ["don't take the red mug, take the blue one", "not the red mug", "leave the mug on the shelf", "stop the tap"],
)
def test_a_request_with_a_negation_is_no_prohibition(grounder, sentence):
    assert "forbids" not in grounder.ground(scene_of(TABLE), sentence).message


def test_a_scene_without_objects(grounder):
    answer = grounder.ground(Scene.from_boxes([], [], []), "the chair")
    assert (answer.status, answer.candidates, answer.message) == ("not_found", [], "The scene has no objects.")


def test_colour_words_without_colours(grounder):
    labels, centers, sizes, _ = zip(*TABLE.values(), strict=True)
    answer = grounder.ground(Scene.from_boxes(labels, centers, sizes), "the red mug")
    assert answer.status == "ambiguous"
    assert "no colours" in answer.message


def test_no_chair_of_a_hall_is_pruned_away(grounder):
    seats = [(x, y, 0.45) for x in np.arange(8.0) for y in np.arange(8.0)]
    labels, sizes = ["chair"] * 64 + ["door"], [(0.5, 0.5, 0.9)] * 64 + [(0.1, 0.9, 2.0)]
    answer = grounder.ground(Scene.from_boxes(labels, [*seats, (8, 7.2, 1)], sizes), "the chair closest to the door")
    assert answer.candidates[0][0].id == 63


def test_more_like_objects_than_can_be_compared_are_never_found(grounder):
    seats = [(x, y, 0.45) for x in np.arange(20.0) for y in np.arange(20.0)]
    labels, sizes = ["chair"] * 400 + ["door"], [(0.5, 0.5, 0.9)] * 400 + [(0.1, 0.9, 2.0)]
    answer = grounder.ground(Scene.from_boxes(labels, [*seats, (20, 7, 1)], sizes), "the chair closest to the door")
    assert answer.status == "ambiguous"
    assert "401 objects" in answer.message


@pytest.mark.parametrize("seed", range(4))
def test_moving_turning_and_reordering_change_nothing(grounder, seed):
    random = np.random.default_rng(seed)
    turn, shift = Rotation.from_euler("z", 90 * seed, degrees=True).as_matrix(), random.uniform(-1e5, 1e5, 3)
    moved = {
        name: (label, turn @ center + shift, np.abs(turn @ size), color)
        for name in random.permutation(list(ROOM))
        for label, center, size, color in [ROOM[name]]
    }
    for sentence, _ in ROOM_QUESTIONS:
        before, after = grounder.ground(scene_of(ROOM), sentence), grounder.ground(scene_of(moved), sentence.upper())
        assert name_of(ROOM, before.target) == name_of(moved, after.target)
        assert after.candidates[0][1] == pytest.approx(before.candidates[0][1], abs=0.01)


def test_boxes_without_size_give_finite_probabilities(grounder):
    answer = grounder.ground(Scene.from_boxes(["cup", "cup"], np.zeros((2, 3)), np.zeros((2, 3))), "the cup", (0, 0, 0))
    assert answer.status == "ambiguous"
    assert np.isfinite([probability for _, probability in answer.candidates]).all()


def test_threads_each_get_their_own_answer(grounder):
    scene = scene_of(ROOM)
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda question: grounder.ground(scene, question[0]), ROOM_QUESTIONS * 3)
    assert [name_of(ROOM, answer.target) for answer in answers] == [name for _, name in ROOM_QUESTIONS * 3]


def test_bad_settings_name_the_cause(grounder):
    with pytest.raises(InputError, match="viewpoint"):
        grounder.ground(scene_of(ROOM), "the door", viewpoint=(0, np.nan, 0))
    with pytest.raises(InputError, match="Unknown model"):
        Grounder(model="other")
    with pytest.raises(InputError, match="CUDA devices"):
        Grounder(device="cuda:99")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_is_the_default_and_agrees_with_the_cpu(grounder):
    from vg3d_core.evaluation.overlap import box_iou
    from vg3d_core.synthetic.demo_scene import demo_scene

    on_gpu, demo = Grounder(), demo_scene()
    assert on_gpu.device.type == "cuda"
    scenes = on_gpu.perceive(demo.cloud), grounder.perceive(demo.cloud)
    for sentence, _ in demo.questions:
        assert (
            box_iou(on_gpu.ground(scenes[0], sentence).target.box, grounder.ground(scenes[1], sentence).target.box)
            > 0.9
        )
