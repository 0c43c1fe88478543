"""The `grounding_node` executable."""

import os
import signal
import threading
from collections.abc import Callable

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.signals import SignalHandlerOptions

from vg3d_core import Vg3dError
from vg3d_ros.grounding_node import GroundingNode


def main() -> int:
    # Ctrl-C must not raise: inside rclpy's or PyTorch's compiled code a KeyboardInterrupt turns into other errors.
    # rclpy's own handler would also shut the context down under a running callback.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    _on_stop_signal(lambda: os._exit(0))
    try:
        node = GroundingNode()
    except Vg3dError as error:
        get_logger("grounding").fatal(str(error))
        return 2

    stopping = threading.Event()
    _on_stop_signal(stopping.set)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not stopping.is_set():
        executor.spin_once()  # the node's timers wake it several times a second

    stopped = node.stop(timeout_sec=1.0)
    node.destroy_node()
    rclpy.shutdown()
    if not stopped:
        # Python's own exit can abort the process while another thread is inside PyTorch.
        os._exit(0)
    return 0


def _on_stop_signal(action: Callable[[], object]) -> None:
    def handle(*_: object) -> None:
        # Under `ros2 launch` one Ctrl-C can arrive twice, and the second must not break into the clean-up.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        action()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
