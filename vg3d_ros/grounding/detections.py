"""Make scenes of another detector's boxes, in place of perceiving clouds."""

from collections.abc import Sequence

from rclpy.serialization import deserialize_message

from vg3d_core import InputError, Scene
from vg3d_core.io.detections import decode_detections
from vg3d_core.placing import detections_in_frame
from vg3d_core.tracking import track_scene
from vg3d_ros.grounding.perception import Job


class DetectionReader:
    """Stands in for the PerceptionProcess. Boxes cost too little to need a process."""

    topic, setting = "detections", "the launch argument detections_topic, or the remapping of 'detections'"

    def __init__(self, class_names: Sequence[str]) -> None:
        try:
            from vision_msgs.msg import Detection3DArray
        except ImportError as error:
            raise InputError("The input 'detections' needs the ROS package vision_msgs. Install it.") from error
        self.message_type, self._class_names = Detection3DArray, class_names

    def wait_until_ready(self) -> None:
        pass

    def close(self) -> None:
        pass

    def perceive(self, job: Job) -> Scene:
        message = deserialize_message(job.message, self.message_type)
        objects, keys = decode_detections(message, self._class_names)
        scene = detections_in_frame(objects, message.header.frame_id.lstrip("/"), job.working_frame, job.transform)
        return track_scene(scene, job.previous, job.max_move_m, keys)
