"""The nodes that replay.launch.py starts, fed a bag over DDS, answer as `vg3d replay` does."""

import contextlib
import re

import numpy as np
import pytest
from bag_kit import OPTICAL, by_time, ns, rgbd, text, transform, write_bag
from box_world import BLUE, RED, TABLE, block, look_at, render
from ros_harness import CONFIG, NodeProcess, Peer, values
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation

from vg3d_core import Cloud
from vg3d_core.replay import job
from vg3d_core.replay.bags.finding import find_recordings
from vg3d_core.replay.bags.writing import cloud_message
from vg3d_core.replay.batch import replay_bags
from vg3d_core.replay.queries import read_queries
from vg3d_core.replay.settings import load_settings
from vg3d_msgs.msg import Answer
from vg3d_ros.conversions import STATUSES
from vg3d_ros.replay_plan import plan_replay

SHARE = CONFIG.parents[1]
WORLD = [TABLE, block(-0.15, 0, 0.08, RED, 0.14), block(0.12, 0.05, 0.1, BLUE)]
SENTENCES = ["the red box", "the blue box", "the box on the left"]


def recording(as_images):
    """A camera looks from two places, and each look's transform must be interpolated and comes after it."""
    messages = [transform("/map", "/base", 0, (1, 2, 0), topic="/tf_static")]
    for seconds, eye in [(0.5, (0.1, -0.6, 0.5)), (1.5, (-0.3, -0.5, 0.45))]:
        pose = look_at(eye)
        view, quaternion = render(WORLD, pose, width=160), Rotation.from_matrix(pose[:3, :3]).as_quat()
        cloud = Cloud.from_rgbd(*view)
        points = "/replayed/points", seconds, cloud_message(cloud.xyz, cloud.rgb, OPTICAL, ns(seconds))
        messages += rgbd(*view, seconds, is_compressed=True) if as_images else [points]
        messages += [transform("base", OPTICAL, seconds + t, pose[:3, 3] + t, quaternion) for t in (-0.03, 0.05)]
        messages += [text(sentence, seconds + 0.3 + i / 10) for i, sentence in enumerate(SENTENCES)]
    return by_time([text("too early", 0.1), *messages])


@pytest.mark.parametrize(("kind", "as_images"), [("ros1", False), ("mcap", True)])
def test_the_live_nodes_answer_as_replay_does(ros, grounder, tmp_path, monkeypatch, kind, as_images):
    """Clouds with the bag's own commands, and images through the fusion node with a file of queries."""
    bag = write_bag(tmp_path / "bag", recording(as_images), kind)
    arguments, queries = {"bag": str(bag), "working_frame": "map", "wait_sec": "240"}, None
    if as_images:
        rows = [f"{sentence},{time}" for time in (1, "") for sentence in SENTENCES]
        (tmp_path / "queries.csv").write_text("\n".join(["text,time", *rows]))
        arguments["queries"], queries = str(tmp_path / "queries.csv"), read_queries(tmp_path / "queries.csv")[0]
    plans = plan_replay(arguments, SHARE)
    assert [plan.name for plan in plans] == ["grounding", *["fusion"] * as_images, "player"]

    with contextlib.ExitStack() as stack:
        peer = stack.enter_context(Peer(kind))
        answers, ticks = peer.record(Answer, "grounding/answer"), peer.record(Clock, "/clock")
        peer.servers = [
            stack.enter_context(
                NodeProcess(
                    kind, tmp_path, plan.name, map(":=".join, plan.remappings), plan.executable, **plan.parameters
                )
            )
            for plan in plans
        ]
        monkeypatch.setattr(job, "_load", lambda *_: grounder)
        results = replay_bags(
            find_recordings([bag]), load_settings(frame="map", track=as_images or None), queries
        ).results
        peer.wait_for(lambda: len(answers) == len(results) and "The bag has ended" in peer.servers[-1].log)
        peer.wait_for(lambda: ticks and (ticks[-1].clock.sec, ticks[-1].clock.nanosec) == divmod(ns(2), 10**9))
        assert peer.servers[-1].interrupt() == 0 and not re.search("Traceback|WARN", peer.servers[-1].log)

    assert sum(bool(result["candidates"]) for result in results) == 2 * len(SENTENCES)
    for live, result in zip(answers, results, strict=True):
        assert (live.sentence, live.status) == (result["text"], STATUSES.get(result["status"], Answer.NO_SCENE))
        if result["candidates"]:
            stamp_ns = live.header.stamp.sec * 10**9 + live.header.stamp.nanosec
            assert (live.header.frame_id, stamp_ns) == (result["frame"], ns(result["cloud_time"]))
            assert len(live.candidates) == len(result["candidates"])
            for theirs, ours in zip(live.candidates, result["candidates"], strict=True):
                assert theirs.label == ours["label"]
                assert theirs.probability == pytest.approx(ours["probability"], abs=0.01)
                np.testing.assert_allclose(values(theirs.pose.position), ours["center"], atol=1e-4)
                np.testing.assert_allclose(values(theirs.size), ours["size"], atol=1e-4)


def test_the_launch_file_says_what_a_bag_lacks(tmp_path):
    with pytest.raises(ValueError, match="bag:="):
        plan_replay({}, SHARE)
    with pytest.raises(ValueError, match="no point cloud topic"):
        plan_replay({"bag": str(write_bag(tmp_path / "bag", [text("the mug", 0)]))}, SHARE)
