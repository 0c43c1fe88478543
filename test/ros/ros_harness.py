"""Run the node that colcon installed, and talk to it as any client would."""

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
from ament_index_python import get_package_prefix
from builtin_interfaces.msg import Time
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
CONFIG = PREFIX / "share/vg3d_ros/config/grounding.yaml"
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
    """The grounding node in a namespace of its own, with the shipped configuration and some overrides."""

    def __init__(self, namespace, folder, **parameters):
        self._log_path = folder / f"{namespace}.log"
        overrides = folder / f"{namespace}.yaml"
        overrides.write_text(repr({"/**": {"ros__parameters": {"device": "cpu", **parameters}}}))
        command = [sys.executable, PREFIX / "lib/vg3d_ros/grounding_node", "--ros-args", "-r", f"__ns:=/{namespace}"]
        command += ["-r", "points:=camera/points", "--params-file", CONFIG, "--params-file", overrides]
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


class Client:
    """A camera, a TF source and a caller in one. It records the markers and the target frames that it hears."""

    def __init__(self, namespace, server, target_frame):
        self.server = server
        self.node = rclpy.create_node("client", namespace=namespace)
        self.markers, self.frames = [], []
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._service = self.node.create_client(GroundObject, "ground_object")
        self._tf = self.node.create_publisher(TFMessage, "/tf", 100)
        self._tf_static = self.node.create_publisher(TFMessage, "/tf_static", LATCHED)
        self._camera = None
        self.node.create_subscription(MarkerArray, "grounding/markers", self.markers.append, LATCHED)
        self.node.create_subscription(
            TFMessage,
            "/tf",
            lambda message: self.frames.extend(t for t in message.transforms if t.child_frame_id == target_frame),
            100,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.node.destroy_node()

    def wait_for(self, condition):
        deadline = time.monotonic() + GIVE_UP_SEC
        while not (result := condition()):
            assert self.server.process.poll() is None, f"The node has died:\n{self.server.log}"
            assert time.monotonic() < deadline, f"Gave up waiting. The node's log:\n{self.server.log[-5000:]}"
            self._executor.spin_once(timeout_sec=0.05)
        return result

    def listen(self, seconds):
        end = time.monotonic() + seconds
        self.wait_for(lambda: time.monotonic() > end)

    def ask(self, sentence):
        self.wait_for(self._service.service_is_ready)
        return self.wait_for(self._service.call_async(GroundObject.Request(sentence=sentence)).result)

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

    def publish_transforms(self, *transforms, static=False):
        (self._tf_static if static else self._tf).publish(TFMessage(transforms=transforms))

    def frames_stamped_from_now(self):
        """The target frames that the node sends from now on, over the next ten broadcast periods."""
        now = self.node.get_clock().now().seconds_nanoseconds()
        self.listen(0.5)
        return [frame for frame in self.frames if (frame.header.stamp.sec, frame.header.stamp.nanosec) > now]
