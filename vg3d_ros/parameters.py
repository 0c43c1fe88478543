"""Declare a dataclass of parameters on a node."""

from dataclasses import fields
from typing import TypeVar

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from vg3d_core.parameters import Parameters, rule_of

Kind = TypeVar("Kind", bound=Parameters)


def declare(kind: type[Kind], node: Node) -> Kind:
    """Declare the parameters on `node`, read-only, and return their values."""
    values = {}
    for spec in fields(kind):
        # Dynamic typing lets a user write 5 for 5.0.
        descriptor = ParameterDescriptor(
            description=spec.metadata["description"],
            additional_constraints=rule_of(spec),
            read_only=True,
            dynamic_typing=True,
        )
        default = list(spec.default) if isinstance(spec.default, tuple) else spec.default
        values[spec.name] = node.declare_parameter(spec.name, default, descriptor).value
    return kind(**values)
