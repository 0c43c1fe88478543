"""Replay with the shipped models, on real bags and scans."""

from pathlib import Path

import numpy as np
import pytest
from bag_kit import blob, by_time, write_bag
from box_world import EYE, TABLE, block, look_at, render
from synthetic_speech import pcm16, say

from vg3d_core import Cloud
from vg3d_core.evaluation.clouds import evaluate_clouds
from vg3d_core.replay.bags.writing import cloud_message, make

# The median of that bag's reddish points, in the camera's frame, and how far a box's centre may be from it.
CAN_CENTER, CAN_RADIUS_M = (-0.057, 0.147, 0.932), 0.06


def test_the_red_can_in_moveits_bag_which_has_no_tf(replay, real_models, shared_data):
    bag = shared_data / "clouds" / "files" / "moveit" / "perception_tutorial.bag"
    (result,) = replay(bag, [{"text": "the red can"}]).results
    assert result["frame"] == "camera_rgb_optical_frame"
    assert np.linalg.norm(np.subtract(result["target"]["center"], CAN_CENTER)) < CAN_RADIUS_M
    assert max(result["target"]["size"]) < 0.25


def test_a_bag_of_the_rooms_scores_what_eval_scores(vg3d, real_models, grounder, shared_data):
    assert vg3d("bag", "dataset", "rooms", "--data", shared_data, "--limit", 1).code == 0
    summary = vg3d("replay", "rooms", "--queries", "rooms/queries.csv", "--json").json["summary"]
    table = next(r for r in evaluate_clouds([grounder], shared_data, "rooms", 1) if "Acc@0.25" in r.rows["overall"])
    scores = table.rows["overall"]
    assert [summary[name] for name in ("queries", "acc@0.25", "acc@0.5")] == [
        scores[name] for name in ("Sentences", "Acc@0.25", "Acc@0.5")
    ]
    assert summary["acc@0.25"] > 0


def test_the_example_bag_replays_with_the_command_that_is_printed(vg3d, real_models):
    command = vg3d("bag", "demo", "example").out.splitlines()[-1].split()
    queries = Path("example/queries.csv")
    queries.write_bytes(b"".join(queries.read_bytes().splitlines(keepends=True)[:2]))
    run = vg3d(*command[1:], "--json").json
    assert run["summary"]["right"] == 1 and Path("report/report.html").stat().st_size < 1e6


def test_other_processes_give_the_same_results(replay, real_models, tmp_path):
    for name, x in (("a", -0.1), ("b", 0.1)):
        view = Cloud.from_rgbd(*render([TABLE, block(x, 0, 0.1)], look_at(EYE), width=96))
        write_bag(tmp_path / "many" / name, [("/points", 0, cloud_message(view.xyz, view.rgb, "a_optical", 0))])
    here, there = (replay("many", [{"text": "the red box"}], "--jobs", jobs).results for jobs in (1, 2))
    for one, other in zip(here, there, strict=True):
        assert (one["bag"], one["status"]) == (other["bag"], other["status"])
        assert one["candidates"][0]["center"] == pytest.approx(other["candidates"][0]["center"], abs=1e-4)
    assert replay("many", [{"text": "the red box"}]).results == here


def test_spoken_commands_are_heard_and_asked_when_they_end(vg3d, one_box, tmp_path):
    sound = np.frombuffer(pcm16(say("the red mug", rate=48_000)), np.uint8)
    pieces = np.array_split(sound, range(9600, len(sound), 9600))
    messages = [
        ("/audio/audio_info", 0, make("audio_common_msgs/AudioInfo", 1, 48_000, "S16LE", 0, "wave")),
        *(("/audio/audio", i / 10, make("audio_common_msgs/AudioData", piece)) for i, piece in enumerate(pieces)),
        *(blob((x, 0, 1), seconds) for x, seconds in enumerate([0, 1.5, 9])),
    ]
    ended = vg3d("replay", write_bag(tmp_path / "bag", by_time(messages), "ros1"), "--json")
    assert [result["text"].lower().strip(".") for result in ended.results] == ["the red mug"]
    assert ended.centers == [[1, 0, 1]] and one_box.count == 1
    assert ended.json["latency"]["stages"]["transcribe"]["count"] == 1
