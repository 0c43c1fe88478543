"""The grounding node's parameters."""

from dataclasses import dataclass

from vg3d_core.errors import InputError
from vg3d_core.parameters import RELIABILITIES, Parameters, parameter
from vg3d_core.tracking import MAX_MOVE_M


@dataclass(frozen=True)
class GroundingParameters(Parameters):
    autostart: bool = parameter(True, "Whether the node configures and activates itself.")
    input: str = parameter("points", "Clouds, or another detector's boxes.", choices=("points", "detections"))
    class_names: tuple[str, ...] = parameter(("",), "The detector's classes, if it gives them as numbers from 0 on.")
    working_frame: str = parameter("base_link", "The z-up frame of the answers. Empty: the cloud's own frame.")
    viewpoint_frame: str = parameter("", 'Where "left" and "behind" are judged from. Empty: the camera.')
    target_frame: str = parameter("vg3d_target", "The TF frame that is broadcast at a found target.")
    destination_frame: str = parameter("vg3d_destination", "The TF frame that is broadcast at its destination.")
    reliability: str = parameter("auto", "Of the cloud subscription. auto: the publisher's.", choices=RELIABILITIES)
    tf_timeout_sec: float = parameter(1.0, "How long a cloud waits for the transform at its stamp.", maximum=60)
    max_scene_age_sec: float = parameter(10.0, "How long a scene is used once its successor is due. 0: no limit.")
    max_move_m: float = parameter(MAX_MOVE_M, "How far an object may move between two scenes and keep its id.")
    collision_objects: str = parameter(
        "target", "Which boxes go into MoveIt's planning scene.", choices=("none", "target", "all")
    )
    slow_perception_sec: float = parameter(10.0, "Perceiving a cloud for longer than this is a warning.")
    slow_grounding_sec: float = parameter(0.5, "Grounding a sentence for longer than this is a warning.")
    model: str = parameter("default", "The grounding model.")
    quality: str = parameter("fast", "fine also asks SAM 2 about the camera's picture.", choices=("fast", "fine"))
    device: str = parameter("", "cpu or cuda. Empty: CUDA if there is one.")
    weights: str = parameter("", "A folder of trained weights. Empty: the shipped ones.")
    text_encoder: str = parameter("", "The text encoder's hub name or folder. Empty: the model's own.")
    mask_model: str = parameter("", "SAM 2's hub name or folder, for the quality fine. Empty: the usual one.")
    image_model: str = parameter("", "SigLIP 2's hub name or folder. Empty: the usual one.")
    vocabulary: str = parameter("", "A text file of your own names for things, one on each line.")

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
        names = ("model", "quality", "device", "weights", "text_encoder", "mask_model", "image_model", "vocabulary")
        return {name: value for name in names if (value := getattr(self, name))}
