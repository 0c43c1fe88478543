"""What a replay runs with: the nodes' parameters, from their file and the options that override it."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from vg3d_core.errors import InputError
from vg3d_core.parameters.file import names_sensors, read_section
from vg3d_core.parameters.fusion import FusionParameters
from vg3d_core.parameters.grounding import GroundingParameters
from vg3d_core.parameters.speech import SpeechParameters

SENSOR_PARAMETERS = ("cloud_topics", "depth_topics", "color_topics", "camera_info_topics")
_Z_UP_FRAMES = ("map", "odom", "base_link", "base_footprint")  # by REP 103 and 105
_NODES: dict[str, Any] = {"grounding": GroundingParameters, "fusion": FusionParameters, "speech": SpeechParameters}


@dataclass(frozen=True)
class Settings:
    """
    Attributes:
        sensors: the topics that the user named, by SENSOR_PARAMETERS. The others are looked for in each bag.
        wants_fusion: whether one cloud topic goes through the map too. None: only if the sensors need it.
        names_frame: whether the user chose the working frame, or gave a file, with which the nodes' holds.
        track: whether each scene is tracked into the next. None: only for the bag's own sentences.
        command_topic: the topic of the sentences, if the user named it.
        notes: what the user should know about the parameter file.
    """

    grounding: GroundingParameters
    fusion: FusionParameters
    speech: SpeechParameters
    sensors: dict[str, tuple[str, ...]] = field(default_factory=dict)
    wants_fusion: bool | None = None
    names_frame: bool = True
    track: bool | None = None
    command_topic: str = ""
    notes: tuple[str, ...] = ()

    def working_frame_for(self, source: str) -> str:
        """For a cloud from the frame `source`. Empty means that frame, with up estimated from the points."""
        if not self.names_frame and source.rpartition("/")[2] in _Z_UP_FRAMES:
            return source
        return self.grounding.working_frame.lstrip("/")


def load_settings(
    params_file: Path | None = None,
    frame: str | None = None,
    *,
    fusion: bool | None = None,
    track: bool | None = None,
    command_topic: str | None = None,
    **overrides: Any,
) -> Settings:
    """As in the launch file, what is given here overrides the file.

    Args:
        frame: the working frame, or "none" for the cloud's own. Left out, the nodes' with a file, else the cloud's.
        overrides: any parameter of the nodes, by its name. None and an empty list leave it alone.
    """
    overrides = {name: value for name, value in overrides.items() if value is not None and value != []}
    if frame is not None or params_file is None:
        overrides["working_frame"] = "" if frame in (None, "none") else frame
    sections = {node: read_section(params_file, node) if params_file else {} for node in _NODES}
    names = {node: {spec.name for spec in fields(kind)} for node, kind in _NODES.items()}
    known = {"use_sim_time"}.union(*names.values())
    if unknown := overrides.keys() - known:
        raise InputError(f"The nodes have no parameter {', '.join(sorted(unknown))}.")
    unused = sorted({str(name) for section in sections.values() for name in section} - known)
    notes = []
    if unused:
        notes.append(f"The nodes have no such parameter, so {params_file} sets these in vain: {', '.join(unused)}.")
    if "working_frame" not in sections["grounding"] | overrides:
        default = GroundingParameters().working_frame
        notes.append(f"{params_file} gives the grounding node no working_frame, so its default '{default}' is used.")

    if "audio_topic" in overrides:
        overrides["microphone"] = ""
    sensors = {name: tuple(overrides.pop(name)) for name in SENSOR_PARAMETERS if name in overrides}
    parameters = {
        node: kind(**{name: value for name, value in (sections[node] | overrides).items() if name in names[node]})
        for node, kind in _NODES.items()
    }
    if parameters["grounding"].input != GroundingParameters().input:
        raise InputError("Replay reads clouds and images, not a detector's boxes: leave out the parameter input.")
    if names_sensors(sections["fusion"]):
        fusion = True if fusion is None else fusion
        sensors = sensors or {name: getattr(parameters["fusion"], name) for name in SENSOR_PARAMETERS}
    return Settings(
        **parameters,
        sensors=sensors,
        wants_fusion=fusion,
        names_frame=frame is not None or params_file is not None,
        track=track,
        command_topic=command_topic or "",
        notes=tuple(notes),
    )
