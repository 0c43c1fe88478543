"""An exception that no handler expects costs one message, and not the node."""

import subprocess
import sys

NODE = """
import itertools, os, signal, sys
from rclpy.node import Node
from vg3d_ros.run import run_node, steady_timer
from vg3d_ros.worker import NewestWorker

class Faulty(Node):
    def __init__(self):
        super().__init__("faulty")
        self.ticks, self.worker = itertools.count(), NewestWorker(self.work, self.get_logger())
        self.stop = self.worker.stop
        steady_timer(self, 0.01, self.tick)

    def tick(self):
        number = next(self.ticks)
        if number == 0:
            raise KeyError("in a callback")
        if number <= 2:
            self.worker.submit(number, key=number)

    def work(self, number):
        if number == 1:
            raise KeyError("in a worker")
        os.kill(os.getpid(), signal.SIGINT)

sys.exit(run_node(Faulty))
"""


def test_a_node_logs_and_outlives_a_fault_in_a_callback_and_in_a_worker():
    node = subprocess.run([sys.executable, "-c", NODE], capture_output=True, text=True, timeout=120)
    assert node.returncode == 0, node.stderr
    assert "KeyError: 'in a callback'" in node.stderr
    assert "KeyError: 'in a worker'" in node.stderr
