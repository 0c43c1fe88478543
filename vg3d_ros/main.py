"""The `grounding_node` executable."""

import contextlib
import os
import signal
from types import FrameType

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.signals import SignalHandlerOptions

from vg3d_core import Vg3dError
from vg3d_ros.grounding_node import GroundingNode

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def main() -> int:
    # rclpy's own handlers would shut the context down under a running callback.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    for stop_signal in STOP_SIGNALS:
        signal.signal(stop_signal, _interrupt_once)
    try:
        node = GroundingNode()
    except KeyboardInterrupt:
        return 0
    except Vg3dError as error:
        get_logger("grounding").fatal(str(error))
        return 2

    executor = SingleThreadedExecutor()
    executor.add_node(node)
    with contextlib.suppress(KeyboardInterrupt):
        executor.spin()

    stopped = node.stop(timeout_sec=1.0)
    node.destroy_node()
    rclpy.shutdown()
    if not stopped:
        # Python's own exit can abort the process while another thread is inside PyTorch.
        os._exit(0)
    return 0


def _interrupt_once(_signal: int, _frame: FrameType | None) -> None:
    """Under `ros2 launch` one Ctrl-C can arrive twice, and the second must not break into the clean-up."""
    for stop_signal in STOP_SIGNALS:
        signal.signal(stop_signal, signal.SIG_IGN)
    raise KeyboardInterrupt
