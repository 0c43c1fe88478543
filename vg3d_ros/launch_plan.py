"""What grounding.launch.py starts for its arguments. This needs no `launch`, so tests can start the same nodes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vg3d_core.parameters.file import names_sensors, read_section

# Name -> description. An argument that is left empty leaves its setting to params_file.
ARGUMENTS = {
    "params_file": "The nodes' parameters. By default config/vg3d.yaml.",
    "namespace": "The namespace of all the nodes.",
    "cloud_topic": "The PointCloud2 topic, or several with commas between them. By default 'points'.",
    "depth_topic": "A depth image topic, or several. It needs camera_info_topic.",
    "color_topic": "The colour image topic that each depth topic is registered to.",
    "camera_info_topic": "The CameraInfo topic of each depth topic.",
    "detections_topic": "Your own detector's Detection3DArray topic, in place of clouds.",
    "working_frame": "The z-up frame of the answers, or 'none' for the cloud's own.",
    "viewpoint_frame": "Where 'left' and 'behind' are judged from. By default the camera.",
    "target_frame": "The TF frame at a found target.",
    "destination_frame": "The TF frame at its destination.",
    "model": "The grounding model.",
    "quality": "fast, or fine to ask SAM 2 too.",
    "mask_model": "SAM 2's hub name or folder.",
    "image_model": "SigLIP 2's hub name or folder.",
    "vocabulary": "A text file of your own names for things.",
    "weights": "A folder of trained weights.",
    "device": "cpu or cuda.",
    "fusion": "true or false. By default true for depth images, several clouds, or fusion topics in params_file.",
    "speech": "true or false. By default true if microphone, audio_topic or wake_word is given.",
    "microphone": "Part of the microphone's name.",
    "audio_topic": "A topic to listen to in place of a microphone.",
    "wake_word": "What each spoken command must open with.",
    "rviz": "true starts RViz.",
    "rviz_config": "RViz's configuration. By default rviz/grounding.rviz.",
    "autostart": "false leaves the grounding node to a lifecycle manager.",
    "use_sim_time": "true follows /clock, for a simulator or a bag.",
}
_MODELS = ("model", "quality", "mask_model", "image_model", "vocabulary", "weights", "device")
_GROUNDING = ("viewpoint_frame", "target_frame", "destination_frame", *_MODELS)
_SPEECH = ("microphone", "audio_topic", "wake_word")
_SENSORS = ("cloud_topic", "depth_topic", "color_topic", "camera_info_topic")


@dataclass(frozen=True)
class NodePlan:
    """`parameters` override those of `params_file`."""

    name: str
    executable: str
    params_file: str | None
    parameters: dict[str, Any]
    remappings: list[tuple[str, str]] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    package: str = "vg3d_ros"


def plan_nodes(arguments: Mapping[str, str], share: Path) -> list[NodePlan]:
    """`share` is the package's installed folder. Raises ValueError for arguments that cannot work."""
    given = {name: value for name, value in arguments.items() if value}
    params_file = given.get("params_file", str(share / "config" / "vg3d.yaml"))
    if not Path(params_file).is_file():
        raise ValueError(f"The params_file {params_file} does not exist.")
    clock = _switches(given, "use_sim_time")
    frame = _texts(given, ("working_frame",))
    if frame.get("working_frame") == "none":  # `ros2 launch` cannot pass an empty value
        frame["working_frame"] = ""

    sensors = {f"{name}s": [topic.strip() for topic in given.get(name, "").split(",")] for name in _SENSORS}
    has_sensors = given.keys() & set(_SENSORS)
    needs_fusion = bool(has_sensors - {"cloud_topic"}) or len(sensors["cloud_topics"]) > 1
    detections = given.get("detections_topic")
    fused_in_file = not detections and names_sensors(read_section(params_file, "fusion"))
    fusion = _switches(given, "fusion").get("fusion", needs_fusion or fused_in_file)
    if needs_fusion and not fusion:
        raise ValueError("Depth images and several cloud topics need the fusion node: leave out fusion:=false.")
    if detections and (has_sensors or fusion):
        raise ValueError("detections_topic takes the place of clouds: leave out the sensors' topics and fusion.")

    settings = clock | frame | _switches(given, "autostart") | _texts(given, _GROUNDING)
    points = "fused_points" if fusion else given.get("cloud_topic", "points")
    remapping = ("detections", detections) if detections else ("points", points)
    settings |= {"input": "detections"} if detections else {}
    nodes = [NodePlan("grounding", "grounding_node", params_file, settings, [remapping])]
    if fusion:
        nodes.append(NodePlan("fusion", "fusion_node", params_file, clock | frame | (sensors if has_sensors else {})))
    if _switches(given, "speech").get("speech", bool(_texts(given, _SPEECH))):
        nodes.append(NodePlan("speech", "speech_node", params_file, clock | _texts(given, _SPEECH)))
    if _switches(given, "rviz").get("rviz"):
        fixed_frame = (read_section(params_file, "grounding") | frame).get("working_frame")
        options = ["--display-config", given.get("rviz_config", str(share / "rviz" / "grounding.rviz"))]
        options += ["--fixed-frame", fixed_frame] if fixed_frame else []
        nodes.append(NodePlan("rviz", "rviz2", None, clock, arguments=options, package="rviz2"))
    return nodes


def _texts(given: Mapping[str, str], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: given[name] for name in names if name in given}


def _switches(given: Mapping[str, str], name: str) -> dict[str, Any]:
    if name not in given:
        return {}
    if given[name].lower() not in ("true", "false", "1", "0"):
        raise ValueError(f"The launch argument {name} must be true or false, not '{given[name]}'.")
    return {name: given[name].lower() in ("true", "1")}
