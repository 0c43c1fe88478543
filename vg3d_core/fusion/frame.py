"""One reading of one sensor, placed in the map."""

import numpy as np
from numpy.typing import ArrayLike

from vg3d_core.errors import InputError
from vg3d_core.scene import CameraView, Cloud

_NON_SENSOR_FRAMES = {"earth", "world", "map", "odom", "base_link", "base_footprint"}


def is_sensor_frame(frame_id: str) -> bool:
    """False for the frames of REP 105 and their like, whose origins say nothing about where a sensor stood."""
    return frame_id.rpartition("/")[2] not in _NON_SENSOR_FRAMES


class Frame:
    """A cloud with its pose and time.

    Args:
        cloud: points in the sensor's own frame. The image of its first view, if any, stays with the map.
        pose: (4, 4) rigid transform from the cloud's frame into the map's.
        stamp_ns: when the cloud was taken.
        frame_id: the name of the cloud's frame, for its view.
        from_sensor: False if the origin of the cloud's frame is not where the sensor stood. Nobody can then tell
            which space it saw empty, so its points stay only until the map's next update.
    """

    def __init__(
        self, cloud: Cloud, pose: ArrayLike, stamp_ns: int = 0, *, frame_id: str = "", from_sensor: bool = True
    ) -> None:
        if not isinstance(cloud, Cloud):
            raise InputError(f"Expected a Cloud, not {type(cloud).__name__}. Use Cloud(xyz, rgb) or Cloud.from_rgbd.")
        # One memory layout, so that the kernels are compiled once.
        with np.errstate(over="ignore", invalid="ignore"):
            self.xyz = np.require(cloud.xyz, np.float32, ["C", "W"])
        self.rgb = np.empty((0, 3), np.uint8) if cloud.rgb is None else np.require(cloud.rgb, np.uint8, ["C", "W"])
        self.pose = np.ascontiguousarray(CameraView(pose).pose)
        self.stamp_ns = int(stamp_ns)
        self.from_sensor = from_sensor
        own = cloud.views[0] if cloud.views else CameraView(np.eye(4))
        self.view = CameraView(self.pose @ own.pose, own.K, own.image, self.stamp_ns, frame_id)
