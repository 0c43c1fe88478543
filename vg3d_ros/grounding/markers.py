"""Draw an answer for RViz, with one namespace for each role, and the colours of the library's pictures."""

import numpy as np
from geometry_msgs.msg import Pose, Vector3
from scipy.spatial.transform import Rotation
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from vg3d_core import Answer, Box
from vg3d_core.picture.marks import ROLE_COLORS, TEXT, Color, Mark, marks_of
from vg3d_ros.conversions import box_to_pose, box_to_size, to_point

# The library's role -> namespace, opacity of the box
STYLES = {
    "target": ("target", 0.45),
    "destination": ("destination", 0.3),
    "anchor": ("anchors", 0.3),
    "unsure guess": ("candidates", 0.3),
    "other candidate": ("candidates", 0.3),
}
LABEL_HEIGHT_RANGE_M = (0.025, 0.16)
LINE_WIDTH_IN_LABELS = 0.15


def no_markers() -> MarkerArray:
    """An array that erases the previous one."""
    return MarkerArray(markers=[Marker(action=Marker.DELETEALL)])


def answer_to_markers(answer: Answer, frame_id: str) -> MarkerArray:
    """Each object is drawn once, in its first role. The best guess of an ambiguous answer is only a candidate."""
    marks = marks_of(answer)
    if not marks:
        return no_markers()
    # No stamp: RViz then uses the latest transform, and the cloud's stamp may have left its TF buffer.
    header = Header(frame_id=frame_id)
    height = float(np.clip(0.18 * marks[0].obj.box.size.max(), *LABEL_HEIGHT_RANGE_M))
    array = no_markers()
    for mark in marks:
        array.markers += [_box(mark, header), _label(mark, header, height)]
        if marks[0].role == "target" and mark.role in ("anchor", "destination"):
            array.markers.append(_relation(marks[0].obj.box, mark, header, LINE_WIDTH_IN_LABELS * height))
    return array


def _box(mark: Mark, header: Header) -> Marker:
    namespace, opacity = STYLES[mark.role]
    return Marker(
        header=header,
        ns=namespace,
        id=int(mark.obj.id),
        type=Marker.CUBE,
        pose=box_to_pose(mark.obj.box),
        scale=box_to_size(mark.obj.box),
        color=_color(mark.color, opacity),
    )


def _label(mark: Mark, header: Header, height: float) -> Marker:
    return Marker(
        header=header,
        ns="labels",
        id=int(mark.obj.id),
        type=Marker.TEXT_VIEW_FACING,
        pose=Pose(position=to_point(_above(mark.obj.box, 1.2 * height))),
        scale=Vector3(z=height),
        color=_color(TEXT),
        text=mark.caption,
    )


def _relation(target: Box, mark: Mark, header: Header, width: float) -> Marker:
    """From top to top, where no object hides it: a line to an anchor, an arrow to the destination."""
    is_arrow = mark.role == "destination"
    return Marker(
        header=header,
        ns="relations",
        id=int(mark.obj.id),
        type=Marker.ARROW if is_arrow else Marker.LINE_LIST,
        points=[to_point(_above(box, width)) for box in (target, mark.obj.box)],
        scale=Vector3(x=width, y=3 * width, z=6 * width) if is_arrow else Vector3(x=width),
        color=_color(ROLE_COLORS[mark.role]),
    )


def _above(box: Box, gap_m: float) -> np.ndarray:
    """Along the box's own z, which is up even in a camera's frame."""
    return box.center + Rotation.from_quat(box.orientation).apply([0, 0, box.size[2] / 2 + gap_m])


def _color(rgb: Color, opacity: float = 1.0) -> ColorRGBA:
    return ColorRGBA(r=rgb[0] / 255, g=rgb[1] / 255, b=rgb[2] / 255, a=opacity)
