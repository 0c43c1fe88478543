"""Move clouds into the working frame with tf2."""

from dataclasses import dataclass

import numpy as np
import yaml
from geometry_msgs.msg import Transform
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from tf2_ros import Buffer, TransformException, TransformListener

from vg3d_core import Cloud, InputError
from vg3d_core.io.pointcloud2 import decode_pointcloud2, is_optical
from vg3d_ros.conversions import to_matrix

# A cloud may wait for the whole perception of the one before it, which can outlast tf2's usual 10 s.
TF_HISTORY_SEC = 60

# The origins of these frames say nothing about where a sensor stood.
NON_SENSOR_FRAMES = {"earth", "world", "map", "odom", "base_link", "base_footprint"}


@dataclass(frozen=True, eq=False)
class PlacedCloud:
    """A cloud in the frame that the answers use.

    Attributes:
        header: that frame, and the cloud's stamp.
        up: the direction against gravity, or None if it must be estimated.
        viewpoint: (3,) the sensor's origin in metres, if known.
    """

    cloud: Cloud
    header: Header
    up: tuple[float, float, float] | None
    viewpoint: np.ndarray | None


class WorkingFrame:
    """The frame of the answers. An empty name stands for each cloud's own frame."""

    def __init__(self, node: Node, name: str, timeout_sec: float) -> None:
        self._name = name.lstrip("/")
        self._timeout_sec = timeout_sec
        self._buffer = Buffer(cache_time=Duration(seconds=TF_HISTORY_SEC))
        self._listener = TransformListener(self._buffer, node)

    def place(self, message: PointCloud2) -> PlacedCloud:
        """Decode and move a cloud. This waits for TF, so it must not run on the thread that spins the node."""
        cloud = decode_pointcloud2(message)
        source = message.header.frame_id.lstrip("/")
        if not source:
            raise InputError("The cloud's header has no frame_id.")
        header = Header(frame_id=self._name or source, stamp=message.header.stamp)
        up = (0.0, 0.0, 1.0) if self._name and not is_optical(self._name) else None
        if header.frame_id == source:
            return PlacedCloud(cloud, header, up, None)

        transform = self._look_up(source, Time.from_msg(header.stamp))
        matrix = to_matrix(transform.translation, transform.rotation)
        rotation, origin = matrix[:3, :3], matrix[:3, 3]
        with np.errstate(invalid="ignore"):  # infinite points become NaN
            xyz = cloud.xyz @ rotation.T + origin
        from_sensor = source.rpartition("/")[2] not in NON_SENSOR_FRAMES
        moved = Cloud(xyz, cloud.rgb, optical=is_optical(self._name))
        return PlacedCloud(moved, header, up, origin if from_sensor else None)

    def _look_up(self, source: str, stamp: Time) -> Transform:
        try:
            timeout = Duration(seconds=self._timeout_sec)
            return self._buffer.lookup_transform(self._name, source, stamp, timeout).transform
        except TransformException as error:
            raise InputError(self._explain(source, error)) from error

    def _explain(self, source: str, error: TransformException) -> str:
        tree = yaml.load(self._buffer.all_frames_as_yaml(), yaml.BaseLoader) or {}
        known = {*tree, *(frame["parent"] for frame in tree.values())}
        missing = [f"'{frame}'" for frame in (self._name, source) if frame not in known]
        if missing:
            cause, advice = f"TF has no frame {' or '.join(missing)}", "Publish the transform"
        else:
            cause = str(error).strip().rstrip(".")
            advice = "Check the publishers' clocks and use_sim_time, raise the parameter tf_timeout_sec"
        return (
            f"Cannot move the cloud from '{source}' into the working frame '{self._name}' at its stamp: {cause}. "
            f"Known frames: {', '.join(sorted(known)) or 'none'}. {advice}, or change the parameter working_frame "
            "(empty, or working_frame:=none at launch, means the cloud's own frame)."
        )
