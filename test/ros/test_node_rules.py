"""Rules that need a chosen scene or a chosen moment. The node runs in this process, over DDS, on scripted models."""

import array
import contextlib
import dataclasses
import itertools
import threading

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.msg import Transition
from moveit_msgs.msg import CollisionObject
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message
from ros_harness import (
    BEST_EFFORT,
    GIVE_UP_SEC,
    LATCHED,
    RELIABLE,
    Client,
    cloud_message,
    new_stamp,
    transform_message,
    values,
)
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesis, ObjectHypothesisWithPose
from visualization_msgs.msg import Marker

import vg3d_core
from vg3d_core import Answer, Box, Cloud, Scene
from vg3d_core.tracking import track_scene
from vg3d_msgs.msg import Answer as Reply
from vg3d_msgs.msg import SceneChanges
from vg3d_msgs.srv import GroundObject, TeachName
from vg3d_ros.grounding import node as grounding_node
from vg3d_ros.grounding import scene_publisher
from vg3d_ros.grounding.perception import PerceptionProcess

SIZES = {"mug": (0.08, 0.12, 0.1), "laptop": (0.3, 0.2, 0.2), "shelf": (0.8, 0.3, 1.0)}
DESK = [("mug", 0.0), ("laptop", 0.6), ("shelf", 2.0)]
TWO_MUGS = [*DESK, ("mug", -0.5)]
MOVE = "put the mug by the laptop on the shelf"
_namespaces = (f"rules_{number}" for number in itertools.count())


def scene_of(things):
    """Objects along x that stand on a floor, in NumPy's float32, which aborts rclpy if it reaches a message."""
    labels = [label for label, _ in things]
    centers = np.float32([(x, 1, SIZES[label][2] / 2) for label, x in things]).reshape(-1, 3)
    floor = np.array([(x, 1, 0) for x in np.arange(-3, 3, 0.02)], np.float32)
    objects = [
        dataclasses.replace(
            obj,
            id=np.int64(obj.id),
            box=Box(centers[obj.id], np.float32(obj.box.size), np.float32([0, 0, 0, 1])),
            indices=np.array([obj.id]),
        )
        for obj in Scene.from_boxes(labels, centers, [SIZES[label] for label in labels]).objects
    ]
    return Scene(objects, cloud=Cloud(np.concatenate([centers, floor])))


class ScriptedPerception:
    """A cloud of N points is the Nth of `scenes`, which may be an exception. It waits while `gate` is shut."""

    message_type, topic, setting = PointCloud2, PerceptionProcess.topic, PerceptionProcess.setting

    def __init__(self):
        self.scenes, self.started, self.gate = [], [], threading.Event()
        self.wait_until_ready = self.close = self.gate.set

    def perceive(self, job):
        number = deserialize_message(job.message, PointCloud2).width
        self.started.append(number)
        assert self.gate.wait(GIVE_UP_SEC)
        if isinstance(scene := self.scenes[number - 1], Exception):
            raise scene
        return track_scene(scene, job.previous, job.max_move_m)


class WordGrounder:
    """A sentence's names are its target, its anchor and its destination, in that order."""

    device = "cpu"

    def __init__(self, **_):
        self.viewpoints = []

    def warm_up_grounding(self):
        pass

    warm_up_names = warm_up_grounding

    def prepare(self, scene):
        pass

    def ground(self, scene, sentence, viewpoint=None, previous=None):
        if sentence == "crash":
            raise ZeroDivisionError("a fault")
        self.viewpoints.append(viewpoint)
        names = [word for word in sentence.split() if word in SIZES]
        targets, anchors, places = ([o for o in scene.objects if [o.label] == names[i : i + 1]] for i in range(3))
        if not targets:
            return Answer("not_found", None, [], [], None, "No such thing.")
        candidates = [(obj, np.float32(1 / len(targets))) for obj in targets]
        status = "found" if len(targets) == 1 else "ambiguous"
        return Answer(status, targets[0], candidates, anchors, places[0] if places else None, f"It is {status}.")


class Robot(Client):
    def __init__(self, namespace, perception, grounder):
        super().__init__(namespace)
        self.perception, self.grounder = perception, grounder

    def send(self, things, frame_id="map", stamp=None):
        self.perception.scenes.append(things if isinstance(things, Exception) else scene_of(things))
        return self.publish(cloud_message(np.ones((len(self.perception.scenes), 3)), None, frame_id, stamp))

    def see(self, things, **header):
        """Send a cloud and wait for its scene, without a request that would replace the answer."""
        cloud = self.send(things, **header)
        self.wait_for_scene(cloud)
        self.settle()
        return cloud

    def target_x(self):
        return self.wait_for(self.frames_stamped_from_now)[-1].transform.translation.x


@pytest.fixture
def start(ros, monkeypatch):
    perception, grounder = ScriptedPerception(), WordGrounder()
    monkeypatch.setattr(grounding_node, "PerceptionProcess", lambda _: perception)
    monkeypatch.setitem(vars(vg3d_core), "Grounder", lambda **_: grounder)
    monkeypatch.setattr("torch.set_num_threads", lambda _: None)

    def start(camera=RELIABLE, **parameters):
        namespace = next(_namespaces)
        parameters = {"working_frame": "map", "max_scene_age_sec": 0, **parameters}
        node = grounding_node.GroundingNode(
            namespace=namespace,
            cli_args=["--ros-args", "-r", "points:=camera/points"],
            parameter_overrides=[Parameter(name, value=value) for name, value in parameters.items()],
        )
        stack.callback(node.destroy_node)
        stack.callback(node.stop, GIVE_UP_SEC)
        robot = stack.enter_context(Robot(namespace, perception, grounder))
        robot.executor.add_node(node)
        if camera:
            robot.open_camera(camera)
        return robot

    with contextlib.ExitStack() as stack:
        yield start


@pytest.fixture
def robot(start):
    """It sees the desk, and has been told to move the mug."""
    robot = start()
    robot.see(DESK)
    robot.reply = robot.ask(MOVE)
    assert robot.reply.status == Reply.FOUND
    robot.wait_for(lambda: robot.markers and robot.points and robot.poses and robot.frames())
    return robot


def drawn(robot):
    erase, *markers = robot.markers[-1].markers
    assert erase.action == Marker.DELETEALL
    return sorted((marker.ns, marker.id) for marker in markers)


def test_the_reply_and_the_answer_message_have_the_same_fields_and_default_to_an_error():
    assert GroundObject.Response.get_fields_and_field_types() == Reply.get_fields_and_field_types()
    for reply in (GroundObject.Response(), Reply()):
        assert (reply.ERROR, reply.FOUND, reply.AMBIGUOUS, reply.NOT_FOUND, reply.NO_SCENE) == (0, 1, 2, 3, 4)
        assert reply.status == reply.ERROR
        assert reply.target.id == reply.destination.id == reply.target.NONE


def test_the_target_frame_has_z_up_and_x_along_the_longer_side(robot):
    axes = Rotation.from_quat(values(robot.frames()[-1].transform.rotation)).as_matrix()
    assert np.abs(axes[:, 0]) == pytest.approx([0, 1, 0], abs=1e-6)
    assert axes[:, 2] == pytest.approx([0, 0, 1], abs=1e-6)
    assert values(robot.reply.target.size) == pytest.approx([0.12, 0.08, 0.1])


def test_a_destination_gets_a_frame_and_a_pose(robot):
    poses = robot.record(PoseStamped, "grounding/destination_pose")
    reply = robot.ask(MOVE)
    assert reply.destination.label == "shelf"
    assert robot.wait_for(lambda: poses)[0] == PoseStamped(header=reply.header, pose=reply.destination.pose)
    assert values(robot.frames("vg3d_destination")[-1].transform.translation) == [2, 1, 0.5]


def test_markers_show_each_role_in_its_colour_and_a_line_for_each_relation(robot):
    boxes = [("target", 0), ("anchors", 1), ("destination", 2)]
    assert drawn(robot) == sorted([*boxes, *(("labels", i) for i in range(3)), ("relations", 1), ("relations", 2)])
    markers = robot.markers[-1].markers[1:]
    assert len({(m.color.r, m.color.g, m.color.b) for m in markers}) == 4
    ends = [[point.x for point in marker.points] for marker in markers if marker.ns == "relations"]
    assert np.array(sorted(ends)) == pytest.approx(np.array([[0, 0.6], [0, 2]]))


def test_an_ambiguous_answer_has_no_frame_pose_points_or_destination(robot):
    robot.see(TWO_MUGS)
    robot.poses.clear()
    reply = robot.ask(MOVE)
    assert (reply.status, reply.destination.id) == (Reply.AMBIGUOUS, -1)
    assert [candidate.probability for candidate in reply.candidates] == [0.5, 0.5]
    robot.see(DESK)
    assert robot.frames_stamped_from_now() == robot.frames_stamped_from_now("vg3d_destination") == []
    assert (robot.poses, robot.points[-1].width) == ([], 0)
    assert {namespace for namespace, _ in drawn(robot)} == {"candidates", "anchors", "labels"}


@pytest.mark.parametrize(("sentence", "status"), [("the giraffe", Reply.NOT_FOUND), ("crash", Reply.ERROR)])
def test_any_other_answer_ends_the_frames(robot, sentence, status):
    assert robot.command(sentence).status == status
    robot.wait_until_withdrawn()
    assert robot.command("the mug").status == Reply.FOUND


def test_frames_follow_their_objects_and_never_resume(robot):
    cloud = robot.see([("shelf", 2.1), ("laptop", 0.6), ("mug", 0.3)])
    assert robot.target_x() == robot.poses[-1].pose.position.x == pytest.approx(0.3)
    assert robot.poses[-1].header == robot.points[-1].header == cloud.header
    assert [m.pose.position.x for m in robot.markers[-1].markers if m.ns == "target"] == [robot.target_x()]
    assert robot.frames("vg3d_destination")[-1].transform.translation.x == pytest.approx(2.1)

    robot.see([("mug", 0.3)])
    assert robot.frames_stamped_from_now("vg3d_destination") == []
    assert robot.target_x() == pytest.approx(0.3)
    robot.see([("laptop", 0.6)])
    robot.see(DESK)
    robot.wait_until_withdrawn()


def test_ids_hold_from_scene_to_scene_and_changes_are_published(robot):
    changes = robot.record(SceneChanges, "grounding/scene_changes")
    robot.settle()
    robot.see(DESK[::-1])
    cloud = robot.see([("shelf", 2.0), ("mug", 0.3)])
    (change,) = robot.wait_for(lambda: changes)
    assert (change.header, list(change.added), list(change.moved)) == (cloud.header, [], [0])
    assert [*change.removed, *change.hidden] == [1]
    assert {obj.id: obj.label for obj in robot.list_objects().objects} == {0: "mug", 2: "shelf"}


def test_a_taught_name_outlasts_a_cloud_in_progress_a_move_and_a_clearing(robot):
    robot.perception.gate.clear()
    robot.send(DESK)
    robot.wait_for(lambda: len(robot.perception.started) == 2)
    reply = robot.call(TeachName, "teach_name", name="this is the blue jig")
    assert (reply.success, reply.object.id, reply.object.label) == (True, 0, "blue jig")
    robot.perception.gate.set()
    for _ in range(2):
        robot.see([("mug", 0.3), *DESK[1:]])
        assert [obj.id for obj in robot.list_objects().objects if obj.label == "blue jig"] == [0]
        robot.call(Trigger, "clear_scene")
    assert "cleared" in robot.call(TeachName, "teach_name", name="jig", id=0).message
    robot.see(DESK)
    for fields, cause in [({"name": "jig"}, "no target"), ({"name": "jig", "id": 99}, "99")]:
        reply = robot.call(TeachName, "teach_name", **fields)
        assert not reply.success and cause in reply.message


def test_another_detectors_boxes_take_the_place_of_clouds(start):
    robot = start(camera=None, input="detections", class_names=["shelf", "mug"])
    publisher = robot.node.create_publisher(Detection3DArray, "detections", 1)
    robot.wait_for(publisher.get_subscription_count)
    robot.publish_transforms(transform_message("map", "lidar", Time(), (0, 0, 1)), static=True)

    def detect(x, class_id="1"):
        results = [ObjectHypothesisWithPose(hypothesis=ObjectHypothesis(class_id=class_id, score=0.9))]
        mug = Detection3D(id="41", results=results)
        mug.bbox.center.position.x, mug.bbox.center.orientation.z, mug.bbox.center.orientation.w = x, 0.6, 0.8
        mug.bbox.size.x, mug.bbox.size.y, mug.bbox.size.z = 0.12, 0.08, 0.1
        message = Detection3DArray(header=Header(frame_id="lidar", stamp=new_stamp()), detections=[mug])
        publisher.publish(message)
        return message

    robot.wait_for_scene(detect(1.0))
    target = robot.ask("the mug").target
    assert (target.id, values(target.pose.position)) == (41, [1, 0, 1])
    assert values(target.pose.orientation) == pytest.approx([0, 0, 0.6, 0.8])
    robot.wait_for_scene(detect(1.3))
    robot.settle()
    assert robot.target_x() == pytest.approx(1.3)
    detect(1.3, class_id="2")
    robot.ask_until_no_scene("class_names")


def test_a_cloud_in_another_frame_ends_the_frames(start):
    robot = start(working_frame="")
    robot.see(DESK, frame_id="left")
    assert robot.ask("the mug").header.frame_id == "left"
    robot.see(DESK, frame_id="right")
    robot.wait_until_withdrawn()


def test_only_the_newest_cloud_waits_and_the_service_answers_meanwhile(robot):
    robot.perception.gate.clear()
    robot.send(DESK)
    robot.wait_for(lambda: len(robot.perception.started) == 2)
    for things in (DESK, DESK, MemoryError("too big")):
        robot.send(things)
        robot.settle()
    assert robot.ask("the mug").header == robot.reply.header
    robot.perception.gate.set()
    robot.wait_until_withdrawn()
    assert "too big" in robot.ask("the mug").message
    assert robot.perception.started == [1, 2, 5]
    robot.see(DESK)
    assert robot.ask("the mug").status == Reply.FOUND


def test_the_viewpoint_comes_from_the_request_or_else_the_parameter(start):
    robot = start(viewpoint_frame="operator")
    robot.see(DESK)
    reply = robot.ask("the mug")
    assert reply.status == Reply.ERROR
    assert "'operator'" in reply.message and "viewpoint_frame" in reply.message
    robot.publish_transforms(
        *(transform_message("map", name, Time(), (x, 0, 1)) for name, x in [("operator", 1), ("guest", 2)]), static=True
    )
    robot.ask_until("the mug", lambda reply: reply.status == Reply.FOUND)
    robot.ask("the mug", viewpoint_frame="guest")
    assert np.array(robot.grounder.viewpoints[-2:]).tolist() == [[1, 0, 1], [2, 0, 1]]


def test_a_goal_waits_for_a_fresh_scene(robot):
    before_the_goal = robot.node.get_clock().now().to_msg()
    goal, feedback = robot.send_goal("the mug")
    robot.wait_until_withdrawn()
    robot.see(DESK, stamp=before_the_goal)  # it was still on its way
    feedback.clear()
    assert robot.wait_for(lambda: feedback)[-1].scenes_tried == 0
    fresh = robot.send([("mug", 0.4)], stamp=robot.node.get_clock().now().to_msg())
    status, answer = robot.result_of(goal)
    assert (status, answer.status, answer.header) == (GoalStatus.STATUS_SUCCEEDED, Reply.FOUND, fresh.header)
    assert robot.target_x() == pytest.approx(0.4)


def test_a_goal_waits_until_its_object_is_found(start):
    robot = start()
    robot.see([])
    goal, feedback = robot.send_goal("the mug", fresh_scene=False)
    robot.wait_for(lambda: feedback and "No such thing" in feedback[-1].message)
    robot.send(TWO_MUGS)
    robot.wait_for(lambda: feedback[-1].scenes_tried == 2 and "ambiguous" in feedback[-1].message)
    assert robot.frames() == []
    robot.send(DESK)
    assert robot.result_of(goal)[0] == GoalStatus.STATUS_SUCCEEDED

    goal, _ = robot.send_goal("the giraffe", fresh_scene=False, until_found=False)
    status, answer = robot.result_of(goal)
    assert (status, answer.status) == (GoalStatus.STATUS_SUCCEEDED, Reply.NOT_FOUND)


def test_a_goal_can_time_out_be_cancelled_or_be_malformed(robot):
    cancelled, _ = robot.send_goal("the mug")
    cancelled.cancel_goal_async()
    status, answer = robot.result_of(cancelled)
    assert (status, answer.status) == (GoalStatus.STATUS_CANCELED, Reply.NO_SCENE)
    for fields, cause in [
        ({"sentence": "the giraffe", "fresh_scene": False, "timeout_sec": 0.2}, "Gave up after 0.2 s. No such thing."),
        ({"sentence": " "}, "empty"),
        ({"sentence": "the mug", "timeout_sec": float("nan")}, "timeout_sec"),
        ({"sentence": "the mug", "fresh_scene": False, "viewpoint_frame": "nowhere"}, "nowhere"),
    ]:
        status, answer = robot.result_of(robot.send_goal(**fields)[0])
        assert (status, answer.target.id) == (GoalStatus.STATUS_ABORTED, -1)
        assert cause in answer.message
    robot.wait_until_withdrawn()


def test_an_older_goal_never_takes_the_frame_from_a_newer_command(robot):
    first, second = robot.send_goal("the mug")[0], robot.send_goal("the shelf")[0]
    robot.ask("the laptop")
    robot.see(DESK)
    for goal in (first, second):
        status, answer = robot.result_of(goal)
        assert status == GoalStatus.STATUS_ABORTED and "newer command" in answer.message
    assert robot.target_x() == pytest.approx(0.6)


def test_the_scene_is_listed_and_published(robot):
    names = robot.record(String, "grounding/object_names", LATCHED)
    detections = robot.record(Detection3DArray, "grounding/detections", LATCHED)
    listed = robot.list_objects()
    assert listed.success and listed.header == robot.reply.header
    assert robot.wait_for(lambda: names)[-1].data == "laptop, mug, shelf"
    assert robot.wait_for(lambda: detections)[-1].header == listed.header
    for obj, detection in zip(listed.objects, detections[-1].detections, strict=True):
        assert (detection.id, detection.bbox.center, detection.bbox.size) == (str(obj.id), obj.pose, obj.size)
        assert detection.results[0].hypothesis.class_id == obj.label
    assert listed.objects[0].pose == robot.reply.target.pose
    assert robot.frames_stamped_from_now()


def test_the_segmented_cloud_is_made_only_for_a_subscriber(robot, monkeypatch):
    made, make = [], scene_publisher._segmented_points
    monkeypatch.setattr(scene_publisher, "_segmented_points", lambda *given: made.append(make(*given)) or made[-1])
    robot.see(DESK)
    assert made == []
    clouds = robot.record(PointCloud2, "grounding/segmented_points", LATCHED)
    colors = np.frombuffer(robot.wait_for(lambda: clouds)[0].data, "<u4")[3::4]
    assert len(set(colors[:4])) == 4 and len(set(colors[3:])) == 1
    assert isinstance(made[0].data, array.array)


def test_clearing_drops_the_scene_a_cloud_in_progress_and_the_fused_map(robot):
    resets = []
    robot.node.create_service(Trigger, "fusion/reset", lambda _, response: resets.append(1) or response)
    detections = robot.record(Detection3DArray, "grounding/detections", LATCHED)
    robot.perception.gate.clear()
    robot.send(DESK)
    robot.wait_for(lambda: len(robot.perception.started) == 2)
    robot.settle()
    assert robot.call(Trigger, "clear_scene").success
    robot.perception.gate.set()
    robot.wait_until_withdrawn()
    listed = robot.list_objects()
    assert (listed.success, listed.objects, detections[-1].detections, resets) == (False, [], [], [1])
    assert "cleared" in listed.message
    robot.see(DESK)


@pytest.mark.parametrize(("which", "obstacles"), [("target", []), ("all", [0.6, 2.0])])
def test_moveit_holds_the_target_once_and_only_while_it_is_one(start, which, obstacles):
    robot = start(collision_objects=which)
    changes = robot.record(CollisionObject, "collision_object")

    def world():
        robot.settle()
        latest = {change.id: change for change in changes}
        return {name: change for name, change in latest.items() if change.operation == CollisionObject.ADD}

    robot.see(DESK)
    reply = robot.ask("the mug")
    others = world()
    target = others.pop("vg3d_target")
    assert (target.header.frame_id, target.pose) == ("map", reply.target.pose)
    assert list(target.primitives[0].dimensions) == values(reply.target.size)
    assert values(target.primitive_poses[0].orientation) == [0, 0, 0, 1]
    assert sorted(other.pose.position.x for other in others.values()) == pytest.approx(obstacles)
    robot.ask("the giraffe")
    assert "vg3d_target" not in world() and len(world()) == (3 if obstacles else 0)
    robot.call(Trigger, "clear_scene")
    assert world() == {}


def test_the_node_works_without_the_optional_packages(start, monkeypatch):
    monkeypatch.setattr("vg3d_ros.grounding.scene_publisher.vision", None)
    monkeypatch.setattr("vg3d_ros.grounding.planning_scene.moveit", None)
    robot = start()
    robot.see(DESK)
    assert robot.ask("the mug").status == Reply.FOUND


def test_the_lifecycle(start):
    robot = start(autostart=False)
    assert "not active" in robot.ask("the mug").message
    assert not robot.change_state(Transition.TRANSITION_ACTIVATE)
    for _ in range(2):
        assert robot.change_state(Transition.TRANSITION_CONFIGURE)
        assert robot.change_state(Transition.TRANSITION_ACTIVATE)
        assert robot.ask("the mug").status == Reply.NO_SCENE
        robot.see(DESK)
        assert robot.ask("the mug").status == Reply.FOUND
        assert robot.change_state(Transition.TRANSITION_DEACTIVATE)
        robot.wait_until_withdrawn()
        assert robot.change_state(Transition.TRANSITION_ACTIVATE)
        goal, _ = robot.send_goal("the mug", fresh_scene=False)
        assert robot.change_state(Transition.TRANSITION_DEACTIVATE)
        assert robot.result_of(goal)[0] == GoalStatus.STATUS_ABORTED
        assert robot.change_state(Transition.TRANSITION_CLEANUP)
    assert robot.change_state(Transition.TRANSITION_UNCONFIGURED_SHUTDOWN)


def test_simulated_time_stamps_the_frames_ages_the_scene_and_may_loop(start):
    robot = start(use_sim_time=True, max_scene_age_sec=10)
    assert robot.wait_for_diagnostic("/clock is silent").level == DiagnosticStatus.WARN
    clock = robot.node.create_publisher(Clock, "/clock", 10)
    robot.wait_for(clock.get_subscription_count)

    def play(second):
        clock.publish(Clock(clock=Time(sec=second)))
        robot.settle()
        robot.publish_transforms(transform_message("map", "camera", Time(sec=second), (0, 0, 1)))

    for loop in range(2):
        play(100)
        if loop:
            robot.wait_until_withdrawn()
            assert "jumped back" in robot.ask("the mug").message
        robot.see(DESK, frame_id="camera", stamp=Time(sec=100))
        robot.ask("the mug")
        play(105)
        assert [frame.header.stamp.sec for frame in robot.frames()[-2:]] == [100, 105]
        play(400)
        robot.wait_until_withdrawn()
        reply = robot.ask("the mug")
        assert reply.status == Reply.NO_SCENE and "max_scene_age_sec" in reply.message
        robot.see(DESK, frame_id="camera", stamp=Time(sec=400))
        assert robot.ask("the mug").status == Reply.FOUND


def test_a_scene_is_as_old_as_its_stamp_unless_that_is_by_another_clock(start):
    robot = start(max_scene_age_sec=10)
    now = robot.node.get_clock().now().to_msg()
    robot.send(DESK, stamp=Time(sec=now.sec - 15))
    robot.ask_until_no_scene("too old")
    for stamp in (Time(sec=now.sec - 3600), Time(sec=now.sec + 3600)):
        assert robot.ask_about(robot.send(DESK, stamp=stamp), "the mug").status == Reply.FOUND


@pytest.mark.parametrize("started_at_the_end", [False, True])
def test_a_long_bag_may_loop_without_simulated_time(start, started_at_the_end):
    robot = start(tf_timeout_sec=1.0)

    def play(second):
        robot.publish_transforms(transform_message("map", "camera", Time(sec=second), (0, 0, 1)))
        return robot.send(DESK, "camera", Time(sec=second))

    if started_at_the_end:
        robot.publish_transforms(transform_message("map", "camera", Time(sec=400), (0, 0, 1)))
        robot.settle()
    else:
        for second in (100, 400):
            robot.ask_about(play(second), "the mug")
    play(100)
    robot.ask_until_no_scene("Cannot transform")  # tf2 has refused the loop's first transform as too old
    assert robot.ask_about(play(101), "the mug").status == Reply.FOUND


def test_diagnostics_name_a_missing_frame_and_a_slow_stage(start):
    robot = start(tf_timeout_sec=0, slow_perception_sec=0.1, slow_grounding_sec=0)
    robot.send(DESK, "lost_camera", new_stamp())
    assert robot.wait_for_diagnostic("scene: .*no frame.*'lost_camera'").level == DiagnosticStatus.WARN
    robot.see(DESK)
    robot.ask("the mug")
    robot.perception.gate.clear()
    robot.send(DESK)
    assert robot.wait_for_diagnostic("perception: Perception is slow").level == DiagnosticStatus.WARN
    assert robot.wait_for_diagnostic("grounding: Grounding is slow").level == DiagnosticStatus.WARN
    assert robot.wait_for_diagnostic("scene: Ready").level == DiagnosticStatus.OK


def test_a_silent_topic_is_named_with_the_likely_cause(start):
    robot = start(camera=None, reliability="reliable")
    status = robot.wait_for_diagnostic(f"input: .*{robot.node.get_namespace()}/camera/points.*cloud_topic")
    assert status.level == DiagnosticStatus.WARN
    robot.open_camera(BEST_EFFORT)
    robot.ask_until_no_scene("best effort, but the parameter reliability")
