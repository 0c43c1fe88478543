"""Run a node until Ctrl-C."""

import os
import signal
import threading
import traceback
from collections.abc import Callable

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.timer import Timer

from vg3d_core import Vg3dError
from vg3d_ros.log import NewsLog

STOP_TIMEOUT_SEC = 1.0


def run_node(create: Callable[[], Node]) -> int:
    """Spin the node on this one thread, and return the exit status: 2 if `create` raises a Vg3dError.

    An exception in a callback is logged and survived. At the end, the node's `stop(timeout_sec) -> bool` is called.
    It returns False if a thread of its own is still busy.
    """
    # Ctrl-C must not raise: inside rclpy's or PyTorch's compiled code a KeyboardInterrupt turns into other errors.
    # rclpy's own handler would also shut the context down under a running callback.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    _on_stop_signal(lambda: os._exit(0))
    try:
        node = create()
    except Vg3dError as error:
        get_logger("vg3d").fatal(str(error))
        return 2

    stopping = threading.Event()
    _on_stop_signal(stopping.set)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    steady_timer(node, 0.25, lambda: None)  # wakes the loop below
    log = NewsLog(node.get_logger())

    def spin_once(timeout_sec: float | None) -> None:
        try:
            executor.spin_once(timeout_sec)
        except Exception:
            log.error(f"A message or request was dropped.\n{traceback.format_exc()}")

    while not stopping.is_set():
        spin_once(None)
    stopped = node.stop(STOP_TIMEOUT_SEC)
    for _ in range(10):
        spin_once(0.01)  # sends the results of the goals that stop() has ended
    node.destroy_node()
    rclpy.shutdown()
    if not stopped:
        # Python's own exit can abort the process while another thread is inside PyTorch.
        os._exit(0)
    return 0


def steady_timer(node: Node, period_sec: float, callback: Callable[[], object]) -> Timer:
    """A timer that also ticks while simulated time stands still."""
    return node.create_timer(period_sec, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def _on_stop_signal(action: Callable[[], object]) -> None:
    def handle(*_: object) -> None:
        # Under `ros2 launch` one Ctrl-C can arrive twice, and the second must not break into the clean-up.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        action()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
