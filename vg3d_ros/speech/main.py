"""The `speech_node` executable."""

from rclpy.node import Node

from vg3d_core.speech import require_extra
from vg3d_ros.run import run_node


def main() -> int:
    return run_node(_create_node)


def _create_node() -> Node:
    require_extra()
    from vg3d_ros.speech.node import SpeechNode

    return SpeechNode()
