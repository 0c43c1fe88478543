"""Draw an answer for RViz."""

from geometry_msgs.msg import Pose, Quaternion, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from vg3d_core import Answer
from vg3d_core.picture.markers import marker_fields
from vg3d_ros.conversions import components, to_point


def no_markers() -> MarkerArray:
    """An array that erases the previous one."""
    return MarkerArray(markers=[Marker(action=Marker.DELETEALL)])


def answer_to_markers(answer: Answer, frame_id: str) -> MarkerArray:
    # No stamp: RViz then uses the latest transform, and the cloud's stamp may have left its TF buffer.
    header = Header(frame_id=frame_id)
    array = no_markers()
    array.markers += [
        Marker(
            header=header,
            ns=fields["ns"],
            id=fields["id"],
            type=fields["type"],
            pose=Pose(
                position=to_point(fields["position"]), orientation=Quaternion(**components(fields["orientation"]))
            ),
            scale=Vector3(**components(fields["scale"])),
            color=ColorRGBA(**dict(zip("rgba", fields["color"], strict=True))),
            text=fields["text"],
            points=[to_point(point) for point in fields["points"]],
        )
        for fields in marker_fields(answer)
    ]
    return array
