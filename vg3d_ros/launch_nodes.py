"""From a plan to the action that a launch file starts."""

from typing import Any

from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from vg3d_ros.launch_plan import NodePlan


def node_of(plan: NodePlan, namespace: str) -> Node:
    return Node(
        package=plan.package,
        executable=plan.executable,
        name=plan.name,
        namespace=namespace or None,
        parameters=[*filter(None, [plan.params_file]), {name: _typed(v) for name, v in plan.parameters.items()}],
        remappings=plan.remappings,
        arguments=plan.arguments,
        output="screen",
    )


def _typed(value: Any) -> ParameterValue:
    """Otherwise launch would read a text such as "2" or "on" as YAML."""
    return ParameterValue(value, value_type=list[str] if isinstance(value, list) else type(value))
