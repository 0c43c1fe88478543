"""Start the grounding node, with fusion, speech and RViz if asked. `--show-args` lists the arguments."""

from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from vg3d_ros.launch_plan import ARGUMENTS, plan_nodes


def generate_launch_description() -> LaunchDescription:
    arguments = [DeclareLaunchArgument(name, default_value="", description=text) for name, text in ARGUMENTS.items()]
    return LaunchDescription([*arguments, OpaqueFunction(function=create_nodes)])


def create_nodes(context: LaunchContext) -> list[Node]:
    arguments = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    return [
        Node(
            package=plan.package,
            executable=plan.executable,
            name=plan.name,
            namespace=arguments["namespace"] or None,
            parameters=[*filter(None, [plan.params_file]), {name: typed(v) for name, v in plan.parameters.items()}],
            remappings=plan.remappings,
            arguments=plan.arguments,
            output="screen",
        )
        for plan in plan_nodes(arguments, Path(get_package_share_directory("vg3d_ros")))
    ]


def typed(value: Any) -> ParameterValue:
    """Otherwise launch would read a text such as "2" or "on" as YAML."""
    return ParameterValue(value, value_type=list[str] if isinstance(value, list) else type(value))
