"""Run the nodes that colcon installed, and talk to them as any client would."""

import array
import contextlib
import itertools
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import rclpy
import yaml
from ament_index_python import get_package_prefix
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, Quaternion, Transform, TransformStamped, Vector3
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from vg3d_msgs.action import WaitForObject
from vg3d_msgs.msg import Answer
from vg3d_msgs.srv import GroundObject, ListObjects

PREFIX = Path(get_package_prefix("vg3d_ros"))
CONFIG = PREFIX / "share/vg3d_ros/config/vg3d.yaml"
GIVE_UP_SEC = float(os.environ.get("VG3D_TEST_PATIENCE_SEC", 240))

RELIABLE = QoSProfile(depth=1)
BEST_EFFORT = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

_seconds = itertools.count(1000, 10)


def new_stamp():
    """Later than every stamp before it, and far from the wall clock."""
    return Time(sec=next(_seconds))


def cloud_message(xyz, rgb, frame_id, stamp=None):
    """In PCL's padded layout, 32 bytes a point."""
    offsets = {"x": 0, "y": 4, "z": 8}
    points = np.zeros((len(xyz), 8), "<f4")
    points[:, :3] = xyz
    if rgb is not None:
        offsets["rgb"] = 16
        points.view("<u4")[:, 4] = rgb.astype("<u4") @ np.array([1 << 16, 1 << 8, 1], "<u4") | 0xFF000000
    return PointCloud2(
        header=Header(frame_id=frame_id, stamp=stamp or new_stamp()),
        height=1,
        width=len(xyz),
        fields=[PointField(name=name, offset=at, datatype=PointField.FLOAT32, count=1) for name, at in offsets.items()],
        point_step=32,
        row_step=32 * len(xyz),
        data=array.array("B", points.tobytes()),
    )


def transform_message(parent, child, stamp, origin, quaternion=(0, 0, 0, 1)):
    transform = Transform(
        translation=Vector3(**dict(zip("xyz", map(float, origin), strict=True))),
        rotation=Quaternion(**dict(zip("xyzw", map(float, quaternion), strict=True))),
    )
    return TransformStamped(header=Header(frame_id=parent, stamp=stamp), child_frame_id=child, transform=transform)


def values(message):
    """A Point's, Vector3's or Quaternion's numbers."""
    return [getattr(message, name) for name in "xyzw" if hasattr(message, name)]


class NodeProcess:
    """The grounding, fusion or speech node in a namespace, with the shipped configuration and some overrides."""

    def __init__(self, namespace, folder, node="grounding", remap=(), executable=None, **parameters):
        self._log_path = folder / f"{namespace}_{node}.log"
        overrides = folder / f"{namespace}_{node}.yaml"
        overrides.write_text(yaml.safe_dump({"/**": {"ros__parameters": {"device": "cpu", **parameters}}}))
        program = PREFIX / "lib/vg3d_ros" / (executable or f"{node}_node")
        command = [sys.executable, program, "--ros-args", "-r", f"__ns:=/{namespace}"]
        command += ["--params-file", CONFIG, "--params-file", overrides]
        for rule in remap:
            command += ["-r", rule]
        with self._log_path.open("w") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=subprocess.STDOUT, cwd=folder, preexec_fn=os.setpgrp
            )

    @property
    def log(self):
        return self._log_path.read_text()

    def interrupt(self):
        """Press Ctrl-C, which a terminal sends to the node's children too, and return the exit status."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(GIVE_UP_SEC)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


@contextlib.contextmanager
def best_effort_camera(cloud, topic, folder):
    """Repeats a cloud from a process of its own, because Fast DDS reads its profile once in each process."""
    (folder / "cloud").write_bytes(serialize_message(cloud))
    profile = {"FASTRTPS_DEFAULT_PROFILES_FILE": str(CONFIG.with_name("fastdds_large_clouds.xml"))}
    command = [sys.executable, Path(__file__).with_name("repeat_cloud.py"), folder / "cloud", topic]
    with subprocess.Popen(command, env={**os.environ, **profile}) as process:
        try:
            yield
        finally:
            process.terminate()


class Peer:
    """A node of the test's own, beside `servers`, the NodeProcesses that must stay alive while it waits."""

    def __init__(self, namespace, *servers):
        self.servers = servers
        self.node = rclpy.create_node("peer", namespace=namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self._tf = self.node.create_publisher(TFMessage, "/tf", 100)
        self._tf_static = self.node.create_publisher(TFMessage, "/tf_static", LATCHED)
        self._diagnostics = self.record(DiagnosticArray, "/diagnostics")
        self._clients = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.node.destroy_node()

    def wait_for(self, condition):
        deadline = time.monotonic() + GIVE_UP_SEC
        while not (result := condition()):
            for server in self.servers:
                assert server.process.poll() is None, f"A node has died:\n{server.log}"
            assert time.monotonic() < deadline, "Gave up waiting:\n" + "\n".join(s.log[-5000:] for s in self.servers)
            self.executor.spin_once(timeout_sec=0.05)
        return result

    def listen(self, seconds):
        end = time.monotonic() + seconds
        self.wait_for(lambda: time.monotonic() > end)

    def record(self, message_type, topic, qos=100):
        """A list that fills with the topic's messages whenever this peer waits."""
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def call(self, service_type, name, /, **request):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(service_type, name)
        self.wait_for(self._clients[name].service_is_ready)
        return self.wait_for(self._clients[name].call_async(service_type.Request(**request)).result)

    def wait_for_diagnostic(self, pattern):
        """The next DiagnosticStatus from this namespace whose "name: message" matches."""
        self._diagnostics.clear()
        wanted = re.compile(f"{self.node.get_namespace()}/.*?(?:{pattern})", re.DOTALL)

        def matches():
            statuses = (status for array in self._diagnostics for status in array.status)
            return [status for status in statuses if wanted.match(f"{status.name}: {status.message}")]

        return self.wait_for(matches)[0]

    def publish_transforms(self, *transforms, static=False):
        (self._tf_static if static else self._tf).publish(TFMessage(transforms=transforms))


class Client(Peer):
    """A camera and a caller of the grounding node. It records what the node hands over."""

    def __init__(self, namespace, *servers):
        super().__init__(namespace, *servers)
        self.markers = self.record(MarkerArray, "grounding/markers", LATCHED)
        self.points = self.record(PointCloud2, "grounding/target_points", LATCHED)
        self.poses = self.record(PoseStamped, "grounding/target_pose")
        self.answers = self.record(Answer, "grounding/answer")
        self._transforms = self.record(TFMessage, "/tf")
        self._commands = self.node.create_publisher(String, "command", 10)
        self._action = ActionClient(self.node, WaitForObject, "wait_for_object")
        self._camera = None

    def __exit__(self, *_):
        self._action.destroy()
        super().__exit__()

    def command(self, sentence):
        """Publish a sentence, and return the answer that the node publishes."""
        self.wait_for(self._commands.get_subscription_count)
        self.answers.clear()
        self._commands.publish(String(data=sentence))
        return self.wait_for(lambda: [answer for answer in self.answers if answer.sentence == sentence])[0]

    def send_goal(self, sentence, **fields):
        """The goal's handle, and a list that fills with its feedback."""
        self.wait_for(self._action.server_is_ready)
        feedback, goal = [], WaitForObject.Goal(sentence=sentence, **{"timeout_sec": 0.0, **fields})
        sent = self._action.send_goal_async(goal, lambda message: feedback.append(message.feedback))
        return self.wait_for(sent.result), feedback

    def result_of(self, goal):
        """Its GoalStatus and its answer."""
        ended = self.wait_for(goal.get_result_async().result)
        return ended.status, ended.result.answer

    def change_state(self, transition):
        return self.call(ChangeState, "grounding/change_state", transition=Transition(id=transition)).success

    def ask(self, sentence, **request):
        return self.call(GroundObject, "ground_object", sentence=sentence, **request)

    def ask_until(self, sentence, accept, between=lambda: None):
        def attempt():
            between()
            self.listen(0.1)
            reply = self.ask(sentence)
            return accept(reply) and reply

        return self.wait_for(attempt)

    def ask_about(self, cloud, sentence):
        """The first reply that rests on this cloud."""
        self.wait_for_scene(cloud)
        return self.ask(sentence)

    def list_objects(self):
        return self.call(ListObjects, "list_objects")

    def settle(self):
        """Let the node take in what was sent, refresh and publish. Round trips keep pace with a busy machine."""
        for _ in range(4):
            self.listen(0.06)
            self.list_objects()

    def wait_for_scene(self, cloud):
        """Without a request that would replace the answer."""
        self.wait_for(lambda: self.listen(0.1) or self.list_objects().header.stamp == cloud.header.stamp)

    def ask_until_no_scene(self, pattern):
        return self.ask_until(
            "a chair", lambda reply: reply.status == reply.NO_SCENE and re.search(pattern, reply.message)
        )

    def open_camera(self, qos):
        """Replace the cloud publisher."""
        if self._camera is not None:
            self.node.destroy_publisher(self._camera)
        self._camera = self.node.create_publisher(PointCloud2, "camera/points", qos)

    def wait_for_subscription(self, qos):
        def matches():
            wanted = [info.qos_profile for info in self.node.get_subscriptions_info_by_topic("camera/points")]
            policies = [(profile.reliability, profile.durability) for profile in wanted]
            return policies == [(qos.reliability, qos.durability)] and self._camera.get_subscription_count()

        self.wait_for(matches)
        self.listen(0.5)  # the other side learns of the match a little later

    def publish(self, cloud):
        self._camera.publish(cloud)
        return cloud

    def frames(self, name="vg3d_target"):
        return [frame for message in self._transforms for frame in message.transforms if frame.child_frame_id == name]

    def frames_stamped_from_now(self, name="vg3d_target"):
        """The frames that the node sends from now on, over several broadcast periods."""
        now = self.node.get_clock().now().seconds_nanoseconds()
        self.settle()
        return [frame for frame in self.frames(name) if (frame.header.stamp.sec, frame.header.stamp.nanosec) > now]

    def wait_until_withdrawn(self):
        self.wait_for(lambda: [marker.action for marker in self.markers[-1].markers] == [Marker.DELETEALL])
        self.wait_for(lambda: self.points[-1].width == 0)
        assert self.frames_stamped_from_now() == self.frames_stamped_from_now("vg3d_destination") == []
