"""Play a generated room and a few sentences, with no hardware. It also takes the arguments of grounding.launch.py."""

from pathlib import Path

from ament_index_python import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node


def generate_launch_description() -> LaunchDescription:
    share = Path(get_package_share_directory("vg3d_ros"))
    return LaunchDescription(
        [
            DeclareLaunchArgument("rviz", default_value="true", description="false leaves RViz out."),
            DeclareLaunchArgument(
                "sentence_period_sec", default_value="6", description="The time between the demo's sentences. 0: none."
            ),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(share / "launch" / "grounding.launch.py")),
                launch_arguments=[("working_frame", "map"), ("rviz_config", str(share / "rviz" / "demo.rviz"))],
            ),
            Node(
                package="vg3d_ros",
                executable="demo_node",
                namespace=LaunchConfiguration("namespace", default=""),
                parameters=[{"sentence_period_sec": LaunchConfiguration("sentence_period_sec")}],
                output="screen",
            ),
        ]
    )
