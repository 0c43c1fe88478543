"""Time the grounding node while a camera streams 640 x 480 clouds at 15 Hz, and watch its memory.

Usage, with the workspace sourced: python benchmarks/node.py [--seconds 60] [--cloud FILE] [--fusion]
It needs psutil. The camera and the callers run on the same cores as the nodes.
"""

import argparse
import contextlib
import itertools
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import rclpy
from ament_index_python import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import serialize_message
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Header

from vg3d_core import read_cloud
from vg3d_core.synthetic.demo_scene import demo_scene
from vg3d_msgs.srv import GroundObject, ListObjects
from vg3d_ros.conversions import points_to_message

WIDTH, HEIGHT, RATE_HZ = 640, 480, 15
CLIENTS = 8
MEAN_PAUSE_SEC = 0.15
TEMPLATES = ("the {}", "the {} closest to the {}", "pick up the {} that is to the left of the {} and put it on the {}")


def stream(cloud_file: str | None) -> None:
    """The camera: one organised cloud, reliable. It keeps shifting, so that tracking saves perception no work."""
    cloud = read_cloud(cloud_file) if cloud_file else demo_scene().cloud
    pixels = np.linspace(0, len(cloud) - 1, WIDTH * HEIGHT).round().astype(int)
    header = Header(frame_id="camera_optical_frame" if cloud_file else "map")
    rgb = None if cloud.rgb is None else cloud.rgb[pixels]
    shifts = np.random.default_rng(0).uniform(-0.1, 0.1, (29, 3))
    messages = [points_to_message(cloud.xyz[pixels] + shift, rgb, header) for shift in shifts]
    for message in messages:
        message.width, message.height, message.row_step = WIDTH, HEIGHT, WIDTH * message.point_step
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("camera")
    publisher = node.create_publisher(type(message), "points", 1)
    start_sec = time.monotonic()
    for frame, message in enumerate(itertools.cycle(messages)):
        time.sleep(max(0, start_sec + frame / RATE_HZ - time.monotonic()))
        message.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(message)


@contextlib.contextmanager
def running(node: str, frame: str, *remappings: str) -> Iterator[psutil.Process]:
    executable = Path(get_package_prefix("vg3d_ros")) / "lib" / "vg3d_ros" / f"{node}_node"
    options = ["--ros-args", "--log-level", "warn", "-p", f"working_frame:={frame}", *remappings]
    with subprocess.Popen([sys.executable, executable, *options]) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            process.send_signal(signal.SIGINT)


class Caller:
    def __init__(self) -> None:
        self._node = rclpy.create_node("benchmark")
        self._clients = [self._node.create_client(GroundObject, "ground_object") for _ in range(CLIENTS)]
        self._random = np.random.default_rng(0)
        self.readings: dict[str, str] = {}
        self._node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        lister = self._node.create_client(ListObjects, "list_objects")
        lister.wait_for_service()
        while not (listed := self._wait(lister.call_async(ListObjects.Request()))).success:
            time.sleep(0.5)
        self.labels = [obj.label for obj in listed.objects]

    def ask(self, clients: int) -> tuple[float, list[Any]]:
        """After a random pause, the seconds until that many clients have their replies, and the replies."""
        end_sec = time.monotonic() + self._random.exponential(MEAN_PAUSE_SEC)
        while (left_sec := end_sec - time.monotonic()) > 0:
            rclpy.spin_once(self._node, timeout_sec=left_sec)
        texts = [self._random.choice(TEMPLATES).format(*self._random.choice(self.labels, 3)) for _ in range(clients)]
        start_sec = time.perf_counter()
        calls = [c.call_async(GroundObject.Request(sentence=t)) for c, t in zip(self._clients, texts, strict=False)]
        replies = [self._wait(call) for call in calls]
        seconds = time.perf_counter() - start_sec
        assert [reply.sentence for reply in replies] == texts, "a client got another's answer"
        return seconds, replies

    def _wait(self, call: Any) -> Any:
        rclpy.spin_until_future_complete(self._node, call, timeout_sec=300)
        assert call.done(), "the node did not reply"
        return call.result()

    def _on_diagnostics(self, array: DiagnosticArray) -> None:
        self.readings |= {f"{status.name}: {v.key}": v.value for status in array.status for v in status.values}


def resident_mb(nodes: list[psutil.Process]) -> float:
    return sum(process.memory_info().rss for node in nodes for process in (node, *node.children())) / 1e6


def measure(nodes: list[psutil.Process], seconds: float) -> None:
    caller = Caller()
    times: dict[int, list[float]] = {1: [], CLIENTS: []}
    stamps, refused, memory = set(), 0, []
    start_sec = time.monotonic()
    for clients in itertools.cycle([1] * 19 + [CLIENTS]):
        if (elapsed_sec := time.monotonic() - start_sec) > seconds:
            break
        taken_sec, replies = caller.ask(clients)
        answered = [reply for reply in replies if reply.status not in (reply.ERROR, reply.NO_SCENE)]
        refused += clients - len(answered)
        if len(answered) == clients:
            times[clients].append(1000 * taken_sec)
        stamps |= {serialize_message(reply.header) for reply in answered}
        if clients == CLIENTS:
            memory.append((elapsed_sec, resident_mb(nodes)))

    print(
        f"{os.cpu_count()} cores, {seconds:g} s, {len(caller.labels)} objects, {len(stamps)} scenes, {refused} refusals"
    )
    for clients, taken in times.items():
        median, p95, worst = np.percentile(taken, [50, 95, 100])
        print(f"{clients} at once, {len(taken)} times: median {median:.1f} ms, p95 {p95:.1f} ms, worst {worst:.1f} ms")
    parts = np.array_split(np.array(memory)[:, 1], min(10, len(memory)))
    print("median resident MB in equal parts of the run:", *(f"{np.median(part):.0f}" for part in parts))
    print(
        *(f"{name} = {value}" for name, value in caller.readings.items() if "messages" in name or "seconds" in name),
        sep="\n",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--cloud", help="a camera's view, in its optical frame; by default the whole demo room")
    parser.add_argument("--fusion", action="store_true", help="pass the clouds through the fusion node")
    options = parser.parse_args()
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ.update(ROS_LOCALHOST_ONLY="1")
    os.environ.setdefault("ROS_DOMAIN_ID", "99")

    frame = "camera_optical_frame" if options.cloud else "map"
    multiprocessing.get_context("spawn").Process(target=stream, args=[options.cloud], daemon=True).start()
    with contextlib.ExitStack() as stack:
        remappings = ["-r", "points:=fused_points"] if options.fusion else []
        nodes = [stack.enter_context(running("grounding", frame, *remappings))]
        nodes += [stack.enter_context(running("fusion", frame))] if options.fusion else []
        rclpy.init()
        measure(nodes, options.seconds)


if __name__ == "__main__":
    main()
