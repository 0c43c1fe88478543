"""The grounding node's parameters."""

from dataclasses import dataclass

from vg3d_core.errors import InputError
from vg3d_core.handover.following import MAX_MOVE_M
from vg3d_core.parameters import RELIABILITIES, Parameters, parameter


@dataclass(frozen=True)
class GroundingParameters(Parameters):
    autostart: bool = parameter(True, "Whether the node configures and activates itself.")
    working_frame: str = parameter("base_link", "The z-up frame of the answers. Empty: the cloud's own frame.")
    viewpoint_frame: str = parameter("", 'Where "left" and "behind" are judged from. Empty: the camera.')
    target_frame: str = parameter("vg3d_target", "The TF frame that is broadcast at a found target.")
    destination_frame: str = parameter("vg3d_destination", "The TF frame that is broadcast at its destination.")
    reliability: str = parameter("auto", "Of the cloud subscription. auto: the publisher's.", choices=RELIABILITIES)
    tf_timeout_sec: float = parameter(1.0, "How long a cloud waits for the transform at its stamp.", maximum=60)
    max_scene_age_sec: float = parameter(10.0, "How long a scene is used once its successor is due. 0: no limit.")
    max_move_m: float = parameter(MAX_MOVE_M, "How far a frame follows its object from one scene to the next.")
    collision_objects: str = parameter(
        "target", "Which boxes go into MoveIt's planning scene.", choices=("none", "target", "all")
    )
    slow_perception_sec: float = parameter(10.0, "Perceiving a cloud for longer than this is a warning.")
    slow_grounding_sec: float = parameter(0.5, "Grounding a sentence for longer than this is a warning.")
    model: str = parameter("default", "The grounding model.")
    device: str = parameter("", "cpu or cuda. Empty: CUDA if there is one.")
    weights: str = parameter("", "A folder of trained weights. Empty: the shipped ones.")
    text_encoder: str = parameter("", "The text encoder's hub name or folder. Empty: the model's own.")

    def __post_init__(self) -> None:
        super().__post_init__()
        taken = {"", self.working_frame.lstrip("/")}
        for name in ("target_frame", "destination_frame"):
            frame = getattr(self, name)
            if frame in taken or frame.startswith("/"):
                raise InputError(f"The parameter {name} must name a frame of its own, with no leading '/': {frame!r}.")
            taken.add(frame)

    @property
    def grounder_options(self) -> dict[str, str]:
        return {
            name: value for name in ("model", "device", "weights", "text_encoder") if (value := getattr(self, name))
        }
