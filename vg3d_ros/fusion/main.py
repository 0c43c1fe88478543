"""The `fusion_node` executable."""

from vg3d_ros.fusion.node import FusionNode
from vg3d_ros.run import run_node


def main() -> int:
    return run_node(FusionNode)
