"""Place the sensors' readings in the map's frame."""

from collections.abc import Callable

import numpy as np

from vg3d_core.errors import InputError
from vg3d_core.fusion.frame import Frame, is_sensor_frame
from vg3d_core.fusion.grouping import Reading
from vg3d_core.parameters.fusion import FusionParameters
from vg3d_core.transforms import LATEST, LookUp, MissingTransform

FIXED_FRAMES = ("earth", "world", "map", "odom")
MOVED_M_OR_RAD = 0.005
ODOM_RETRY_SEC = 2.0


class Placement:
    """In a node its methods wait for TF, so they must not run on the thread that spins it.

    Attributes:
        frame_id: the map's frame. Without a working frame, that of the first sensor.
    """

    def __init__(self, look_up: LookUp, settings: FusionParameters, clock_sec: Callable[[], float]) -> None:
        self.frame_id = self._working_frame = settings.working_frame.lstrip("/")
        self._look_up, self._timeout_sec, self._clock_sec = look_up, settings.tf_timeout_sec, clock_sec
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
        if name in FIXED_FRAMES or self._clock_sec() < self._retry_odom_sec:
            return False
        try:
            pose = self._look_up(f"{prefix}{slash}odom", self._working_frame, LATEST, 0)
        except MissingTransform:
            self._retry_odom_sec = self._clock_sec() + ODOM_RETRY_SEC
            return False
        if self._pose_in_odom is not None and np.allclose(pose, self._pose_in_odom, 0, MOVED_M_OR_RAD):
            return False
        self._pose_in_odom = pose
        return True

    def _place(self, reading: Reading) -> Frame:
        source = reading.header.frame_id.lstrip("/")
        try:
            pose = self._look_up(self.frame_id, source, reading.header.stamp, self._timeout_sec)
            cloud = reading.decode()
        except InputError as error:
            raise type(error)(f"A message on {reading.topic} was dropped. {error}") from error
        from_sensor = cloud.optical or (is_sensor_frame(source) and source != self._working_frame)
        return Frame(cloud, pose, reading.stamp_ns, frame_id=source, from_sensor=from_sensor)
