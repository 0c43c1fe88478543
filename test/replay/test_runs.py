"""Scores, output files, comparisons, many bags and interrupted runs."""

import csv
import json
import logging
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from bag_kit import blob, ns, transform, write_bag
from scipy.spatial.transform import Rotation

from vg3d_core import Answer, Box
from vg3d_core.decision import destination_note, mention
from vg3d_core.replay.bags.bag import Bag
from vg3d_core.replay.bags.decoding import decode
from vg3d_core.replay.bags.finding import find_recording
from vg3d_core.replay.scoring import iou_with_truth

pytestmark = pytest.mark.usefixtures("one_box")


def boxed(text, x, time=None, **more):
    return {"text": text, "time": time, "center": [x, 0, 1], "size": [0.2] * 3, **more}


@pytest.fixture
def bag(tmp_path):
    return write_bag(tmp_path / "bag", [blob((i, 0, 1), i) for i in range(4)])


def test_the_summary_counts_each_kind_of_outcome(replay, bag):
    queries = [
        boxed("exact", 3),
        boxed("a third", 3.1),
        boxed("elsewhere", 0),
        boxed("something", 3),
        boxed("nothing", 3),
        {"text": "nothing", "status": "not_found"},
        {"text": "absent", "status": "not_found"},
        {"text": "unknown"},
    ]
    run = replay(bag, queries).json
    assert [result["right"] for result in run["results"]] == [True, True, False, True, False, True, False, None]
    assert [result["iou"] for result in run["results"][:5]] == pytest.approx([1, 1 / 3, 0, 1, 1], abs=1e-4)
    wanted = {"scored": 7, "right": 4, "acc@0.25": 80, "acc@0.5": 60, "found": 4, "found_wrong": 2}
    assert {name: run["summary"][name] for name in wanted} == wanted
    assert run["latency"]["stages"]["perceive"]["count"] == 1 and run["latency"]["stages"]["ground"]["count"] == 8
    assert len(run["weights"]["grounding"]["sha256"]) == 64 and run["versions"]["rosbags"][0].isdigit()

    codes = [replay(bag, queries, "--fail-under", least).code for least in (57, 58, 0.57, 0.58, "57%", "57,5 %", "1%")]
    assert codes == [0, 1, 0, 1, 0, 1, 0]
    for typed in ("nan", "most", "101", "-1", "%"):
        ended = replay(bag, queries, f"--fail-under={typed}")
        assert ended.code == 2 and "from 0 to 100" in ended.err
    assert replay(bag, [None], "--fail-under", 50).code == 2


@pytest.mark.parametrize("known", [{"status": "found"}, {"object": 1}, boxed("the mug", 3)])
def test_a_gate_does_not_pass_if_a_known_answer_was_never_asked(replay, one_box, bag, known):
    queries = [boxed("exact", 3), {"text": "unscored", "bag": "other"}, {"text": "the mug", "bag": "bga", **known}]
    ended = replay(bag, queries, "--fail-under", 100)
    assert ended.code == 2 and "line 3 is for the bag 'bga'" in ended.err and not one_box.count
    assert "'bga'" in replay(bag, queries).json["notes"][0]
    assert replay(bag, queries[:2], "--fail-under", 100).code == 0


def test_the_overlap_is_the_same_in_every_frame():
    random = np.random.default_rng(0)
    for turn in Rotation.from_quat(random.normal(size=(20, 4))):
        shift = random.normal(size=3)
        box = Box(
            turn.apply([1, 0, 0]) + shift, np.array([2, 4, 1.0]), (turn * Rotation.from_euler("z", np.pi / 2)).as_quat()
        )
        assert iou_with_truth(box, Box(shift, np.array([4, 2, 1.0]), turn.as_quat())) == pytest.approx(3 / 5)


def test_a_formula_stays_text_in_the_csv_and_comes_back_as_it_was(replay, bag):
    sentences = ['=HYPERLINK("http://localhost","mug")', "+the mug", "-the mug", "@SUM(A1)", 'the "café",\nplease']
    assert replay(bag, [{"text": text} for text in sentences], "--out", "run").code == 0
    with Path("run/results.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [row["text"] for row in csv.DictReader(file)]
    assert cells == [f"'{text}" for text in sentences[:4]] + sentences[4:]
    again = replay(bag, [{"text": cell} for cell in cells])
    assert [result["text"] for result in again.results] == sentences
    assert sorted(path.name for path in Path("run").iterdir()) == ["report.html", "results.csv", "results.json"]


def test_no_input_is_overwritten(replay, vg3d, bag, tmp_path):
    assert replay(bag, [None], "--out", "run").code == 0
    (tmp_path / "results.csv").write_text("text\nthe mug")
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked" / "report.html").symlink_to(bag / "bag.mcap")

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = contents()
    for ended in (
        vg3d("replay", bag, "--queries", "results.csv", "--out", "."),
        replay(bag, [None], "--baseline", "run", "--out", "run"),
        replay(bag, [None], "--out", "linked"),
        replay(bag, [None], "--out", "queries.jsonl"),
        replay(bag, [None], "--markers", bag),
        vg3d("bag", "demo", bag),
    ):
        assert ended.code == 2 and "Cannot write" in ended.err
    assert contents() == before


def test_two_runs_are_compared_query_by_query(replay, vg3d, bag, tmp_path):
    queries = [boxed("gets worse", 0, 0), boxed("stays", 1, 1), boxed("gets better", 9, 2), {"text": "moves"}]
    other = write_bag(tmp_path / "other", [blob((x, 0, 1), i) for i, x in enumerate([5, 1, 9, 7])])
    assert replay(bag, queries, "--out", "old").code == 0
    new = replay(other, [*queries[::-1], {"text": "new"}], "--out", "new", "--baseline", "old").json
    comparison = vg3d("compare", "old", "new/results.json", "--json").json
    assert comparison["queries"] == new["comparison"]["queries"] and comparison["only_after"] == 1
    changes = [(row["text"], row["change"]) for row in comparison["queries"]]
    assert changes == [("gets worse", "worse"), ("gets better", "better"), ("moves", "changed"), ("stays", "same")]
    ended = vg3d("compare", "old", "new", "--fail-if-worse")
    assert ended.code == 1 and "gets worse" in ended.out and "stays" not in ended.out
    assert vg3d("compare", "old", "old", "--fail-if-worse").code == 0
    assert "does not hold the results" in vg3d("compare", "old", "queries.jsonl").err


def test_a_missing_query_is_listed_as_the_cause_of_a_failed_comparison(replay, vg3d, bag):
    assert replay(bag, [1, {"text": "the lost one", "time": 2}], "--out", "old").code == 0
    assert replay(bag, [1], "--out", "new").code == 0
    ended = vg3d("compare", "old", "new", "--fail-if-worse")
    assert ended.code == 1 and "missing 2.0 s  the lost one" in ended.out and "1 went missing" in ended.err
    assert vg3d("compare", "old", "new", "--json").json["missing"] == [
        {"bag": "bag", "text": "the lost one", "time": 2}
    ]
    assert vg3d("compare", "new", "old", "--fail-if-worse").code == 0


def test_no_output_offers_an_id_that_looks_like_a_pictures_number(vg3d, one_box, bag, monkeypatch):
    def ground(scene, sentence, *_):
        one, other = scene.objects[0], replace(scene.objects[0], id=7, label="object")
        if sentence == "which":
            return Answer("ambiguous", one, [(one, 1.0)], [], None, "Not sure. Object 0 or object 7?")
        targets = [one, other] if sentence == "both" else [one]
        message = f"Found {mention(*targets)}.{destination_note(other, True)}"
        return Answer("found", one, [(one, 1.0)], [], other, message, targets=targets)

    monkeypatch.setattr(one_box, "ground", ground)
    Path("asked.txt").write_text("one\nboth\nwhich")
    printed = vg3d("replay", bag, "--queries", "asked.txt", "--out", "run").out
    for text in (printed, *(path.read_text("utf-8") for path in Path("run").iterdir())):
        assert "Found the thing. It goes to the object." in text and "Found 2 objects: thing, object." in text
        assert "ID 0 or ID 7?" in text and not re.search(r"[Oo]bject \d", text)


def test_a_number_that_is_not_in_the_picture_is_listed_apart(vg3d, one_box, bag, monkeypatch):
    def perceive(*arguments, perceive=one_box.perceive, **options):
        scene = perceive(*arguments, **options)
        wall = replace(scene.objects[0], id=1, label="wall", box=Box(np.array([3, 1, 1.0]), np.array([4, 0.1, 2])))
        return replace(scene, objects=[wall, *scene.objects])

    monkeypatch.setattr(one_box, "perceive", perceive)
    drawn, apart = vg3d("bag", "number", bag, "--out", "labels").out.split("Not drawn")
    assert "1 thing" in drawn and "wall" not in drawn and "2 wall at (3.00, 1.00, 1.00)" in apart


def test_a_file_without_a_frame_means_the_nodes_default_and_the_error_says_so(replay, vg3d, bag):
    Path("nodes.yaml").write_text("/**:\n  ros__parameters: {max_scene_age_sec: 0}")
    options = ("--params-file", "nodes.yaml")
    for ended in (replay(bag, [None], *options), vg3d("bag", "number", bag, "--out", "labels", *options)):
        said = " ".join(ended.err.split())
        assert ended.code == 2 and "--frame none" in said and "no working_frame, so its default 'base_link'" in said
    run = replay(bag, [None], *options, "--frame", "none").json
    assert run["results"][0]["frame"] == "sensor" and not run["notes"]


def test_the_markers_and_frames_go_into_a_new_bag(replay, bag):
    assert replay(bag, [1, {"text": "something", "time": 1}], "--markers", "shown").code == 0
    with Bag(find_recording(Path("shown"))) as shown:
        found, unsure = (decode(record).markers for record in shown.records(["/grounding/markers"]))
        frames = [decode(record).transforms[0] for record in shown.records(["/tf"])]
        assert shown.start_ns == ns(1) and shown.counts["/grounding/segmented_points"] == 1
    assert [marker.ns for marker in found] == ["", "target", "labels"] and unsure[1].ns == "candidates"
    assert {(frame.header.frame_id, frame.child_frame_id) for frame in frames} == {("sensor", "vg3d_target")}
    assert {frame.header.stamp.sec for frame in frames} == {ns(1) // 10**9}
    assert frames[0].transform.translation.x == found[1].pose.position.x == pytest.approx(1)


def test_a_number_from_a_picture_stands_for_its_box_and_its_time(vg3d, bag, tmp_path):
    assert vg3d("bag", "number", bag, "--time", 1, "--out", "labels").code == 0
    with Path("labels/queries.csv").open("a") as file:
        file.write("the first,1\nthe second,2\nthe first later,1,,3\n")
    assert vg3d("bag", "number", bag, "--time", 2, "--out", "labels").code == 0
    assert len(list(Path("labels").glob("*.png"))) == 2
    results = vg3d("replay", bag, "--queries", "labels/queries.csv", "--json").results
    assert [(result["time"], result["right"]) for result in results] == [(1, True), (2, True), (3, False)]

    placed = [transform("map", "sensor", 0, (0, 0, 0), topic="/tf_static"), blob((1, 0, 1), 0)]
    ended = vg3d("replay", write_bag(tmp_path / "placed", placed), "--queries", "labels/queries.csv", "--frame", "map")
    assert ended.code == 2 and "numbered in the frame 'sensor'" in ended.err
    ended = vg3d("replay", write_bag(tmp_path / "later", [blob((1, 0, 1), 9)]), "--queries", "labels/queries.csv")
    assert ended.code == 2 and "row 2" in ended.err and "no object 1" in ended.err


@pytest.fixture
def many(tmp_path):
    for name, x in (("a", 10), ("b", 20), ("c", 30)):
        write_bag(tmp_path / "many" / name, [blob((x + i, 0, 1), i) for i in range(3)])
    return tmp_path / "many"


def test_an_interrupted_run_goes_on_where_it_stopped(replay, one_box, many):
    whole = replay(many, [0, 1, 2], "--out", "whole").json
    one_box.count, one_box.fail_at = 0, 6
    assert replay(many, [0, 1, 2], "--out", "run").code == 130
    for journal in Path("run").rglob("*.jsonl"):
        with journal.open("a") as file:
            file.write('\n{"entries": {"2": {"resu')
    one_box.count = 0
    resumed = replay(many, [0, 1, 2], "--out", "run").json
    assert one_box.count == 4 and [bag["queries_resumed"] for bag in resumed["bags"]] == [3, 2, 0]
    assert (resumed["results"], resumed["summary"]) == (whole["results"], whole["summary"])
    assert Path("run/report.html").read_text().count('"xyz"') == 9


def test_answers_are_not_taken_over_when_an_input_has_changed(replay, one_box, bag):
    one_box.fail_at = 2
    assert replay(bag, [0, 1], "--out", "run").code == 130
    assert replay(bag, [3, 1], "--out", "run").centers == [[3, 0, 1], [1, 0, 1]]


def test_a_bad_bag_does_not_stop_the_others_and_a_query_can_name_its_bag(replay, many):
    (many / "b" / "b.mcap").write_text("not a bag")
    ended = replay(many, [0, {"text": "only c", "bag": "c"}])
    run = json.loads(ended.out)
    assert ended.code == 2 and "b.mcap is not a bag" in ended.err and list(run["errors"]) == ["b"]
    assert [(result["bag"], result["text"]) for result in run["results"]] == [
        ("a", "the thing"),
        ("c", "the thing"),
        ("c", "only c"),
    ]


def test_a_dask_cluster_gives_the_same_results(replay, many):
    from distributed import LocalCluster

    options = {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": logging.ERROR,
    }
    with LocalCluster(n_workers=2, threads_per_worker=2, processes=False, memory_limit=0, **options) as cluster:
        results = replay(many, [0, None], "--scheduler", cluster.scheduler_address, "--out", "run").results
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) == 3
    assert results == replay(many, [0, None]).results
