"""Start the grounding node, and RViz if asked."""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

SHARE = FindPackageShare("vg3d_ros")


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("cloud_topic", default_value="points", description="The PointCloud2 topic."),
            DeclareLaunchArgument(
                "working_frame",
                default_value="",
                description="The z-up frame of the answers, or 'none' for the cloud's own. Overrides params_file.",
            ),
            DeclareLaunchArgument(
                "params_file",
                default_value=PathJoinSubstitution([SHARE, "config", "vg3d.yaml"]),
                description="The node's parameters.",
            ),
            DeclareLaunchArgument("rviz", default_value="false", description="Whether to start RViz."),
            OpaqueFunction(function=create_nodes),
        ]
    )


def create_nodes(context: LaunchContext) -> list[Node]:
    parameters = [LaunchConfiguration("params_file")]
    remappings = [("points", LaunchConfiguration("cloud_topic"))]
    rviz_arguments = ["--display-config", PathJoinSubstitution([SHARE, "rviz", "grounding.rviz"])]

    # `ros2 launch` cannot pass an empty value, hence "none".
    frame = LaunchConfiguration("working_frame").perform(context)
    if frame == "none":
        parameters.append({"working_frame": ""})
    elif frame:
        parameters.append({"working_frame": frame})
        rviz_arguments += ["--fixed-frame", frame]

    return [
        Node(
            package="vg3d_ros",
            executable="grounding_node",
            parameters=parameters,
            remappings=remappings,
            output="screen",
        ),
        Node(
            package="rviz2",
            executable="rviz2",
            arguments=rviz_arguments,
            remappings=remappings,
            condition=IfCondition(LaunchConfiguration("rviz")),
        ),
    ]
