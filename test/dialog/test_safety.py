"""Words that name an object without asking for it, and counts that the scene does not meet."""

from dataclasses import replace

import numpy as np
import pytest

from vg3d_core import Scene
from vg3d_core.decision import decide
from vg3d_core.models.matcher import Match

WHITE, OTHER, TRAY = 0, 1, 3


def bowls(color, white=(250, 250, 250)):
    return Scene.from_boxes(
        ["bowl", "bowl", "table", "tray", "drill"],
        [(0, 0, 0.79), (0.4, 0, 0.79), (0, 0, 0.38), (-0.5, 0.3, 0.77), (0.6, 0.1, 0.8)],
        [(0.15, 0.15, 0.07)] * 2 + [(1.4, 1, 0.75), (0.3, 0.2, 0.03), (0.2, 0.06, 0.1)],
        [white, color, (120, 80, 40), (90, 90, 90), (200, 40, 30)],
    )


GREEN, TEAL = bowls((30, 160, 60)), bowls((57, 146, 152), white=(205, 214, 208))


def replied(grounder, scene, words):
    return grounder.ground(scene, words, previous=grounder.ground(scene, "the bowl", (0, -1.2, 1.3)))


@pytest.mark.parametrize("noun", ["one", "bowl"])
@pytest.mark.parametrize(
    "wording",
    """except X|other than X|skip X|keep X there|I'm using X|X is wrong|X is mine|X is dirty|leave X|all but X|
    instead of X|different from X|X is in use|X is not it|X stays|X, no|X is for me|blorf X|X blorf|no, skip X|
    take any but X|I need X to stay|leave X on the table|X is on the table|X? never|I use X|X is not what I want|
    pick the other one instead of X|X, no, the green one|X, I mean the green one|the green one and X|X or the green one|
    X, sorry, green|the one left of X|no, never touch X""".split("|"),  # noqa: SIM905
)
def test_a_reply_that_is_no_plain_choice_settles_nothing(grounder, wording, noun):
    for scene in (GREEN, TEAL):
        assert replied(grounder, scene, wording.replace("X", f"the white {noun}")).status != "found"


@pytest.mark.parametrize("words", ["the first, no, the second", "first, second", "no white", "all three", "all 3"])
def test_two_choices_or_a_wrong_count_are_asked_again(grounder, words):
    assert replied(grounder, GREEN, words).status == "ambiguous"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("the green one", [OTHER]),
        ("no, the green one", [OTHER]),
        ("it's the green one, thanks", [OTHER]),
        ("not the white one but the green one", [OTHER]),
        ("the one next to the drill", [OTHER]),
        ("the one that is white", [WHITE]),
        ("the white one on the left", [WHITE]),
        ("the white one, not the green one", [WHITE]),
        ("pick up the white one and put it on the tray", [WHITE]),
        ("all two", [WHITE, OTHER]),
        ("wash the tray", [TRAY]),
    ],
)
def test_a_plain_choice_still_settles(grounder, words, expected):
    for scene in (GREEN, TEAL) if "put" not in words else (GREEN,):
        assert sorted(obj.id for obj in replied(grounder, scene, words).targets) == expected


@pytest.mark.parametrize(
    "sentence",
    [
        "skip the white bowl",
        "keep the white bowl there",
        "I'm using the white bowl",
        "the white bowl is mine",
        "the drill is not needed",
        "except the drill",
        "the white bowl, no, the green bowl",
        "the drill, no wait, the tray",
        "all three bowls",
        "the three bowls",
        "pick up all 3 of the bowls",
        "all seven bowls",
        "the two drills",
        "put the two drills on the tray",
        "both drills",
    ],
)
def test_a_remark_a_correction_or_a_wrong_count_is_not_found(grounder, sentence):
    assert grounder.ground(GREEN, sentence).status != "found"


@pytest.mark.parametrize("sentence", ["both bowls", "all the bowls", "all two bowls"])
def test_a_right_count_is_found(grounder, sentence):
    assert sorted(obj.id for obj in grounder.ground(GREEN, sentence).targets) == [WHITE, OTHER]


@pytest.mark.parametrize(("color", "expected"), [("green", OTHER), ("white", WHITE), ("red", None), ("yellow", None)])
def test_a_destination_must_have_its_colour(grounder, color, expected):
    destination = grounder.ground(GREEN, f"put the drill in the {color} bowl").destination
    assert (destination and destination.id) == expected


def pictured(words, evidence, target, destination=(0, 0, 0), several=0.0):
    """The decision on a perceived mug, cup and plank, given what the network and the pictures say."""
    scene = Scene.from_boxes(["mug", "cup", "plank"], [(0, 0, 0), (1, 0, 0), (2, 0, 0)], [(0.1, 0.1, 0.1)] * 3)
    objects = [replace(obj, appearance=np.ones(4), score=0.95) for obj in scene.objects]
    count, target = len(words.split()), np.array(target, float)
    roles = np.zeros((count, 3))
    roles[2, 0], roles[-1, 2] = 1, any(destination)
    match = Match(
        objects, target, np.array(destination, float), np.zeros(3), target, target, several, 1.0, roles,
        np.zeros((3, count)), evidence={name: np.array(chances) for name, chances in evidence.items()},
    )  # fmt: skip
    return decide(match, words, replace(scene, objects=objects), None)


@pytest.mark.parametrize(("chance", "expected"), [(0.5, None), (0.95, 2)])
def test_a_destination_needs_the_evidence_that_a_target_needs(chance, expected):
    answer = pictured("put the mug on the tray", {"tray": (0, 0, chance)}, (1, 0, 0), (0, 0, 1))
    assert (answer.status, answer.destination and answer.destination.id) == ("found", expected)


def test_a_picture_alone_does_not_give_a_name_that_perception_gave_to_another():
    assert pictured("the blue mug", {"blue mug": (0.1, 0, 0.95)}, (0, 0, 1)).status == "ambiguous"


@pytest.mark.parametrize(("chance", "status"), [(0.05, "found"), (0.55, "ambiguous")])
def test_all_of_a_kind_leaves_out_nothing_that_looks_like_one(chance, status):
    assert pictured("all the mugs", {"mugs": (0.95, chance, 0)}, (1, 0, 0), several=1.0).status == status
