"""The node as a process, over real DDS, with the shipped models."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
import yaml
from builtin_interfaces.msg import Time
from ros_harness import (
    BEST_EFFORT,
    LATCHED,
    PREFIX,
    RELIABLE,
    Client,
    NodeProcess,
    Peer,
    best_effort_camera,
    cloud_message,
    new_stamp,
    transform_message,
    values,
)
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from std_srvs.srv import Trigger

import vg3d_core
from vg3d_core import Cloud
from vg3d_core.handover.axes import for_the_arm
from vg3d_core.io.pointcloud2 import decode_pointcloud2
from vg3d_core.synthetic.demo_scene import demo_scene
from vg3d_msgs.msg import CameraView, CameraViews, GroundedObject
from vg3d_msgs.srv import GroundObject
from vg3d_ros.conversions import matrix_to_pose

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
    parameters = {"device": "", "working_frame": "map", "tf_timeout_sec": 3, "max_scene_age_sec": 0}
    with (
        NodeProcess("in_map", tmp_path_factory.mktemp("node"), remap=["points:=camera/points"], **parameters) as server,
        Client("in_map", server) as client,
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


@pytest.fixture
def as_the_node_sees(client):
    """Makes the node forget the scene that it tracks. Gives a library scene the ids that the node goes on with."""
    clearing = client.node.create_client(Trigger, "clear_scene")
    client.wait_for(clearing.service_is_ready)
    client.wait_for(clearing.call_async(Trigger.Request()).done)

    def renumbered(scene):
        first = min(obj.id for obj in client.list_objects().objects)
        return replace(scene, objects=[replace(obj, id=first + obj.id) for obj in scene.objects])

    yield renumbered
    client.node.destroy_client(clearing)


def assert_same_object(message, obj):
    if obj is None:
        assert message.id == GroundedObject.NONE
        return
    assert (message.id, message.label) == (obj.id, obj.label)
    assert values(message.pose.position) == pytest.approx(obj.box.center, abs=1e-4)
    assert values(message.pose.orientation) == pytest.approx(obj.box.orientation, abs=1e-4)
    assert values(message.size) == pytest.approx(obj.box.size, abs=1e-4)


def assert_same_answer(reply, answer):
    answer = for_the_arm(answer)
    assert reply.status == getattr(Reply, answer.status.upper())
    assert reply.message == answer.message
    assert (reply.question or None, reply.failure or None) == (answer.question, answer.failure)
    assert [(r.words, r.role, r.id) for r in reply.reasons] == [(r.words, r.role, r.obj.id) for r in answer.reasons]
    assert_same_object(reply.target, answer.target)
    assert_same_object(reply.destination, answer.destination)
    for message, anchor in zip(reply.anchors, answer.anchors, strict=True):
        assert_same_object(message, anchor)
    for message, (candidate, probability) in zip(reply.candidates, answer.candidates, strict=True):
        assert_same_object(message, candidate)
        assert message.probability == pytest.approx(probability, abs=1e-3)


def test_the_reply_is_the_librarys_answer(client, found, grounder, scene, demo):
    for sentence in [*(sentence for sentence, _ in demo.questions), "put the chair on the table", "the giraffe"]:
        reply = client.ask(sentence)
        assert reply.header == found.header
        assert_same_answer(reply, grounder.ground(scene, sentence))


def test_the_device_is_chosen_and_logged_once(client):
    assert client.servers[0].log.count(f"The models run on {vg3d_core.Grounder().device}") == 1


def test_reply_marker_frame_pose_and_points_agree(client, found, scene):
    (box,) = [marker for marker in client.markers[-1].markers if marker.ns == "target"]
    frame = client.frames()[-1]
    assert found.header.frame_id == box.header.frame_id == frame.header.frame_id == "map"
    assert (box.pose, box.scale) == (found.target.pose, found.target.size)
    assert values(frame.transform.translation) == values(found.target.pose.position)
    assert frame.transform.rotation == found.target.pose.orientation
    assert (client.poses[-1].header, client.poses[-1].pose) == (found.header, found.target.pose)
    points, own = decode_pointcloud2(client.points[-1]), scene.objects[found.target.id].indices
    np.testing.assert_array_equal(points.xyz, scene.cloud.xyz[own])
    np.testing.assert_array_equal(points.rgb, scene.cloud.rgb[own])


def test_the_topic_and_the_action_give_the_services_answer(client, found, sentence):
    _, result = client.result_of(client.send_goal(sentence, fresh_scene=False)[0])
    for answer in (client.command(sentence), result):
        assert (answer.status, answer.header, answer.target) == (found.status, found.header, found.target)


def test_a_reply_settles_its_own_question_by_service_action_and_topic(client, found):
    asked = client.ask("the chair")
    assert (asked.status, list(asked.targets)) == (Reply.AMBIGUOUS, [])
    first, second, *_ = asked.options
    assert client.ask(first.words).status != Reply.FOUND  # another client, which knows of no question
    settled = client.ask(first.words, reply_to=asked.question_id)
    assert (settled.status, settled.target.id, [obj.id for obj in settled.targets]) == (
        Reply.FOUND,
        first.id,
        [first.id],
    )
    frame = client.wait_for(client.frames_stamped_from_now)[-1]
    assert values(frame.transform.translation) == pytest.approx(values(settled.target.pose.position))

    goal, _ = client.send_goal(second.words, reply_to=asked.question_id, fresh_scene=False)
    assert client.result_of(goal)[1].target.id == second.id
    unknown = client.ask(first.words, reply_to=1)
    assert (unknown.status, "expired" in unknown.message) == (Reply.ERROR, True)

    client.ask("the chair")
    assert client.command(second.words).status != Reply.FOUND
    client.command("never mind")  # that sentence may have raised a question of its own
    assert client.command("the chair").question == asked.question
    heard = client.command(second.words)
    assert (heard.status, heard.target.id) == (Reply.FOUND, second.id)


def test_eight_clients_at_once_each_get_their_own_answers(client, found, grounder, scene):
    labels = sorted({obj.label for obj in scene.objects})
    callers = [client.node.create_client(GroundObject, "ground_object") for _ in range(8)]
    client.wait_for(lambda: all(caller.service_is_ready() for caller in callers))
    client.listen(0.5)
    sentences = [f"the {labels[i % len(labels)]}{' please' * (i // len(labels))}" for i in range(24)]
    calls = [callers[i % 8].call_async(GroundObject.Request(sentence=text)) for i, text in enumerate(sentences)]
    client.wait_for(lambda: all(call.done() for call in calls))
    for text, call in zip(sentences, calls, strict=True):
        assert call.result().sentence == text
        assert_same_answer(call.result(), grounder.ground(scene, text))


def test_the_example_client_prints_a_pose_above_the_target(client, found, sentence):
    command = [sys.executable, PREFIX / "lib/vg3d_ros/pregrasp_example", "--ros-args", "-r", "__ns:=/in_map", "--"]
    printed = subprocess.run([*command, sentence], capture_output=True, text=True, check=True).stdout
    goal = yaml.safe_load(printed[printed.index("frame:") :])
    above = np.add(values(found.target.pose.position), (0, 0, found.target.size.z / 2 + 0.1))
    assert (goal["frame"], goal["position"]) == ("map", pytest.approx(above, abs=1e-3))
    assert Rotation.from_quat(goal["orientation"]).apply(UP) == pytest.approx([0, 0, -1], abs=1e-3)


def test_the_frame_follows_its_object_to_another_place(client, found, room, demo):
    sentence, box = "the trash can next to the desk", demo.questions[2][1]
    before = client.ask(sentence)
    assert before.status == Reply.FOUND
    step = np.array([-0.1, -0.7, 0])
    on_footprint = (np.abs(room.xyz - box.center) < box.size / 2 + 0.03).all(axis=1)
    lifted = on_footprint & (room.xyz[:, 2] > 0.015)
    floor = (np.abs(room.xyz - box.center - step)[:, :2] < box.size[:2] / 2).all(axis=1) & (room.xyz[:, 2] < 0.015)
    xyz = room.xyz + step * lifted[:, None] - step * floor[:, None]
    cloud = client.publish(cloud_message(xyz, room.rgb, "map"))
    client.wait_for_scene(cloud)
    client.settle()
    after = values(client.frames_stamped_from_now()[-1].transform.translation)
    assert after == pytest.approx(values(before.target.pose.position) + step, abs=0.04)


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
    client.wait_until_withdrawn()


def test_the_frame_ends_when_a_newer_cloud_lacks_the_object(client, found, room):
    # Any request would replace the answer, so only the log can tell when a cloud has been perceived.
    center, size = np.array(values(found.target.pose.position)), np.array(values(found.target.size))
    local = Rotation.from_quat(values(found.target.pose.orientation)).inv().apply(room.xyz - center)
    elsewhere = (np.abs(local) > size / 2 + 0.05).any(axis=1)
    logged = len(client.servers[0].log)
    client.publish(cloud_message(room.xyz[elsewhere], room.rgb[elsewhere], "map"))
    client.wait_for(lambda: f"no longer shows that {found.target.label}" in client.servers[0].log[logged:])
    client.wait_until_withdrawn()


def test_a_failed_cloud_ends_the_frame_and_the_old_scene(client, found, sentence):
    client.publish(cloud_message(np.zeros((0, 3)), None, "map"))
    client.wait_until_withdrawn()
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
        assert client.ask_until_no_scene(cause).message in client.servers[0].log


def test_random_damage_to_clouds_and_requests_stops_nothing(client, room):
    random = np.random.default_rng(0)
    for _ in range(25):
        cloud = cloud_message(random.choice([1, 1e30, 0]) * room.xyz[:60], room.rgb[:60], "map")
        part, name = [
            (cloud, "width"),
            (cloud, "height"),
            (cloud, "point_step"),
            (cloud.fields[0], "offset"),
            (cloud.fields[3], "count"),
        ][random.integers(5)]
        setattr(part, name, int(random.choice([0, 1, 3, 60, 2**32 - 1])))
        cloud.header.stamp.sec = int(random.choice([-(2**31), 0, 2**31 - 1]))
        client.publish(cloud)
        noise = "".join(map(chr, random.integers(1, 0xD000, random.integers(1, 30))))
        assert client.ask(noise, viewpoint_frame=noise[::2]).status in (Reply.ERROR, Reply.NO_SCENE)


def test_the_node_outlives_its_perception_process(client, room):
    (worker,) = [
        p for p in psutil.Process(client.servers[0].process.pid).children() if "spawn_main" in str(p.cmdline())
    ]
    worker.kill()
    client.wait_for(lambda: worker.status() == psutil.STATUS_ZOMBIE)
    cloud = cloud_message(room.xyz[::10], room.rgb[::10], "map")
    client.ask_until("a chair", lambda reply: reply.header == cloud.header, lambda: client.publish(cloud))
    assert not worker.is_running()


def test_left_is_judged_from_the_newest_view_of_a_fused_cloud(client, grounder, room, as_the_node_sees):
    views = client.node.create_publisher(CameraViews, "fused_views", 1)
    client.wait_for(views.get_subscription_count)
    client.listen(0.5)
    eyes = np.tile(np.eye(4), (2, 1, 1))
    eyes[:, :3, 3] = [(0, -9, 1.5), (0, 9, 1.5)]
    picture = Image(height=1, width=2, encoding="rgb8", step=6, data=bytes(6))
    seen = [CameraView(pose=matrix_to_pose(eye), k=np.eye(3).ravel(), image=picture) for eye in eyes]
    cloud = client.publish(cloud_message(room.xyz, room.rgb, "map"))
    views.publish(CameraViews(header=Header(frame_id="map", stamp=new_stamp()), views=seen[::-1]))
    client.listen(0.1)
    views.publish(CameraViews(header=cloud.header, views=seen))
    reply = client.ask_about(cloud, "the chair on the left")
    client.node.destroy_publisher(views)
    viewed = Cloud(room.xyz, room.rgb, views=[vg3d_core.CameraView(eye) for eye in eyes])
    scene = as_the_node_sees(grounder.perceive(viewed, up=UP))
    right, wrong = (grounder.ground(scene, reply.sentence, viewpoint=eye[:3, 3]) for eye in eyes)
    assert right.candidates[0][0] is not wrong.candidates[0][0]
    assert_same_answer(reply, right)


def test_a_missing_frame_is_explained_in_the_reply_and_the_log(client, room):
    client.publish_transforms(transform_message("odom", "base_link", Time(), (0, 0, 0)), static=True)
    client.publish(cloud_message(room.xyz[:1000], None, "lost_camera"))
    message = client.ask_until_no_scene("lost_camera").message
    known_frames = message.partition("Known frames:")[2]
    assert "odom" in known_frames
    assert "base_link" in known_frames
    assert "working_frame" in message
    assert message in client.servers[0].log


def test_an_organised_colourless_cloud_that_only_claims_to_be_dense(client, grounder, room, as_the_node_sees):
    xyz = room.xyz[: len(room) // 480 * 480].copy()
    xyz[::50], xyz[7::50, 2] = np.nan, np.inf
    cloud = cloud_message(xyz, None, "map")
    cloud.height, cloud.width, cloud.row_step, cloud.is_dense = 480, len(xyz) // 480, 0, True
    reply = client.ask_about(client.publish(cloud), "the red chair closest to the bookshelf")
    assert_same_answer(reply, grounder.ground(as_the_node_sees(grounder.perceive(Cloud(xyz), up=UP)), reply.sentence))
    assert "colour words could not be used" in reply.message
    for obj in client.list_objects().objects:
        assert np.isfinite([*values(obj.pose.position), *values(obj.pose.orientation), *values(obj.size)]).all()
        assert min(values(obj.size)) > 0.005


def test_a_cloud_is_moved_by_the_transform_at_its_stamp(client, grounder, room, seen_by_camera, demo, as_the_node_sees):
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
    pose = np.block([[CAMERA_ROTATION.as_matrix(), CAMERA_ORIGIN[:, None]], [0, 0, 0, 1]])
    moved = Cloud(CAMERA_ROTATION.apply(seen_by_camera) + CAMERA_ORIGIN, room.rgb, views=[vg3d_core.CameraView(pose)])
    scene = as_the_node_sees(grounder.perceive(moved, up=UP))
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
        Client("own_frame", server) as client,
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
        assert_same_answer(reply, grounder.ground(scene, sentence, viewpoint=(0, 0, 0)))
        assert any(client.ask(f"the {obj.label}").status == Reply.FOUND for obj in scene.objects)
        assert client.wait_for(lambda: client.frames("grasp_here"))[-1].header.frame_id == "camera_optical_frame"

        goal, _ = client.send_goal("the giraffe")
        result = goal.get_result_async()
        client.publish(cloud)
        client.listen(0.2)
        children = psutil.Process(server.process.pid).children()
        assert server.interrupt() == 0
        assert "Traceback" not in server.log
        client.servers = ()
        assert "not active" in client.wait_for(result.result).result.answer.message
        client.wait_for(lambda: not any(map(is_alive, children)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_ctrl_c_while_the_models_load(ros, tmp_path):
    with NodeProcess("loading", tmp_path) as server, Peer("loading", server) as peer:
        children = peer.wait_for(lambda: (found := psutil.Process(server.process.pid).children())[1:] and found)
        assert server.interrupt() == 0
        peer.servers = ()
        peer.wait_for(lambda: not any(map(is_alive, children)))
        assert "Traceback" not in server.log


def test_a_bad_parameter_stops_the_node_with_a_message(tmp_path):
    with NodeProcess("bad_setting", tmp_path, tf_timeout_sec=-1.0) as server:
        assert server.process.wait(240) == 2
        assert "tf_timeout_sec must be a number from 0 to 60" in server.log
        assert "Traceback" not in server.log


def test_truncated_weights_stop_the_node_with_a_message(tmp_path):
    weights = shutil.copytree(Path(vg3d_core.__file__).with_name("weights"), tmp_path / "weights")
    (weights / "segmentation.safetensors").write_bytes((weights / "segmentation.safetensors").read_bytes()[:1000])
    with NodeProcess("bad_weights", tmp_path, weights=str(weights)) as server:
        assert server.process.wait(240) == 2
        assert "segmentation.safetensors" in server.log
        assert "Traceback" not in server.log
