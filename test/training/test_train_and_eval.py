"""`vg3d train` and `vg3d eval` on a small generated data folder, and the targets on the real one."""

import gzip
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from vg3d_core import Grounder
from vg3d_core.cli import main
from vg3d_core.datasets.labelled_clouds import fold_of, labelled_files
from vg3d_core.datasets.referit import is_dev, training_scans
from vg3d_core.evaluation.overlap import aligned_iou
from vg3d_core.evaluation.sentences import evaluate_sentences
from vg3d_core.synthetic.catalogue import Catalogue
from vg3d_core.synthetic.scans import room_scan

OBJECTS = [
    ("floor", (0, 0, 0), (4, 3, 0.05)),
    ("wall", (0, 1.5, 1.1), (4, 0.1, 2.2)),
    ("door", (1.3, 1.5, 1.0), (0.9, 0.12, 2.0)),
    ("table", (-1, 0, 0.37), (1.2, 0.8, 0.74)),
    ("chair", (1.2, 0.7, 0.45), (0.5, 0.5, 0.9)),
    ("chair", (-1, -0.8, 0.45), (0.5, 0.5, 0.9)),
]
TRAIN, VAL, DEV = "scene0100_00", "scene0200_00", ["scene0001_00", "scene0002_00"]


def table(scan_id):
    objects = [
        {"label": label, "predicted_label": label, "center": center, "centroid": center, "size": size}
        | {"rgb": (120, 100, 80), "yaw": None}
        for label, center, size in OBJECTS
    ]
    return {"scan_id": scan_id, "split": "val" if scan_id == VAL else "train", "objects": objects}


def sentences(scan_id):
    """The last one's target is wrong on purpose."""
    rows = [("the chair closest to the door", 4, True), ("the table", 3, True), ("the door", 3, False)]
    return [
        {"scan_id": scan_id, "text": text, "target_id": target, "easy": easy, "view_dependent": False}
        for text, target, easy in rows
    ]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for part in ("language", "clouds/rooms", "clouds/tabletops"):
        (folder / part).mkdir(parents=True)
    files = {"scenes": [table(scan_id) for scan_id in (TRAIN, VAL, *DEV)], "proposals_val": [table(VAL)]}
    files |= dict.fromkeys(["nr3d_test", "scanrefer_val"], sentences(VAL))
    files |= dict.fromkeys(
        ["nr3d_train", "sr3d_train_partial", "scanrefer_train_partial"], sentences(TRAIN) + sentences(DEV[0])
    )
    for name, rows in files.items():
        (folder / "language" / f"{name}.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))

    with zipfile.ZipFile(folder / "furniture.sh3f", "w") as library:
        entry = {"name": "Vase", "model": "/vase/vase.obj", "width": 10, "depth": 10, "height": 20}
        library.writestr("PluginFurnitureCatalog.properties", "\n".join(f"{k}#1={v}" for k, v in entry.items()))
        library.writestr("vase/vase.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n")
    for seed, name in enumerate([*(f"rooms/{scan_id}" for scan_id in DEV), "tabletops/a", "tabletops/b"]):
        cloud = room_scan(table(TRAIN), Catalogue(folder), np.random.default_rng(seed))
        labels = json.dumps(dict(enumerate(cloud.labels)))
        np.savez(folder / "clouds" / name, xyz=cloud.xyz, rgb=cloud.rgb, instance=cloud.instance, labels=labels)
    return folder


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


def evaluate(capsys, *arguments):
    capsys.readouterr()
    assert run("eval", *arguments, "--json") == 0
    return json.loads(capsys.readouterr().out)["tables"]


def test_eval_scores_each_subset(data, capsys):
    [nr3d] = evaluate(capsys, "nr3d", "--data", data)
    scores = {name: (row["Sentences"], row["Accuracy"]) for name, row in nr3d["rows"].items()}
    assert scores == {"overall": (3, 66.7), "easy": (2, 100), "hard": (1, 0), "view-independent": (3, 66.7)}
    [scanrefer] = evaluate(capsys, "scanrefer", "--data", data)
    assert scanrefer["rows"]["overall"]["Acc@0.5"] == 66.7
    assert run("eval", "nr3d", "--data", data) == 0
    assert "66.7" in capsys.readouterr().out


def test_trained_grounding_weights_are_seeded_and_load(data, tmp_path):
    for name in "ab":
        options = ["--data", data, "--furniture", data, "--steps", 6, "--device", "cpu"]
        assert run("train", "grounding", *options, "--output", tmp_path / name) == 0
    first, second = ((tmp_path / name / "grounding.safetensors").read_bytes() for name in "ab")
    assert first == second
    report = evaluate_sentences(Grounder(weights=tmp_path / "a"), data, "nr3d", "dev", False, None)
    assert report.rows["overall"]["Sentences"] == 3


def torchrun(*arguments):
    launcher = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=localhost:0",
    ]
    command = [
        sys.executable,
        *launcher,
        "--local-addr=localhost",
        "-m",
        "vg3d_core",
        *map(str, arguments),
        "--device",
        "cpu",
    ]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_two_processes_train_one_network_and_score_as_one_does(data, tmp_path, capsys):
    torchrun("train", "grounding", "--data", data, "--furniture", data, "--steps", 2, "--output", tmp_path)
    assert len((tmp_path / "grounding.jsonl").read_text().splitlines()) == 1
    options = ["nr3d", "--data", data, "--weights", tmp_path]
    [together], [alone] = json.loads(torchrun("eval", *options, "--json"))["tables"], evaluate(capsys, *options)
    for table in (together, alone):
        table["rows"] = {name: row | {"ms": 0} for name, row in table["rows"].items()}
    assert together == alone


def test_segmentation_is_trained_and_cross_validated(data, tmp_path, capsys):
    options = ["--data", data, "--folds", 2]
    assert run("train", "segmentation", *options, "--output", tmp_path, "--steps", 10, "--furniture", data) == 0
    objects, answers = evaluate(capsys, "rooms", *options, "--weights", tmp_path)
    assert "2-fold" in objects["title"]
    assert (objects["rows"]["overall"]["Objects"], answers["rows"]["overall"]["Sentences"]) == (8, 3)
    assert len({path.read_bytes() for path in tmp_path.rglob("segmentation.safetensors")}) == 4


@pytest.mark.parametrize(
    "command", [("train", "grounding"), ("train", "segmentation"), ("eval", "nr3d"), ("eval", "rooms")]
)
def test_a_wrong_data_folder_is_named(command, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(*command, "--data", "nowhere") == 2
    assert "nowhere" in capsys.readouterr().err


def test_dev_and_val_rooms_are_never_trained_on(data):
    assert list(training_scans(data)) == [TRAIN]
    assert [is_dev(f"scene{room:04}_01") for room in (0, 10, 11, 12, 31, 470, 472)] == [1, 1, 1, 0, 1, 1, 0]


def test_iou_of_shifted_cubes():
    cube = np.array([(0, 0, 0), (1, 1, 1.0)])
    others = cube + np.array([0, 0.5, 2])[:, None, None] * (1, 0, 0)
    np.testing.assert_allclose(aligned_iou(cube, others), [1, 1 / 3, 0])


def test_scans_of_one_room_share_a_fold(shared_data):
    files = labelled_files(shared_data, "rooms")
    folds = {(path.stem.split("_")[0], fold_of(path, files, 5)) for path in files}
    assert sorted(fold for _, fold in folds) == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]


def test_the_shipped_weights_reach_the_nr3d_target_on_dev(grounder, shared_data):
    assert evaluate_sentences(grounder, shared_data, "nr3d", "dev", False, None).rows["overall"]["Accuracy"] >= 75
