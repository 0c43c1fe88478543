"""The grounding node's parameters. config/grounding.yaml lists the same ones."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from vg3d_core import InputError


def _parameter(default: str | float, description: str) -> Any:
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True)
class Parameters:
    working_frame: str = _parameter("base_link", "The z-up frame of the answers. Empty: the cloud's own frame.")
    target_frame: str = _parameter("vg3d_target", "The TF frame that is broadcast at a found target.")
    tf_timeout_sec: float = _parameter(1.0, "How long a cloud waits for the transform at its stamp.")
    max_scene_age_sec: float = _parameter(60.0, "How long after its cloud arrived a scene is used. 0: no limit.")
    model: str = _parameter("default", "The grounding model.")
    device: str = _parameter("", "cpu or cuda. Empty: CUDA if there is one.")
    weights: str = _parameter("", "A folder of trained weights. Empty: the shipped ones.")
    text_encoder: str = _parameter("", "The text encoder's hub name or folder. Empty: the model's own.")

    def __post_init__(self) -> None:
        for parameter in fields(self):
            value = getattr(self, parameter.name)
            if isinstance(parameter.default, str):
                if not isinstance(value, str):
                    raise InputError(f"The parameter {parameter.name} must be a string, not {value!r}.")
            elif type(value) not in (int, float) or not 0 <= value < math.inf:
                raise InputError(f"The parameter {parameter.name} must be a number of 0 or more, not {value!r}.")
        if self.target_frame in ("", self.working_frame):
            raise InputError("The parameter target_frame must name a frame other than working_frame.")

    @classmethod
    def declare(cls, node: Node) -> Parameters:
        """Declare the parameters on `node`, read-only, and return their values."""
        values = {}
        for parameter in fields(cls):
            # Dynamic typing lets a user write 5 for 5.0.
            descriptor = ParameterDescriptor(
                description=parameter.metadata["description"], read_only=True, dynamic_typing=True
            )
            values[parameter.name] = node.declare_parameter(parameter.name, parameter.default, descriptor).value
        return cls(**values)
