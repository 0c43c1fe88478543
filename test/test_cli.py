import io
import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from vg3d_core import Cloud, Grounder, Scene, load_scene, read_cloud, save_scene
from vg3d_core.cli import main
from vg3d_core.io.cloud_file import write_cloud


@pytest.fixture
def vg3d(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder, and returns its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def office(tmp_path):
    scene = Scene.from_boxes(
        ["chair", "chair", "desk", "door"],
        [[0.9, 0, 0.45], [4, 3, 0.45], [0, 0, 0.38], [4.5, 4, 1]],
        [[0.5, 0.5, 0.9], [0.5, 0.5, 0.9], [0.8, 1.6, 0.76], [0.9, 0.1, 2]],
    )
    save_scene(scene, tmp_path / "office.scene")
    return scene


def test_help_and_version_import_nothing_heavy():
    script = (
        "import sys, atexit, runpy;"
        "heavy = {'torch', 'scipy', 'numba', 'trimesh', 'pypcd4', 'transformers', 'rclpy'};"
        "atexit.register(lambda: print('loaded', sorted(heavy & set(sys.modules))));"
        "runpy.run_module('vg3d_core', run_name='__main__')"
    )
    for option, expected in (("--help", "ground"), ("--version", "vg3d ")):
        result = subprocess.run([sys.executable, "-c", script, option], capture_output=True, text=True, check=True)
        assert expected in result.stdout
        assert result.stdout.endswith("loaded []\n")


def test_ground_prints_the_librarys_answer_as_json(vg3d, office):
    grounder = Grounder(device="cpu")  # a used one has embedded these names in other batches, which rounds differently
    sentence = "the chair closest to the desk"
    code, out, err = vg3d("ground", "office.scene", sentence, "--json", "--device", "cpu", "--picture", "a.png")
    assert code == 0
    assert json.loads(out) == grounder.ground(office, sentence).to_dict()
    assert json.loads(out)["target"]["center"] == [0.9, 0, 0.45]
    assert "Wrote a.png" in err
    with Image.open("a.png") as image:
        assert image.format == "PNG"


def test_ground_prints_a_readable_answer(vg3d, office):
    code, out, _ = vg3d("ground", "office.scene", "the door", "--viewpoint", -1, -2.5, 1.5)
    assert code == 0
    assert out.startswith("found: ")
    assert "3 door 4.50 4.00 1.00 0.90 0.10 2.00 target" in " ".join(out.split())


def test_a_reply_settles_a_question(vg3d, office):
    code, out, err = vg3d("ground", "office.scene", "the chair", "--reply", "the one by the door", "--json")
    assert (code, json.loads(out)["status"], json.loads(out)["target"]["id"]) == (0, "found", 1)
    assert "the one by the desk" in err.lower()


def test_ask_reads_replies_until_the_question_is_settled(vg3d, office, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("yes\nThe left one.\n"))
    code, out, err = vg3d("ground", "office.scene", "the chair", "--viewpoint", 2, -3, 1.5, "--ask")
    assert (code, err.count("The left one or the right one?")) == (0, 2)
    assert out.startswith("found: Found the chair (object 0).")


def test_not_found_is_an_answer(vg3d):
    save_scene(Scene([]), "empty.scene")
    code, out, _ = vg3d("ground", "empty.scene", "the mug", "--json", "--picture", "a.png")
    assert (code, json.loads(out)["status"], json.loads(out)["target"]) == (0, "not_found", None)


def test_scene_lists_a_saved_scene(vg3d, office):
    code, out, _ = vg3d("scene", "office.scene")
    assert code == 0
    assert out.startswith("4 objects")
    assert "2 desk 0.00 0.00 0.38 0.80 1.60 0.76" in " ".join(out.split())
    listing = json.loads(vg3d("scene", "office.scene", "--json")[1])
    assert ([obj["label"] for obj in listing["objects"]], listing["up"]) == (
        ["chair", "chair", "desk", "door"],
        [0, 0, 1],
    )


def test_demo_then_scene_then_ground(vg3d):
    code, out, _ = vg3d("demo", "--save-cloud", "room.ply")
    assert code == 0
    assert "matches the true box" in out
    with Image.open("vg3d_demo.png") as image:
        assert image.width > 1000

    code, out, _ = vg3d("scene", "room.ply", "--save", "room.scene", "--json", "--up", 0, 0, 1)
    scene = load_scene("room.scene")
    assert code == 0
    listed = [obj.box.center.tolist() for obj in scene.objects if not obj.is_alternative]
    assert [obj["center"] for obj in json.loads(out)["objects"]] == listed
    np.testing.assert_array_equal(scene.cloud.xyz, read_cloud("room.ply").xyz)

    from_scene = json.loads(vg3d("ground", "room.scene", "the chair", "--json")[1])
    from_cloud = json.loads(vg3d("ground", "room.ply", "the chair", "--json", "--up", 0, 0, 1)[1])
    assert from_scene["target"] is not None
    assert from_scene["target"] == from_cloud["target"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ground", "gone.pcd", "the mug"], "gone.pcd: No such file"),
        (["ground", ".", "the mug"], "folder"),
        (["ground", "cut.pcd", "the mug", "--json"], "cut.pcd: The file is truncated"),
        (["ground", "gone.pcd", " "], "empty"),
        (["ground", "gone.pcd", "mug " * 10_000], "sentence"),
        (["ground", "gone.pcd", "the mug", "--picture", "gone/a.png"], "Cannot write gone/a.png"),
        (["ground", "gone.pcd", "the mug", "--picture", "a.svg"], "must end in"),
        (["ground", "nan.pcd", "the mug", "--picture", "link.png"], "it is the input file"),
        (["ground", "nan.pcd", "the mug", "--viewpoint", 0, "nan", 0], "--viewpoint needs three finite"),
        (["scene", "nan.pcd", "--up", 0, 0, 0], "--up must not be zero"),
        (["scene", "office.scene", "--up", 0, 0, 1], "already levelled"),
        (["scene", "nan.pcd", "--save", "./nan.pcd"], "it is the input file"),
        (["scene", "nan.pcd", "--save", "."], "folder"),
        (["demo", "--save-cloud", "room.las"], "must end in"),
        (["demo", "--picture", "gone/a.png"], "Cannot write"),
    ],
)
def test_bad_input_exits_2_with_the_cause(vg3d, office, tmp_path, arguments, cause):
    write_cloud(Cloud(np.full((100, 3), np.nan)), "nan.pcd")
    (tmp_path / "cut.pcd").write_bytes((tmp_path / "nan.pcd").read_bytes()[:-50])
    (tmp_path / "link.png").symlink_to("nan.pcd")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    code, out, err = vg3d(*arguments)
    assert (code, out) == (2, "")
    assert err.startswith("Error: ")
    assert cause in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nan.pcd", "the mug"], "nan.pcd"),
        (["office.scene", "the desk", "--model", "nonesuch"], "nonesuch"),
        (["office.scene", "the desk", "--device", "abacus"], "abacus"),
        (["office.scene", "the desk", "--weights", "nowhere"], "nowhere"),
    ],
)
def test_the_grounders_refusals_exit_2(vg3d, office, arguments, cause):
    write_cloud(Cloud(np.full((100, 3), np.nan)), "nan.pcd")
    code, out, err = vg3d("ground", *arguments)
    assert (code, out) == (2, "")
    assert cause in err


def test_labels_and_file_names_stay_text(vg3d):
    save_scene(Scene.from_boxes(["[/red]:dog:\x1b[2J"], [[0, 0, 0]], [[1, 1, 1]]), "odd.scene")
    assert r"[/red]:dog:\x1b[2J" in vg3d("scene", "odd.scene")[1]
    assert r"[/b]\x1b[2J.pcd" in vg3d("scene", "[/b]\x1b[2J.pcd")[2]
