import json

import pytest

from vg3d_core import InputError, Scene, load_scene, save_scene
from vg3d_core.cli import main
from vg3d_core.naming.teaching import teach


@pytest.fixture
def bench():
    centers = [(0, 0, 0.37), (-0.3, 0, 0.8), (0, 0, 0.8), (0.3, 0, 0.8)]
    colors = [(150, 120, 90), (40, 60, 190), (40, 60, 190), (200, 200, 200)]
    return Scene.from_boxes(["table", "box", "box", "mug"], centers, [(1.2, 0.8, 0.74), *[(0.1, 0.1, 0.1)] * 3], colors)


@pytest.mark.parametrize("sentence", ["the blue gripper jig", "pick up the gripper jig", "the jig"])
def test_a_taught_name_finds_its_object(grounder, bench, sentence):
    answer = grounder.ground(teach(bench, 2, "This is the blue gripper jig."), sentence)
    assert (answer.status, answer.target.id, answer.target.label) == ("found", 2, "blue gripper jig")


def test_names_that_differ_in_a_letter_are_told_apart(grounder, bench):
    scene = teach(teach(bench, 1, "bin A"), 2, "bin B")
    assert [grounder.ground(scene, f"bring me bin {letter}").target.id for letter in "AB"] == [1, 2]


def test_a_name_belongs_to_one_object_and_can_be_taken_away(bench):
    moved = teach(teach(bench, 1, "jig"), 2, "the Jig")
    assert [(obj.label, obj.taught_name) for obj in moved.objects[1:3]] == [("box", None), ("Jig", "Jig")]
    assert teach(moved, 2, None).objects[2].label == "box"
    assert bench.objects[1].taught_name is None


@pytest.mark.parametrize(("object_id", "name", "cause"), [(9, "jig", "no object"), (1, "?", "words"), (1, 3, "text")])
def test_bad_lessons(bench, object_id, name, cause):
    with pytest.raises(InputError, match=cause):
        teach(bench, object_id, name)


def test_the_command_saves_a_lesson_in_place_and_refuses_to_lose_one(bench, tmp_path, capsys):
    path = str(tmp_path / "bench.scene")
    save_scene(bench, path)
    for arguments, code in (([], 2), (["--teach", "jig", "--save", path], 2), (["--save", path, "--json"], 0)):
        with pytest.raises(SystemExit, match=str(code)):
            main(["scene", path, "--teach", "2=gripper jig", *arguments])
    assert json.loads(capsys.readouterr().out)["objects"][2]["taught_name"] == "gripper jig"
    assert [obj.taught_name for obj in load_scene(path).objects] == [None, None, "gripper jig", None]
