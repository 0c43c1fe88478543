"""Place the sensors' readings in the map's frame with tf2."""

import time

import numpy as np
from builtin_interfaces.msg import Time as Stamp
from rclpy.node import Node

from vg3d_core import InputError
from vg3d_core.fusion.frame import Frame, is_sensor_frame
from vg3d_ros.fusion.inputs import Reading
from vg3d_ros.transforms import MissingTransform, Transforms

FIXED_FRAMES = ("earth", "world", "map", "odom")
MOVED_M_OR_RAD = 0.005
ODOM_RETRY_SEC = 2.0


class Placement:
    """Its methods wait for TF, so they must not run on the thread that spins the node.

    Attributes:
        frame_id: the map's frame. Without a working frame, that of the first sensor.
    """

    def __init__(self, node: Node, working_frame: str, timeout_sec: float) -> None:
        self.frame_id = self._working_frame = working_frame.lstrip("/")
        self._timeout_sec = timeout_sec
        self._transforms = Transforms(node)
        self._pose_in_odom: np.ndarray | None = None
        self._retry_odom_sec = 0.0

    def place(self, readings: list[Reading]) -> list[Frame]:
        """Decode each reading, and look up its pose at its own stamp."""
        self.frame_id = self._working_frame or readings[0].header.frame_id.lstrip("/")
        return [self._place(reading) for reading in readings]

    def may_have_moved(self) -> bool:
        """Whether the map's frame has moved since the last True, so that what the map remembers is misplaced.

        A sensor's own frame always may have. One on a mobile robot has if it moves relative to odom.
        """
        if not self._working_frame:
            return True
        prefix, slash, name = self._working_frame.rpartition("/")
        if name in FIXED_FRAMES or time.monotonic() < self._retry_odom_sec:
            return False
        try:
            pose = self._transforms.look_up(f"{prefix}{slash}odom", self._working_frame, Stamp(), 0)
        except MissingTransform:
            self._retry_odom_sec = time.monotonic() + ODOM_RETRY_SEC
            return False
        if self._pose_in_odom is not None and np.allclose(pose, self._pose_in_odom, 0, MOVED_M_OR_RAD):
            return False
        self._pose_in_odom = pose
        return True

    def _place(self, reading: Reading) -> Frame:
        source = reading.header.frame_id.lstrip("/")
        try:
            cloud = reading.decode()
            pose = self._transforms.look_up(self.frame_id, source, reading.header.stamp, self._timeout_sec)
        except InputError as error:
            raise InputError(f"A message on {reading.topic} was dropped. {error}") from error
        from_sensor = cloud.optical or (is_sensor_frame(source) and source != self._working_frame)
        return Frame(cloud, pose, reading.stamp_ns, frame_id=source, from_sensor=from_sensor)
