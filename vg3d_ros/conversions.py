"""Between vg3d_core's types and ROS messages. Numbers pass through float(): a NumPy float32 aborts rclpy."""

import array

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped, Vector3
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from vg3d_core import Answer, Box, InputError, SceneObject
from vg3d_msgs.msg import GroundedObject
from vg3d_msgs.srv import GroundObject

STATUSES = {
    "found": GroundObject.Response.FOUND,
    "ambiguous": GroundObject.Response.AMBIGUOUS,
    "not_found": GroundObject.Response.NOT_FOUND,
}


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
