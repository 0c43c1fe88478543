"""The part of tf2_ros that the nodes use, for machines that have only the ROS wheels."""

import threading
from collections import defaultdict

import numpy as np
import yaml
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from scipy.spatial.transform import Rotation, Slerp
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

DYNAMIC_QOS = QoSProfile(depth=100)
STATIC_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class TransformException(Exception):
    pass


class Buffer:
    def __init__(self, cache_time=None):
        self._cache_ns = cache_time.nanoseconds if cache_time else 10**10
        self._parents = {}
        self._static = {}
        self._history = defaultdict(dict)
        self._changed = threading.Condition()

    def add(self, message, static):
        with self._changed:
            for stamped in message.transforms:
                child, t, q = stamped.child_frame_id, stamped.transform.translation, stamped.transform.rotation
                pose = np.array([t.x, t.y, t.z, q.x, q.y, q.z, q.w])
                self._parents[child] = stamped.header.frame_id
                if static:
                    self._static[child] = pose
                else:
                    history = {**self._history[child], Time.from_msg(stamped.header.stamp).nanoseconds: pose}
                    oldest = max(history) - self._cache_ns
                    self._history[child] = {time_ns: kept for time_ns, kept in history.items() if time_ns >= oldest}
            self._changed.notify_all()

    def clear(self):
        with self._changed:
            self._history.clear()

    def all_frames_as_yaml(self):
        with self._changed:
            return yaml.safe_dump({child: {"parent": parent} for child, parent in self._parents.items()} or [])

    def lookup_transform(self, target_frame, source_frame, time, timeout):
        def is_possible():
            try:
                return self._look_up(target_frame, source_frame, time)
            except TransformException:
                return None

        with self._changed:
            self._changed.wait_for(is_possible, timeout.nanoseconds / 1e9)
            return self._look_up(target_frame, source_frame, time)

    def _look_up(self, target_frame, source_frame, time):
        target_root, target_rotation, target_origin = self._in_root(target_frame, time.nanoseconds)
        source_root, source_rotation, source_origin = self._in_root(source_frame, time.nanoseconds)
        if target_root != source_root:
            raise TransformException(f"'{target_frame}' and '{source_frame}' are not connected")
        x, y, z = target_rotation.inv().apply(source_origin - target_origin).tolist()
        qx, qy, qz, qw = (target_rotation.inv() * source_rotation).as_quat().tolist()
        transform = Transform(translation=Vector3(x=x, y=y, z=z), rotation=Quaternion(x=qx, y=qy, z=qz, w=qw))
        newest_ns = max(self._history.get(source_frame) or [0])
        header = Header(frame_id=target_frame, stamp=Time(nanoseconds=time.nanoseconds or newest_ns).to_msg())
        return TransformStamped(header=header, child_frame_id=source_frame, transform=transform)

    def _in_root(self, frame, time_ns):
        rotation, origin = Rotation.identity(), np.zeros(3)
        while frame in self._parents:
            pose = self._in_parent(frame, time_ns)
            step = Rotation.from_quat(pose[3:])
            frame, rotation, origin = self._parents[frame], step * rotation, step.apply(origin) + pose[:3]
        return frame, rotation, origin

    def _in_parent(self, frame, time_ns):
        if frame in self._static:
            return self._static[frame]
        history = self._history[frame]
        if not history:
            raise TransformException(f"'{frame}' has no transforms")
        time_ns = time_ns or max(history)
        if time_ns in history:
            return history[time_ns]
        if not min(history) < time_ns < max(history):
            raise TransformException(f"Lookup would require extrapolation for '{frame}'")
        before, after = max(t for t in history if t < time_ns), min(t for t in history if t > time_ns)
        share, first, last = (time_ns - before) / (after - before), history[before], history[after]
        rotation = Slerp([0, 1], Rotation.from_quat([first[3:], last[3:]]))(share)
        return np.r_[first[:3] + share * (last[:3] - first[:3]), rotation.as_quat()]


class TransformListener:
    def __init__(self, buffer, node):
        node.create_subscription(TFMessage, "/tf", lambda message: buffer.add(message, False), DYNAMIC_QOS)
        node.create_subscription(TFMessage, "/tf_static", lambda message: buffer.add(message, True), STATIC_QOS)


class TransformBroadcaster:
    def __init__(self, node):
        self._publisher = node.create_publisher(TFMessage, "/tf", DYNAMIC_QOS)

    def sendTransform(self, transform):
        self._publisher.publish(TFMessage(transforms=transform if isinstance(transform, list) else [transform]))


class StaticTransformBroadcaster(TransformBroadcaster):
    def __init__(self, node):
        self._publisher = node.create_publisher(TFMessage, "/tf_static", STATIC_QOS)
