"""Rules that need a chosen answer or a chosen moment, checked on the node's parts inside this process."""

import dataclasses
import threading
import time

import numpy as np
import pytest
import rclpy
import yaml
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message, serialize_message
from ros_harness import CONFIG, GIVE_UP_SEC, cloud_message, new_stamp, transform_message, values
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker

from vg3d_core import Answer, Box, InputError, Scene
from vg3d_msgs.srv import GroundObject
from vg3d_ros.conversions import answer_to_response
from vg3d_ros.grounding import answer_publisher
from vg3d_ros.grounding import node as grounding_node
from vg3d_ros.grounding.answer_publisher import AnswerPublisher
from vg3d_ros.grounding.markers import response_to_markers
from vg3d_ros.grounding.parameters import GroundingParameters
from vg3d_ros.grounding.perception_worker import NoScene, Observation, PerceptionWorker
from vg3d_ros.grounding.working_frame import WorkingFrame

SCENE = Scene.from_boxes(
    ["mug", "mug", "laptop", "shelf"], [[0, 0, 1], [1, 0, 1], [0, 1, 1], [2, 2, 1]], [[0.1] * 3] * 4
)
MUG, OTHER_MUG, LAPTOP, SHELF = SCENE.objects
FOUND = Answer("found", MUG, [(MUG, 0.9), (OTHER_MUG, 0.1)], [LAPTOP], SHELF, "Found.")
AMBIGUOUS = Answer("ambiguous", MUG, [(MUG, 0.5), (OTHER_MUG, 0.5)], [], None, "Which one?")
NOT_FOUND = Answer("not_found", None, [], [], None, "No such thing.")
HEADER = Header(frame_id="map")
POINTS = np.array([[1.0, 2.0, 3.0]])


def observe(scene, frame_id="map"):
    return Observation(scene, Header(frame_id=frame_id), None, 0.0)


def wait_for(condition):
    deadline = time.monotonic() + GIVE_UP_SEC
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def node(ros):
    node = rclpy.create_node("rules")
    yield node
    node.destroy_node()


@pytest.fixture
def sent_frames(monkeypatch):
    sent = []
    monkeypatch.setattr(answer_publisher.TransformBroadcaster, "sendTransform", lambda _, frame: sent.append(frame))
    return sent


@pytest.fixture
def publisher(node, sent_frames):
    """Has just shown a found answer."""
    publisher = AnswerPublisher(node, "goal")
    publisher.show(FOUND, answer_to_response(FOUND, HEADER), observe(SCENE))
    assert sent_frames.pop().child_frame_id == "goal"
    return publisher


def test_the_shipped_configuration_lists_every_parameter_at_its_default():
    assert yaml.safe_load(CONFIG.read_text())["/**/grounding"]["ros__parameters"] == dataclasses.asdict(
        GroundingParameters()
    )


@pytest.mark.parametrize(
    "setting", [{"working_frame": 3}, {"max_scene_age_sec": "long"}, {"target_frame": "base_link"}]
)
def test_a_bad_parameter_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        GroundingParameters(**setting)


def test_an_unfilled_reply_is_an_error_with_no_target():
    reply = GroundObject.Response()
    assert reply.status == reply.ERROR
    assert reply.target.id == reply.destination.id == reply.target.NONE


def test_float32_answers_survive_the_wire():
    mug = dataclasses.replace(
        MUG, id=np.int64(7), box=Box(*(np.float32(v) for v in ([1, 2, 3], [1, 1, 2], [0, 0, 0, 1])))
    )
    sent = answer_to_response(Answer("found", mug, [(mug, np.float32(0.75))], [], None, ""), HEADER)
    target = deserialize_message(serialize_message(sent), GroundObject.Response).target
    assert (target.id, target.probability, values(target.pose.position)) == (7, 0.75, [1, 2, 3])


@pytest.mark.parametrize(
    ("answer", "boxes"),
    [
        (FOUND, {("target", 0), ("candidates", 1), ("anchors", 2), ("destination", 3)}),
        (AMBIGUOUS, {("candidates", 0), ("candidates", 1)}),
        (NOT_FOUND, set()),
    ],
)
def test_markers_show_each_object_once_with_a_label(answer, boxes):
    erase, *markers = response_to_markers(answer_to_response(answer, HEADER)).markers
    assert erase.action == Marker.DELETEALL
    assert sorted((marker.ns, marker.id) for marker in markers) == sorted(boxes | {("labels", id) for _, id in boxes})


@pytest.mark.parametrize("answer", [AMBIGUOUS, NOT_FOUND])
def test_any_answer_but_found_ends_the_frame(publisher, sent_frames, answer):
    publisher.show(answer, answer_to_response(answer, HEADER), observe(SCENE))
    publisher.refresh(observe(SCENE))
    assert sent_frames == []


def test_the_frame_lasts_while_newer_scenes_show_the_object(publisher, sent_frames):
    publisher.refresh(observe(Scene.from_boxes(["laptop", "mug"], [[0, 1, 1], [0.005, 0, 1]], [[0.1] * 3] * 2)))
    assert [values(frame.transform.translation) for frame in sent_frames] == [[0, 0, 1]]


@pytest.mark.parametrize("latest", [NoScene("Broken."), observe(Scene([OTHER_MUG])), observe(SCENE, "another_frame")])
def test_an_ended_frame_never_resumes(publisher, sent_frames, latest):
    publisher.refresh(latest)
    publisher.refresh(observe(SCENE))
    assert sent_frames == []


@pytest.mark.parametrize(
    ("working_frame", "source", "up", "viewpoint"),
    [
        ("table", "table", (0, 0, 1), None),
        ("table", "/lidar", (0, 0, 1), [1, 0, 0]),
        ("table", "odom", (0, 0, 1), None),
        ("", "lidar", None, None),
        ("eye_optical_frame", "eye_optical_frame", None, None),
    ],
)
def test_up_and_the_viewpoint_follow_from_the_frames(node, working_frame, source, up, viewpoint):
    frame = WorkingFrame(node, working_frame, timeout_sec=0)
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    transforms = [transform_message("table", child, new_stamp(), (1, 0, 0)) for child in ("lidar", "odom")]
    node.create_publisher(TFMessage, "/tf_static", latched).publish(TFMessage(transforms=transforms))
    wait_for(lambda: rclpy.spin_once(node, timeout_sec=0.05) or "lidar" in frame._buffer.all_frames_as_yaml())

    placed = frame.place(cloud_message(POINTS, None, source))
    assert placed.up == up
    assert (None if placed.viewpoint is None else placed.viewpoint.tolist()) == viewpoint
    assert placed.cloud.optical == ("optical" in working_frame)


class GatedGrounder:
    """Perceives a cloud only when let through, and fails on one of two points."""

    device = "cpu"

    def __init__(self, **_):
        self.started, self.gate = [], threading.Semaphore(0)

    def warm_up(self):
        pass

    def perceive(self, cloud, up):
        self.started.append(len(cloud))
        assert self.gate.acquire(timeout=GIVE_UP_SEC)
        if len(cloud) == 2:
            raise MemoryError("too big")
        return SCENE

    def ground(self, scene, sentence, viewpoint):
        return FOUND


def test_only_the_newest_cloud_waits_and_a_crash_is_survived(node):
    grounder = GatedGrounder()
    worker = PerceptionWorker(grounder, WorkingFrame(node, "map", 0), node.get_logger())
    worker.submit(cloud_message(POINTS.repeat(2, axis=0), None, "map"))
    wait_for(lambda: grounder.started)
    for count in (3, 4, 5):
        worker.submit(cloud_message(POINTS.repeat(count, axis=0), None, "map"))
    grounder.gate.release()
    wait_for(lambda: "too big" in worker.latest.reason)
    grounder.gate.release()
    wait_for(lambda: isinstance(worker.latest, Observation))
    assert grounder.started == [2, 5]
    assert worker.stop(GIVE_UP_SEC)


def test_the_node_answers_while_it_perceives_but_not_from_an_old_scene(ros, monkeypatch):
    grounder = GatedGrounder()
    monkeypatch.setattr(grounding_node, "Grounder", lambda **_: grounder)
    node = grounding_node.GroundingNode()
    worker = node._perception

    def ask():
        return node._on_request(GroundObject.Request(sentence="the mug"), GroundObject.Response())

    worker.submit(cloud_message(POINTS, None, "base_link"))
    assert "still being perceived" in ask().message
    grounder.gate.release()
    wait_for(lambda: isinstance(worker.latest, Observation))
    worker.submit(cloud_message(POINTS, None, "base_link"))
    wait_for(lambda: len(grounder.started) == 2)
    assert ask().status == GroundObject.Response.FOUND

    worker.latest = dataclasses.replace(worker.latest, arrival_sec=time.monotonic() - 61)
    reply = ask()
    assert reply.status == reply.NO_SCENE
    assert "max_scene_age_sec" in reply.message

    grounder.gate.release()
    assert node.stop(GIVE_UP_SEC)
    node.destroy_node()
