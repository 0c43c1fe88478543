"""Between vg3d_core's types and ROS messages. Numbers pass through float(): a NumPy float32 aborts rclpy."""

import array
from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped, Vector3
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from vg3d_core import Answer, Box, SceneObject
from vg3d_core.io.pointcloud2 import pack_points
from vg3d_msgs.msg import Answer as AnswerMessage
from vg3d_msgs.msg import GroundedObject, Option, Reason

STATUSES = {"found": AnswerMessage.FOUND, "ambiguous": AnswerMessage.AMBIGUOUS, "not_found": AnswerMessage.NOT_FOUND}


def matrix_to_pose(matrix: np.ndarray) -> Pose:
    quaternion = Rotation.from_matrix(matrix[:3, :3]).as_quat()
    return Pose(position=Point(**components(matrix[:3, 3])), orientation=Quaternion(**components(quaternion)))


def points_to_message(xyz: np.ndarray, rgb: np.ndarray | None, header: Header) -> PointCloud2:
    """An unorganised cloud of finite `xyz` (N, 3) metres and `rgb` (N, 3) uint8."""
    names, points = pack_points(xyz, rgb)
    return PointCloud2(
        header=header,
        height=1,
        width=len(xyz),
        fields=[PointField(name=n, offset=4 * i, datatype=PointField.FLOAT32, count=1) for i, n in enumerate(names)],
        point_step=4 * len(names),
        row_step=points.nbytes,
        data=array.array("B", points.tobytes()),  # rclpy would check any other sequence byte by byte
        is_dense=True,
    )


def box_to_pose(box: Box) -> Pose:
    return Pose(position=Point(**components(box.center)), orientation=Quaternion(**components(box.orientation)))


def box_to_size(box: Box) -> Vector3:
    return Vector3(**components(box.size))


def box_to_transform(box: Box, header: Header, child_frame: str) -> TransformStamped:
    transform = Transform(translation=Vector3(**components(box.center)), rotation=box_to_pose(box).orientation)
    return TransformStamped(header=header, child_frame_id=child_frame, transform=transform)


def to_point(xyz: Iterable[float]) -> Point:
    return Point(**components(xyz))


def object_to_message(obj: SceneObject | None, probability: float = 0) -> GroundedObject:
    if obj is None:
        return GroundedObject(id=GroundedObject.NONE)
    pose, size = box_to_pose(obj.box), box_to_size(obj.box)
    return GroundedObject(id=int(obj.id), label=obj.label, probability=float(probability), pose=pose, size=size)


def answer_to_message(answer: Answer, sentence: str, header: Header) -> AnswerMessage:
    probabilities = {obj.id: probability for obj, probability in answer.candidates}

    def convert(obj: SceneObject | None) -> GroundedObject:
        return object_to_message(obj, probabilities.get(obj.id, 0) if obj else 0)

    return AnswerMessage(
        sentence=sentence,
        status=STATUSES[answer.status],
        message=answer.message,
        header=header,
        target=convert(answer.target),
        candidates=[convert(obj) for obj, _ in answer.candidates],
        anchors=[convert(obj) for obj in answer.anchors],
        destination=convert(answer.destination),
        targets=[convert(obj) for obj in answer.targets],
        question=answer.question or "",
        options=[Option(words=words, id=int(obj.id)) for words, obj in answer.options],
        failure=answer.failure or "",
        reasons=[Reason(words=words, role=role, id=int(obj.id)) for words, role, obj in answer.reasons],
    )


def components(vector: Iterable[float]) -> dict[str, float]:
    return {name: float(value) for name, value in zip("xyzw", vector, strict=False)}
