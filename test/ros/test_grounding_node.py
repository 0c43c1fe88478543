"""The node as a process, over real DDS, with the shipped models."""

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from ros_harness import (
    BEST_EFFORT,
    LATCHED,
    RELIABLE,
    Client,
    NodeProcess,
    best_effort_camera,
    cloud_message,
    new_stamp,
    transform_message,
    values,
)
from scipy.spatial.transform import Rotation
from visualization_msgs.msg import Marker

from vg3d_core import Cloud
from vg3d_core.synthetic.demo_scene import demo_scene
from vg3d_msgs.msg import GroundedObject
from vg3d_msgs.srv import GroundObject

Reply = GroundObject.Response
UP = (0, 0, 1)
# A camera above the room's middle that looks along x and a little down.
CAMERA_ORIGIN = np.array([0.4, -0.3, 1.5])
CAMERA_ROTATION = Rotation.from_euler("xz", [-110, -90], degrees=True)


@pytest.fixture(scope="module")
def demo():
    return demo_scene()


@pytest.fixture(scope="module")
def room(demo):
    """As it is after a trip through a message."""
    return Cloud(demo.cloud.xyz.astype(np.float32), demo.cloud.rgb)


@pytest.fixture(scope="module")
def scene(grounder, room):
    return grounder.perceive(room, up=UP)


@pytest.fixture(scope="module")
def seen_by_camera(room):
    return CAMERA_ROTATION.inv().apply(room.xyz - CAMERA_ORIGIN).astype(np.float32)


@pytest.fixture(scope="module")
def sentence(grounder, scene, demo):
    """One that the library answers with "found"."""
    found = [sentence for sentence, _ in demo.questions if grounder.ground(scene, sentence).status == "found"]
    assert found, "the library finds nothing in the demo scene"
    return found[0]


@pytest.fixture(scope="module")
def client(ros, tmp_path_factory):
    """One node serves most tests, so it has to outlive every bad input."""
    parameters = {"working_frame": "map", "tf_timeout_sec": 3, "max_scene_age_sec": 0}
    with (
        NodeProcess("in_map", tmp_path_factory.mktemp("node"), remap=["points:=camera/points"], **parameters) as server,
        Client("in_map", server, "vg3d_target") as client,
    ):
        client.open_camera(RELIABLE)
        client.wait_for_subscription(RELIABLE)
        yield client
        assert server.interrupt() == 0
        assert "Traceback" not in server.log


@pytest.fixture
def found(client, room, sentence):
    """A found reply about the room, whose frame is being broadcast."""
    reply = client.ask(sentence)
    if reply.status != Reply.FOUND or reply.header.stamp.nanosec != 1:
        # The odd nanosecond marks the plain room, which saves perceiving it again for each test.
        cloud = cloud_message(room.xyz, room.rgb, "map", Time(sec=new_stamp().sec, nanosec=1))
        reply = client.ask_about(client.publish(cloud), sentence)
    assert reply.status == Reply.FOUND
    client.wait_for(client.frames_stamped_from_now)
    return reply


def assert_same_object(message, obj):
    if obj is None:
        assert message.id == GroundedObject.NONE
        return
    assert (message.id, message.label) == (obj.id, obj.label)
    assert values(message.pose.position) == pytest.approx(obj.box.center, abs=1e-4)
    assert values(message.pose.orientation) == pytest.approx(obj.box.orientation, abs=1e-4)
    assert values(message.size) == pytest.approx(obj.box.size, abs=1e-4)


def assert_same_answer(reply, answer):
    assert reply.status == getattr(Reply, answer.status.upper())
    assert reply.message == answer.message
    assert_same_object(reply.target, answer.target)
    assert_same_object(reply.destination, answer.destination)
    for message, anchor in zip(reply.anchors, answer.anchors, strict=True):
        assert_same_object(message, anchor)
    for message, (candidate, probability) in zip(reply.candidates, answer.candidates, strict=True):
        assert_same_object(message, candidate)
        assert message.probability == pytest.approx(probability, abs=1e-3)


def assert_answer_withdrawn(client):
    client.wait_for(lambda: [marker.action for marker in client.markers[-1].markers] == [Marker.DELETEALL])
    assert client.frames_stamped_from_now() == []


def test_the_reply_is_the_librarys_answer(client, found, grounder, scene, demo):
    for sentence in [*(sentence for sentence, _ in demo.questions), "put the chair on the table", "the giraffe"]:
        reply = client.ask(sentence)
        assert reply.header == found.header
        assert_same_answer(reply, grounder.ground(scene, sentence))


def test_reply_marker_and_frame_agree(client, found):
    (box,) = [marker for marker in client.markers[-1].markers if marker.ns == "target"]
    frame = client.frames[-1]
    assert found.header.frame_id == box.header.frame_id == frame.header.frame_id == "map"
    assert (box.pose, box.scale) == (found.target.pose, found.target.size)
    assert values(frame.transform.translation) == values(found.target.pose.position)
    assert frame.transform.rotation == found.target.pose.orientation


@pytest.mark.parametrize(
    ("bad", "cause"),
    [("", "empty"), (" \n", "empty"), ("chair " * 10_000, "long|words")],
    ids=["empty", "blank", "long"],
)
def test_a_bad_sentence_names_its_cause_and_ends_the_frame(client, found, bad, cause):
    reply = client.ask(bad)
    assert reply.status == Reply.ERROR
    assert any(word in reply.message for word in cause.split("|"))
    assert reply.target.id == GroundedObject.NONE
    assert_answer_withdrawn(client)


def test_the_frame_ends_when_a_newer_cloud_lacks_the_object(client, found, room):
    # Any request would replace the answer, so only the log can tell when a cloud has been perceived.
    center, size = np.array(values(found.target.pose.position)), np.array(values(found.target.size))
    local = Rotation.from_quat(values(found.target.pose.orientation)).inv().apply(room.xyz - center)
    elsewhere = (np.abs(local) > size / 2 + 0.05).any(axis=1)
    logged = len(client.server.log)
    client.publish(cloud_message(room.xyz[elsewhere], room.rgb[elsewhere], "map"))
    client.wait_for(lambda: f"shows no {found.target.label} there" in client.server.log[logged:])
    assert_answer_withdrawn(client)


def test_a_failed_cloud_ends_the_frame_and_the_old_scene(client, found, sentence):
    client.publish(cloud_message(np.zeros((0, 3)), None, "map"))
    assert_answer_withdrawn(client)
    reply = client.ask(sentence)
    assert reply.status == Reply.NO_SCENE
    assert "empty" in reply.message


def test_bad_clouds_name_their_cause(client, room):
    truncated = cloud_message(room.xyz[:1000], room.rgb[:1000], "map")
    del truncated.data[-100:]
    for cloud, cause in [
        (truncated, "truncated"),
        (cloud_message(np.full((1000, 3), np.nan), None, "map"), "NaN|finite"),
        (cloud_message(room.xyz[:1000], None, ""), "frame_id"),
    ]:
        client.publish(cloud)
        assert client.ask_until_no_scene(cause).message in client.server.log


def test_a_missing_frame_is_explained_in_the_reply_and_the_log(client, room):
    client.publish_transforms(transform_message("odom", "base_link", Time(), (0, 0, 0)), static=True)
    client.publish(cloud_message(room.xyz[:1000], None, "lost_camera"))
    message = client.ask_until_no_scene("lost_camera").message
    known_frames = message.partition("Known frames:")[2]
    assert "odom" in known_frames
    assert "base_link" in known_frames
    assert "working_frame" in message
    assert message in client.server.log


def test_a_colourless_cloud_is_answered(client, grounder, room, sentence):
    reply = client.ask_about(client.publish(cloud_message(room.xyz, None, "map")), sentence)
    assert_same_answer(reply, grounder.ground(grounder.perceive(Cloud(room.xyz), up=UP), sentence))


def test_a_cloud_is_moved_by_the_transform_at_its_stamp(client, grounder, room, seen_by_camera, demo):
    """The camera is passing by, and its transforms arrive after the cloud."""
    stamp, step = new_stamp(), np.array([2.0, 1.0, 0.0])
    cloud = client.publish(cloud_message(seen_by_camera, room.rgb, "camera_optical_frame", stamp))
    client.listen(0.3)
    client.publish_transforms(
        *(
            transform_message(
                "map",
                "camera_optical_frame",
                Time(sec=stamp.sec + lag),
                CAMERA_ORIGIN + lag * step,
                CAMERA_ROTATION.as_quat(),
            )
            for lag in (-1, 1)
        )
    )
    assert client.ask_about(cloud, "a chair").header.frame_id == "map"
    scene = grounder.perceive(Cloud(CAMERA_ROTATION.apply(seen_by_camera) + CAMERA_ORIGIN, room.rgb), up=UP)
    for sentence in [*(sentence for sentence, _ in demo.questions), "the chair on the left"]:
        assert_same_answer(client.ask(sentence), grounder.ground(scene, sentence, viewpoint=CAMERA_ORIGIN))


@pytest.fixture
def restore_camera(client):
    yield
    client.open_camera(RELIABLE)
    client.wait_for_subscription(RELIABLE)


def test_a_best_effort_camera_is_heard(client, room, restore_camera):
    client.open_camera(BEST_EFFORT)
    few = slice(None, None, len(room) // 8000)
    cloud = cloud_message(room.xyz[few], room.rgb[few], "map")
    reply = client.ask_until(
        "a chair", lambda reply: reply.header.stamp == cloud.header.stamp, lambda: client.publish(cloud)
    )
    assert reply.status in (Reply.FOUND, Reply.AMBIGUOUS, Reply.NOT_FOUND)


def test_a_large_best_effort_cloud_arrives_with_the_shipped_profile(client, room, tmp_path):
    cloud = cloud_message(room.xyz, room.rgb, "map")
    assert len(cloud.data) > 2_000_000
    with best_effort_camera(cloud, "/in_map/camera/points", tmp_path):
        assert client.ask_about(cloud, "a chair").header.frame_id == "map"


def test_with_no_working_frame_from_the_start_to_ctrl_c(ros, tmp_path, grounder, room, seen_by_camera, sentence):
    parameters = {"working_frame": "", "target_frame": "grasp_here", "max_scene_age_sec": 0}
    with (
        NodeProcess("own_frame", tmp_path, remap=["points:=camera/points"], **parameters) as server,
        Client("own_frame", server, "grasp_here") as client,
    ):
        reply = client.ask(sentence)
        assert reply.status == Reply.NO_SCENE
        assert "/own_frame/camera/points" in reply.message

        client.open_camera(BEST_EFFORT)
        client.ask_until_no_scene("best effort.*fastdds_large_clouds.xml")

        # Published once, before the node has had time to subscribe.
        client.open_camera(LATCHED)
        cloud = client.publish(cloud_message(seen_by_camera, room.rgb, "camera_optical_frame"))
        reply = client.ask_about(cloud, sentence)
        assert reply.header.frame_id == "camera_optical_frame"
        scene = grounder.perceive(Cloud(seen_by_camera, room.rgb, optical=True))
        assert_same_answer(reply, grounder.ground(scene, sentence))

        client.wait_for_subscription(LATCHED)
        client.publish(cloud)
        client.listen(0.2)
        assert server.interrupt() == 0
        assert "Traceback" not in server.log


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [({"tf_timeout_sec": -1.0}, "tf_timeout_sec"), ({"weights": "no_such_folder"}, "no_such_folder")],
)
def test_a_bad_setting_stops_the_node_with_a_message(tmp_path, parameters, cause):
    with NodeProcess("bad_setting", tmp_path, remap=["points:=camera/points"], **parameters) as server:
        assert server.process.wait(240) == 2
        assert cause in server.log
        assert "Traceback" not in server.log
