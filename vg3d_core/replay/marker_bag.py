"""Write a run's answers as the node would have published them, for RViz or Foxglove."""

from pathlib import Path
from typing import Any

import numpy as np

from vg3d_core.parameters.grounding import GroundingParameters
from vg3d_core.replay.bags.writing import cloud_message, header, make, new_bag, tf_message, vector
from vg3d_core.replay.job import Outcome
from vg3d_core.replay.preview import points_of

MARKERS, POINTS = "/grounding/markers", "/grounding/segmented_points"
# Answers to queries at one time would hide each other, so each is shown for at least the first of these.
SHOWN_NS = (10**9, 5 * 10**9)
TF_PERIOD_NS = 10**8
_ADD, _DELETE_ALL = 0, 3
_NOTHING = {"ns": "", "id": 0, "type": 0, "position": [0] * 3, "orientation": [0, 0, 0, 1], "scale": [0] * 3}


def write_marker_bag(path: Path, outcome: Outcome, settings: GroundingParameters) -> None:
    """Each answer's markers, its target's and destination's frames, and a sample of the cloud that it rests on."""
    entries = sorted(outcome["entries"], key=lambda entry: entry["result"]["time"])
    starts_ns: list[int] = []
    for entry in entries:
        asked_ns = outcome["about"]["start_ns"] + round(entry["result"]["time"] * 1e9)
        starts_ns.append(max(asked_ns, starts_ns[-1] + SHOWN_NS[0]) if starts_ns else asked_ns)

    with new_bag(path, latched=(MARKERS, POINTS)) as write:
        scene = None
        for entry, start_ns, next_ns in zip(entries, starts_ns, [*starts_ns[1:], 2**63], strict=True):
            result, frame = entry["result"], entry["result"]["frame"] or ""
            if entry["scene"] not in (None, scene):
                scene = entry["scene"]
                write(POINTS, start_ns, cloud_message(*points_of(outcome["previews"][scene]), frame, start_ns))
            markers = [_marker(_NOTHING, frame, _DELETE_ALL), *(_marker(m, frame, _ADD) for m in entry["markers"])]
            write(MARKERS, start_ns, make("visualization_msgs/MarkerArray", markers))
            frames = {settings.target_frame: result["target"], settings.destination_frame: result["destination"]}
            for time_ns in range(start_ns, min(next_ns, start_ns + SHOWN_NS[1]), TF_PERIOD_NS):
                for child, obj in frames.items():
                    if obj and result["status"] == "found":
                        write("/tf", time_ns, tf_message(frame, child, time_ns, obj["center"], obj["orientation"]))


def _marker(fields: dict[str, Any], frame: str, action: int) -> Any:
    no_bytes = np.empty(0, np.uint8)
    return make(
        "visualization_msgs/Marker",
        header=header(frame, 0),
        **{name: fields[name] for name in ("ns", "id", "type")},
        action=action,
        pose=make(
            "geometry_msgs/Pose", vector("Point", fields["position"]), vector("Quaternion", fields["orientation"])
        ),
        scale=vector("Vector3", fields["scale"]),
        color=make("std_msgs/ColorRGBA", *fields.get("color", [0.0] * 4)),
        lifetime=make("builtin_interfaces/Duration", 0, 0),
        frame_locked=False,
        points=[vector("Point", point) for point in fields.get("points", ())],
        colors=[],
        texture_resource="",
        texture=make("sensor_msgs/CompressedImage", header("", 0), "", no_bytes),
        uv_coordinates=[],
        text=fields.get("text", ""),
        mesh_resource="",
        mesh_file=make("visualization_msgs/MeshFile", "", no_bytes),
        mesh_use_embedded_materials=False,
    )
