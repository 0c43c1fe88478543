"""Between vg3d_core's types and ROS messages. Numbers pass through float(): a NumPy float32 aborts rclpy."""

import array

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped, Vector3
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from vg3d_core import Answer, Box, InputError, SceneObject
from vg3d_msgs.msg import Answer as AnswerMessage
from vg3d_msgs.msg import GroundedObject

STATUSES = {"found": AnswerMessage.FOUND, "ambiguous": AnswerMessage.AMBIGUOUS, "not_found": AnswerMessage.NOT_FOUND}


def to_matrix(position: Point | Vector3, orientation: Quaternion) -> np.ndarray:
    """The (4, 4) matrix of a Pose's or a Transform's two parts."""
    q, t = np.array([getattr(orientation, name) for name in "xyzw"]), [position.x, position.y, position.z]
    if not (np.isfinite([*q, *t]).all() and q.any()):
        raise InputError(f"The position {t} and the quaternion {q.tolist()} do not make a pose.")
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(q).as_matrix(), t
    return matrix


def matrix_to_pose(matrix: np.ndarray) -> Pose:
    quaternion = Rotation.from_matrix(matrix[:3, :3]).as_quat()
    return Pose(position=Point(**_components(matrix[:3, 3])), orientation=Quaternion(**_components(quaternion)))


def points_to_message(xyz: np.ndarray, rgb: np.ndarray | None, header: Header) -> PointCloud2:
    """An unorganised cloud of finite `xyz` (N, 3) metres and `rgb` (N, 3) uint8."""
    names = ["x", "y", "z"] if rgb is None else ["x", "y", "z", "rgb"]
    points = np.empty((len(xyz), len(names)), "<f4")
    points[:, :3] = xyz
    if rgb is not None:
        color_bytes = points.view(np.uint8)[:, 12:]
        color_bytes[:, :3], color_bytes[:, 3] = rgb[:, ::-1], 255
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
    return Pose(position=Point(**_components(box.center)), orientation=Quaternion(**_components(box.orientation)))


def box_to_size(box: Box) -> Vector3:
    return Vector3(**_components(box.size))


def box_to_transform(box: Box, header: Header, child_frame: str) -> TransformStamped:
    transform = Transform(translation=Vector3(**_components(box.center)), rotation=box_to_pose(box).orientation)
    return TransformStamped(header=header, child_frame_id=child_frame, transform=transform)


def to_point(xyz: np.ndarray) -> Point:
    return Point(**_components(xyz))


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
    )


def nanoseconds(stamp: Time) -> int:
    return stamp.sec * 10**9 + stamp.nanosec


def _components(vector: np.ndarray) -> dict[str, float]:
    return {name: float(value) for name, value in zip("xyzw", vector, strict=False)}
