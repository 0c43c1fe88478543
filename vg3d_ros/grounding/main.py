"""The `grounding_node` executable."""

from vg3d_ros.grounding.node import GroundingNode
from vg3d_ros.run import run_node


def main() -> int:
    return run_node(GroundingNode)
