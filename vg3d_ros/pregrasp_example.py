"""Turn a sentence into a pose above its object, from which a gripper can descend. Copy it into your own package.

ros2 run vg3d_ros pregrasp_example "pick up the red mug"
"""

import sys

import numpy as np
import rclpy
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from rclpy.utilities import remove_ros_args
from scipy.spatial.transform import Rotation

from vg3d_msgs.msg import GroundedObject
from vg3d_msgs.srv import GroundObject

CLEARANCE_M = 0.10
TIMEOUT_SEC = 60


def pregrasp_pose(target: GroundedObject) -> Pose:
    """Above the box, with z pointing down at it and y across its shorter side, where the fingers close."""
    center, q = target.pose.position, target.pose.orientation
    box = Rotation.from_quat([q.x, q.y, q.z, q.w])
    x, y, z = np.add([center.x, center.y, center.z], box.apply([0, 0, target.size.z / 2 + CLEARANCE_M])).tolist()
    qx, qy, qz, qw = (box * Rotation.from_euler("x", 180, degrees=True)).as_quat().tolist()
    return Pose(position=Point(x=x, y=y, z=z), orientation=Quaternion(x=qx, y=qy, z=qz, w=qw))


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("pregrasp_example")
    client = node.create_client(GroundObject, "ground_object")
    if not client.wait_for_service(TIMEOUT_SEC):
        sys.exit("No node serves ground_object.")
    call = client.call_async(GroundObject.Request(sentence=" ".join(remove_ros_args()[1:])))
    rclpy.spin_until_future_complete(node, call, timeout_sec=TIMEOUT_SEC)
    reply = call.result()
    if reply is None or reply.status != reply.FOUND:  # never move on any other status
        sys.exit(reply.message if reply else "ground_object did not reply.")

    goal = PoseStamped(header=reply.header, pose=pregrasp_pose(reply.target))  # give this to your motion planner
    p, q = goal.pose.position, goal.pose.orientation
    print(f"{reply.message}\nframe: {goal.header.frame_id}")
    print(f"position: [{p.x:.4f}, {p.y:.4f}, {p.z:.4f}]\norientation: [{q.x:.4f}, {q.y:.4f}, {q.z:.4f}, {q.w:.4f}]")
