"""Between vg3d_core's types and ROS messages. Numbers pass through float(): a NumPy float32 aborts rclpy."""

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped, Vector3
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header

from vg3d_core import Answer, Box, SceneObject
from vg3d_msgs.msg import GroundedObject
from vg3d_msgs.srv import GroundObject

STATUSES = {
    "found": GroundObject.Response.FOUND,
    "ambiguous": GroundObject.Response.AMBIGUOUS,
    "not_found": GroundObject.Response.NOT_FOUND,
}


def rotation_and_translation(transform: Transform) -> tuple[np.ndarray, np.ndarray]:
    """The (3, 3) matrix and the (3,) offset in metres."""
    q, t = transform.rotation, transform.translation
    return Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix(), np.array([t.x, t.y, t.z])


def box_to_pose(box: Box) -> Pose:
    return Pose(position=Point(**_components(box.center)), orientation=Quaternion(**_components(box.orientation)))


def box_to_transform(box: Box, header: Header, child_frame: str) -> TransformStamped:
    transform = Transform(translation=Vector3(**_components(box.center)), rotation=box_to_pose(box).orientation)
    return TransformStamped(header=header, child_frame_id=child_frame, transform=transform)


def answer_to_response(answer: Answer, header: Header) -> GroundObject.Response:
    probabilities = {obj.id: probability for obj, probability in answer.candidates}

    def to_message(obj: SceneObject | None) -> GroundedObject:
        if obj is None:
            return GroundedObject(id=GroundedObject.NONE)
        return GroundedObject(
            id=int(obj.id),
            label=obj.label,
            probability=float(probabilities.get(obj.id, 0)),
            pose=box_to_pose(obj.box),
            size=Vector3(**_components(obj.box.size)),
        )

    return GroundObject.Response(
        status=STATUSES[answer.status],
        message=answer.message,
        header=header,
        target=to_message(answer.target),
        candidates=[to_message(obj) for obj, _ in answer.candidates],
        anchors=[to_message(obj) for obj in answer.anchors],
        destination=to_message(answer.destination),
    )


def _components(vector: np.ndarray) -> dict[str, float]:
    return {name: float(value) for name, value in zip("xyzw", vector, strict=False)}
