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
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from vg3d_msgs.srv import GroundObject

PREFIX = Path(get_package_prefix("vg3d_ros"))
CONFIG = PREFIX / "share/vg3d_ros/config/vg3d.yaml"
GIVE_UP_SEC = 240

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

    def __init__(self, namespace, folder, node="grounding", remap=(), **parameters):
        self._log_path = folder / f"{namespace}_{node}.log"
        overrides = folder / f"{namespace}_{node}.yaml"
        overrides.write_text(yaml.safe_dump({"/**": {"ros__parameters": {"device": "cpu", **parameters}}}))
        command = [sys.executable, PREFIX / f"lib/vg3d_ros/{node}_node", "--ros-args", "-r", f"__ns:=/{namespace}"]
        command += ["--params-file", CONFIG, "--params-file", overrides]
        for rule in remap:
            command += ["-r", rule]
        with self._log_path.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT, cwd=folder)

    @property
    def log(self):
        return self._log_path.read_text()

    def interrupt(self):
        """Press Ctrl-C and return the exit status."""
        self.process.send_signal(signal.SIGINT)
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
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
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
            self._executor.spin_once(timeout_sec=0.05)
        return result

    def listen(self, seconds):
        end = time.monotonic() + seconds
        self.wait_for(lambda: time.monotonic() > end)

    def record(self, message_type, topic, qos=100):
        """A list that fills with the topic's messages whenever this peer waits."""
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def call(self, service_type, name, **request):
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
    """A camera and a caller of the grounding node. It records the markers and the target frames that it hears."""

    def __init__(self, namespace, server, target_frame):
        super().__init__(namespace, server)
        self.server = server
        self.markers, self.frames = self.record(MarkerArray, "grounding/markers", LATCHED), []
        self._camera = None
        self.node.create_subscription(
            TFMessage,
            "/tf",
            lambda message: self.frames.extend(t for t in message.transforms if t.child_frame_id == target_frame),
            100,
        )

    def ask(self, sentence, **request):
        return self.call(GroundObject, "ground_object", sentence=sentence, **request)

    def ask_until(self, sentence, accept, between=lambda: None):
        def attempt():
            between()
            self.listen(0.2)
            reply = self.ask(sentence)
            return accept(reply) and reply

        return self.wait_for(attempt)

    def ask_about(self, cloud, sentence):
        """The first reply that rests on this cloud."""
        return self.ask_until(sentence, lambda reply: reply.header.stamp == cloud.header.stamp)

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

    def frames_stamped_from_now(self):
        """The target frames that the node sends from now on, over the next ten broadcast periods."""
        now = self.node.get_clock().now().seconds_nanoseconds()
        self.listen(0.5)
        return [frame for frame in self.frames if (frame.header.stamp.sec, frame.header.stamp.nanosec) > now]
