"""Play a bag into the live nodes, with simulated time. `--show-args` lists the arguments."""

from pathlib import Path

from ament_index_python import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from vg3d_ros.launch_nodes import node_of
from vg3d_ros.replay_plan import ARGUMENTS, plan_replay


def generate_launch_description() -> LaunchDescription:
    arguments = [DeclareLaunchArgument(name, default_value="", description=text) for name, text in ARGUMENTS.items()]
    return LaunchDescription([*arguments, OpaqueFunction(function=create_nodes)])


def create_nodes(context: LaunchContext) -> list[Node]:
    arguments = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    plans = plan_replay(arguments, Path(get_package_share_directory("vg3d_ros")))
    return [node_of(plan, arguments["namespace"]) for plan in plans]
