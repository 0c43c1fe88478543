"""Look up transforms with tf2, and explain a failure."""

import numpy as np
import yaml
from builtin_interfaces.msg import Time as Stamp
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.time import Time
from tf2_ros import Buffer, TransformException, TransformListener

from vg3d_core.io.messages import nanoseconds, to_matrix
from vg3d_core.transforms import HISTORY_SEC, MissingTransform, explain_missing


class Transforms:
    """The node's executor receives TF, so a look-up on the executor's own thread must have a timeout of 0."""

    def __init__(self, node: Node) -> None:
        self._buffer = Buffer(cache_time=Duration(seconds=HISTORY_SEC))
        self._listener = TransformListener(self._buffer, node)
        self._last_known_ns: dict[str, int] = {}

    def look_up(
        self, target: str, source: str, stamp: Stamp, timeout_sec: float, setting: str = "the parameter working_frame"
    ) -> np.ndarray:
        """The (4, 4) matrix that takes points from `source` into `target`. A stamp of zero means the latest.

        A failure's message advises the user to change `setting`.
        """
        target, source = target.lstrip("/"), source.lstrip("/")
        if not source:
            raise MissingTransform("The message's header has no frame_id.")
        if source == target:
            return np.eye(4)
        time = Time(nanoseconds=max(nanoseconds(stamp), 0))
        try:
            found = self._buffer.lookup_transform(target, source, time, Duration(seconds=timeout_sec)).transform
        except TransformException as error:
            explanation = f"{self._explain(target, source, error)}, or change {setting}."
            too_old_ns = self._latest_ns(target, source) - HISTORY_SEC * 10**9
            if 0 < time.nanoseconds < max(self._last_known_ns.get(source, 0), too_old_ns):
                # A bag has looped or a simulation was reset, and tf2 would refuse its transforms as too old.
                self.forget()
            raise MissingTransform(explanation) from error
        if time.nanoseconds:
            self._last_known_ns[source] = time.nanoseconds
        return to_matrix(found.translation, found.rotation)

    def forget(self) -> None:
        """Drop all but the static transforms."""
        self._last_known_ns.clear()
        self._buffer.clear()

    def _latest_ns(self, target: str, source: str) -> int:
        try:
            return nanoseconds(self._buffer.lookup_transform(target, source, Time(), Duration()).header.stamp)
        except TransformException:
            return 0

    def _explain(self, target: str, source: str, error: TransformException) -> str:
        tree = yaml.load(self._buffer.all_frames_as_yaml(), yaml.BaseLoader) or {}
        known = {*tree, *(frame["parent"] for frame in tree.values())}
        return explain_missing(target, source, known, str(error))
