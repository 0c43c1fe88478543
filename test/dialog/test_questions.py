"""Questions, and the replies that settle them, with the shipped model."""

import json
from dataclasses import replace

import numpy as np
import pytest

from vg3d_core import InputError, Scene
from vg3d_core.dialog.conversation import QUESTION_LIFETIME_SEC, Questions
from vg3d_core.evaluation.held_out.stage import COLORS

MUG, GRAY = (0.11, 0.09, 0.1), (120, 120, 120)
SOUTH, NORTH = (0, -1.2, 1.3), (0, 1.2, 1.3)
FURNITURE = [
    ("table", (0, 0, 0.36), (1.6, 0.8, 0.72), GRAY),
    ("laptop", (-0.68, 0.22, 0.83), (0.33, 0.26, 0.22), GRAY),
    ("shelf", (1.6, 0.4, 0.7), (0.35, 0.9, 1.4), GRAY),
]
SHELF, WEST, EAST, THIRD = 2, 3, 4, 5
MOVE = "put the mug on the shelf"


def mugs(*colors, xs=(-0.45, 0.45, 0), scales=(1, 1, 1)):
    things = [
        ("mug", (x, 0, 0.72 + scale * 0.05), np.multiply(MUG, scale), COLORS[color])
        for color, x, scale in zip(colors, xs, scales, strict=False)
    ]
    return Scene.from_boxes(*zip(*FURNITURE, *things, strict=True))


TWO, THREE = mugs("red", "blue", scales=(1.4, 1)), mugs("red", "blue", "blue")


def talk(grounder, scene, *sentences, viewpoint=SOUTH):
    answer = None
    for sentence in sentences:
        answer = grounder.ground(scene, sentence, viewpoint, previous=answer)
    return answer


def outcome(answer):
    return answer.status, sorted(obj.id for obj in answer.targets), answer.destination and answer.destination.id


@pytest.mark.parametrize(
    ("scene", "viewpoint", "expected"),
    [
        (TWO, SOUTH, {"the red one": WEST, "the blue one": EAST}),
        (mugs("red", "red"), SOUTH, {"the left one": WEST, "the right one": EAST}),
        (mugs("red", "red"), NORTH, {"the left one": EAST, "the right one": WEST}),
        (THREE, SOUTH, {"the left one": WEST, "the middle one": THIRD, "the right one": EAST}),
        (mugs("red", "red", scales=(1, 1.5)), None, {"the smaller one": WEST, "the bigger one": EAST}),
        (mugs("red", "red"), None, {"the one by the laptop": WEST, "the other one": EAST}),
    ],
)
def test_a_question_tells_the_candidates_apart(grounder, scene, viewpoint, expected):
    answer = talk(grounder, scene, "the mug", viewpoint=viewpoint)
    assert (answer.status, answer.targets) == ("ambiguous", [])
    assert {words: obj.id for words, obj in answer.options} == expected
    assert all(words in answer.question.lower() for words in expected)
    assert answer.message.endswith(answer.question)
    assert json.loads(json.dumps(answer.to_dict()))["question"] == answer.question


@pytest.mark.parametrize(
    ("reply", "targets"),
    [
        ("red", [WEST]),
        ("The BLUE one, please!", [EAST]),
        ("the left one", [WEST]),
        ("um, the one on the right", [EAST]),
        ("I mean the blue mug", [EAST]),
        ("take the big one", [WEST]),
        ("not the red one", [EAST]),
        ("not the left one, the right one", [EAST]),
        ("the one next to the laptop", [WEST]),
        ("object 4", [EAST]),
        ("both", [WEST, EAST]),
    ],
)
def test_a_reply_settles_the_question_and_keeps_the_destination(grounder, reply, targets):
    assert outcome(talk(grounder, TWO, MOVE, reply)) == ("found", targets, SHELF)


def test_an_ordinal_counts_the_options_or_from_a_side(grounder):
    question = talk(grounder, TWO, MOVE)
    assert grounder.ground(TWO, "the second", previous=question).target is question.options[1].obj
    assert outcome(talk(grounder, THREE, MOVE, "the third from the right")) == ("found", [WEST], SHELF)


def test_a_reply_may_narrow_the_choice_without_settling_it(grounder):
    assert {option.obj.id for option in talk(grounder, THREE, MOVE, "a blue one").options} == {EAST, THIRD}
    assert outcome(talk(grounder, THREE, MOVE, "blue", "left")) == ("found", [THIRD], SHELF)


@pytest.mark.parametrize("reply", ["yes", "the green one", "the third", "the other one", "that one", "the middle one"])
def test_a_reply_that_picks_none_is_asked_again(grounder, reply):
    answer = talk(grounder, TWO, MOVE, reply)
    assert (answer.status, answer.targets) == ("ambiguous", [])
    assert answer.question


@pytest.mark.parametrize("reply", ["neither", "no", "none of them", "never mind", "cancel"])
def test_a_question_can_be_declined(grounder, reply):
    answer = talk(grounder, TWO, MOVE, reply)
    assert (answer.status, answer.failure, answer.pending) == ("not_found", "declined", None)


def test_a_choice_can_be_corrected_and_a_guess_confirmed(grounder):
    assert outcome(talk(grounder, TWO, MOVE, "red", "no, the other one")) == ("found", [EAST], SHELF)
    guess = talk(grounder, TWO, MOVE, "the other one")
    (option,) = guess.options
    assert grounder.ground(TWO, "yes", previous=guess).targets == [option.obj]
    assert outcome(grounder.ground(TWO, "no, the other one", previous=guess))[1] == [WEST + EAST - option.obj.id]


@pytest.mark.parametrize(
    "sentence",
    ["bring me the red mug", "the mug", "the laptop", "pick up the laptop", "good evening", "never touch the red mug"],
)
def test_a_new_request_is_no_reply(grounder, sentence):
    assert talk(grounder, TWO, MOVE, sentence).to_dict() == talk(grounder, TWO, sentence).to_dict()


def test_a_settled_question_lends_its_destination_to_no_later_request(grounder):
    assert outcome(talk(grounder, TWO, MOVE, "red", "the blue mug")) == ("found", [EAST], None)


def test_a_command_about_one_of_them_has_its_own_destination(grounder):
    assert outcome(talk(grounder, TWO, MOVE, "put the blue one on the laptop")) == ("found", [EAST], 1)


@pytest.mark.parametrize("reply", ["the left one", "red", "the red one", "yes", "the one by the laptop", "the second"])
def test_a_reply_without_its_question_is_never_found(grounder, reply):
    assert talk(grounder, TWO, reply).status != "found"


@pytest.mark.parametrize(
    "later",
    [
        mugs("red", "blue", xs=(0.45, -0.45), scales=(1.4, 1)),
        mugs("red", "blue", xs=(-0.45, -0.7), scales=(1.4, 1)),
        mugs("green", "blue", scales=(1.4, 1)),
        mugs(),
    ],
)
def test_a_question_about_another_scene_settles_nothing(grounder, later):
    answer = grounder.ground(later, "the left one", SOUTH, previous=talk(grounder, TWO, MOVE))
    assert (answer.status, answer.failure) == ("not_found", "changed")


def test_a_reply_gets_the_boxes_of_the_newer_scene(grounder):
    later = mugs("red", "blue", xs=(-0.44, 0.46), scales=(1.4, 1))
    later = replace(later, objects=later.objects[::-1])
    answer = grounder.ground(later, "red", SOUTH, previous=talk(grounder, TWO, MOVE))
    assert outcome(answer) == ("found", [WEST], SHELF)
    assert answer.target in later.objects


@pytest.mark.parametrize("seed", range(12))
def test_every_option_settles_its_question_and_every_object_can_be_reached(grounder, seed):
    random = np.random.default_rng(seed)
    count = random.integers(2, 9)
    xs = random.permutation(np.linspace(-0.7, 0.7, 8))
    scene = mugs(*random.choice(list(COLORS)[: 1 + seed % 4], count), xs=xs, scales=random.choice([1, 1, 1.4], count))
    answer, reached = talk(grounder, scene, "the mug", viewpoint=[SOUTH, None][seed % 2]), []
    while answer.question:
        for words, obj in answer.options:
            assert grounder.ground(scene, words, previous=answer).targets == [obj]
            reached.append(obj.id)
        answer = grounder.ground(scene, "neither", previous=answer)
    assert sorted(reached) == list(range(WEST, WEST + count))


def test_previous_must_be_an_answer(grounder):
    with pytest.raises(InputError, match="previous"):
        grounder.ground(TWO, "red", previous="the mug")


def test_questions_are_kept_apart_and_expire(grounder):
    now, answer = [0.0], talk(grounder, TWO, MOVE)
    questions = Questions(lambda: now[0])
    spoken = questions.open(answer, is_spoken=True)
    assert (questions.spoken, questions.get(spoken), questions.get(0)) == (spoken, answer, None)
    called = questions.open(answer)
    assert (questions.spoken, questions.get(spoken)) == (0, answer)
    assert called not in (0, spoken)
    assert questions.open(talk(grounder, TWO, "the laptop")) == 0
    latest = questions.open(answer, is_spoken=True)
    now[0] = QUESTION_LIFETIME_SEC + 1
    assert questions.spoken == 0
    with pytest.raises(InputError, match="expired"):
        questions.get(latest)
