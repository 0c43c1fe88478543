"""The grounding node's parameters."""

from dataclasses import dataclass

from vg3d_core import InputError
from vg3d_ros.parameters import Parameters, parameter


@dataclass(frozen=True)
class GroundingParameters(Parameters):
    working_frame: str = parameter("base_link", "The z-up frame of the answers. Empty: the cloud's own frame.")
    target_frame: str = parameter("vg3d_target", "The TF frame that is broadcast at a found target.")
    tf_timeout_sec: float = parameter(1.0, "How long a cloud waits for the transform at its stamp.")
    max_scene_age_sec: float = parameter(60.0, "How long after its cloud arrived a scene is used. 0: no limit.")
    model: str = parameter("default", "The grounding model.")
    device: str = parameter("", "cpu or cuda. Empty: CUDA if there is one.")
    weights: str = parameter("", "A folder of trained weights. Empty: the shipped ones.")
    text_encoder: str = parameter("", "The text encoder's hub name or folder. Empty: the model's own.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target_frame in ("", self.working_frame):
            raise InputError("The parameter target_frame must name a frame other than working_frame.")
