"""Draw a reply for RViz: a translucent box and a label for each object, in one namespace for each role."""

from geometry_msgs.msg import Point, Pose, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from vg3d_msgs.msg import GroundedObject
from vg3d_msgs.srv import GroundObject

COLORS = {
    "target": ColorRGBA(r=0.0, g=0.8, b=0.3, a=0.6),
    "destination": ColorRGBA(r=0.8, g=0.3, b=0.9, a=0.35),
    "anchors": ColorRGBA(r=0.2, g=0.5, b=1.0, a=0.35),
    "candidates": ColorRGBA(r=1.0, g=0.65, b=0.0, a=0.25),
}
LABEL_COLOR = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
LABEL_HEIGHT_RANGE_M = (0.03, 0.12)
MIN_SIDE_M = 0.001  # RViz refuses a scale of zero


def no_markers() -> MarkerArray:
    """An array that erases the previous one."""
    return MarkerArray(markers=[Marker(action=Marker.DELETEALL)])


def response_to_markers(response: GroundObject.Response) -> MarkerArray:
    """Each object is drawn once, in its first role. The best guess of an ambiguous reply is only a candidate."""
    roles = {
        "target": [response.target] if response.status == response.FOUND else [],
        "destination": [response.destination],
        "anchors": response.anchors,
        "candidates": response.candidates,
    }
    # No stamp: RViz then uses the latest transform, and the cloud's stamp may have left its TF buffer.
    header = Header(frame_id=response.header.frame_id)
    array, drawn = no_markers(), {GroundedObject.NONE}
    for role, objects in roles.items():
        for obj in objects:
            if obj.id not in drawn:
                drawn.add(obj.id)
                array.markers += [_box(obj, role, header), _label(obj, role, header)]
    return array


def _box(obj: GroundedObject, role: str, header: Header) -> Marker:
    scale = Vector3(**{axis: max(getattr(obj.size, axis), MIN_SIDE_M) for axis in "xyz"})
    return Marker(header=header, ns=role, id=obj.id, type=Marker.CUBE, pose=obj.pose, scale=scale, color=COLORS[role])


def _label(obj: GroundedObject, role: str, header: Header) -> Marker:
    smallest, largest = LABEL_HEIGHT_RANGE_M
    height = min(max(0.2 * max(obj.size.x, obj.size.y, obj.size.z), smallest), largest)
    # Above the box along its own z, which is up even in a camera's frame.
    center, q, lift = obj.pose.position, obj.pose.orientation, obj.size.z / 2 + height
    position = Point(
        x=center.x + lift * 2 * (q.x * q.z + q.w * q.y),
        y=center.y + lift * 2 * (q.y * q.z - q.w * q.x),
        z=center.z + lift * (1 - 2 * (q.x**2 + q.y**2)),
    )
    return Marker(
        header=header,
        ns="labels",
        id=obj.id,
        type=Marker.TEXT_VIEW_FACING,
        pose=Pose(position=position),
        scale=Vector3(z=height),
        color=LABEL_COLOR,
        text=f"{obj.label} {obj.probability:.0%}" if role in ("target", "candidates") else obj.label,
    )
