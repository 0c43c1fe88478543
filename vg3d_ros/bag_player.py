"""The `bag_player` executable: plays a bag's sensors, TF and sentences into the nodes, and publishes /clock.

Unlike `ros2 bag play` it reads ROS 1 and cut-off bags, and waits for the nodes. It publishes nothing that they do not
read, so a recorded command never reaches a motor.
"""

import heapq
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from vg3d_core import InputError
from vg3d_core.io.messages import nanoseconds
from vg3d_core.parameters import Parameters, parameter
from vg3d_core.replay.bags.bag import Bag
from vg3d_core.replay.bags.decoding import decode, to_cdr
from vg3d_core.replay.bags.finding import find_recording
from vg3d_core.replay.bags.records import Record
from vg3d_core.replay.numbering import OBJECTS_FILE, with_numbered_boxes
from vg3d_core.replay.queries import Query, read_queries
from vg3d_core.replay.topics import TEXT_TYPES, named, with_audio_info
from vg3d_msgs.msg import Answer
from vg3d_msgs.srv import GroundObject, ListObjects
from vg3d_ros.parameters import declare
from vg3d_ros.run import run_node

CLOCK_PERIOD_SEC = 0.02
# TF is sent this early, so that the newest cloud can be placed while the clock stands still.
TF_LEAD_NS = 200_000_000
# A node subscribes again once it has seen the publisher's quality of service.
MATCHING_SEC = 1.0


@dataclass(frozen=True)
class PlayerParameters(Parameters):
    bag: str = parameter("", "The bag's folder or file.")
    queries: str = parameter("", "A file of sentences to ask.")
    sensor_topics: tuple[str, ...] = parameter(("",), "The bag's sensor topics. The first has the scenes' stamps.")
    tf_topics: tuple[str, ...] = parameter(("",), "The bag's topics for /tf and /tf_static.")
    views_topic: str = parameter("", "The bag's topic for fused_views.")
    command_topic: str = parameter("", "The bag's topic of text or audio.")
    own_frames: tuple[str, ...] = parameter(("",), "Frames that the live node broadcasts, and the bag must not.")
    rate: float = parameter(1.0, "How much faster than real time to play.", 0.01, 1000)
    wait_sec: float = parameter(30.0, "How long the clock may stop before a sentence, for the newest cloud's scene.")
    slop_sec: float = parameter(0.0, "How far that scene's stamp may be from the newest reading's.")


class _Stopped(Exception):
    pass


class BagPlayer(Node):
    """After the bag's end the clock stands still, so the last scene can be asked about until Ctrl-C."""

    def __init__(self) -> None:
        super().__init__("player")
        self._settings = settings = declare(PlayerParameters, self)
        self._bag = bag = Bag(find_recording(Path(settings.bag)))
        self._queries: list[Query] = []
        if settings.queries:
            path = Path(settings.queries)
            own = [query for query in read_queries(path)[0] if bag.recording.is_called(query.bag)]
            self._queries = with_numbered_boxes(own, path.with_name(OBJECTS_FILE), bag)

        commands = settings.command_topic and named(bag, settings.command_topic, None)
        self._text_topic = commands if commands and bag.topics[commands].type in TEXT_TYPES else ""
        sound = with_audio_info(bag, commands) if commands and not self._text_topic else []
        self._outlets = {named(bag, name, None): self._outlet(name, name) for name in (*settings.sensor_topics, *sound)}
        self._needed = list(self._outlets.values())
        if settings.views_topic:
            self._outlets[settings.views_topic] = self._outlet(settings.views_topic, "fused_views")
        self._tf = self.create_publisher(TFMessage, "/tf", 100)
        self._tf_static = self.create_publisher(TFMessage, "/tf_static", _latched(100))
        self._clock_ticks = self.create_publisher(Clock, "/clock", 1)
        self._commands = self.create_publisher(String, "command", 10)
        self._answered = threading.Event()
        self.create_subscription(Answer, "grounding/answer", lambda _: self._answered.set(), 10)
        self._list = self.create_client(ListObjects, "list_objects")
        self._ground = self.create_client(GroundObject, "ground_object")

        self._now_ns, self._ticked_sec, self._question_id = bag.start_ns, 0.0, 0
        self._newest_stamp_ns: int | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self, timeout_sec: float) -> bool:
        self._stopping.set()
        self._thread.join(timeout_sec)
        self._bag.close()
        return not self._thread.is_alive()

    def _outlet(self, recorded: str, topic: str) -> Any:
        package, _, name = self._bag.topics[named(self._bag, recorded, None)].type.split("/")
        try:
            return self.create_publisher(getattr(import_module(f"{package}.msg"), name), topic, _latched(5))
        except (ImportError, AttributeError) as error:
            raise InputError(f"{recorded} carries {package}/{name}: install the recorder's own {package}.") from error

    def _run(self) -> None:
        try:
            self.get_logger().info("Waiting for the nodes to load their models.")
            self._wait(lambda: self._ground.service_is_ready() and self._list.service_is_ready())
            self._wait(lambda: all(outlet.get_subscription_count() for outlet in self._needed))
            self._wait(lambda: False, MATCHING_SEC)
            for time_ns, _, _, event in self._events():
                self._advance(time_ns)
                try:
                    self._ask(event) if isinstance(event, Query) else self._publish(event)
                except InputError as error:
                    self.get_logger().warning(str(error))
            self._advance(self._bag.end_ns)
            for line in self._bag.damage():
                self.get_logger().warning(line)
            self.get_logger().info("The bag has ended. The clock stands still, so you can ask about its last scene.")
            self._wait(lambda: False)
        except _Stopped:
            pass

    def _events(self) -> Iterator[tuple[int, bool, int, Record | Query]]:
        """By time, and sentences after the messages of their own time."""
        bag, settings = self._bag, self._settings
        waiting: list[tuple[int, bool, int, Record | Query]] = [
            (bag.end_ns if query.time_sec is None else bag.start_ns + round(query.time_sec * 1e9), True, number, query)
            for number, query in enumerate(self._queries)
        ]
        heapq.heapify(waiting)
        topics = [*self._outlets, *settings.tf_topics, *filter(None, [self._text_topic])]
        for number, record in enumerate(bag.records(topics), len(waiting)):
            lead_ns = TF_LEAD_NS if record.topic.name in settings.tf_topics else 0
            heapq.heappush(waiting, (record.time_ns - lead_ns, record.topic.name == self._text_topic, number, record))
            while waiting and waiting[0][0] < record.time_ns - TF_LEAD_NS:
                yield heapq.heappop(waiting)
        yield from sorted(waiting)

    def _advance(self, time_ns: int) -> None:
        """Let the clock run up to that time. What publishing took is made up for."""
        while self._now_ns < time_ns:
            step_ns = min(time_ns - self._now_ns, round(CLOCK_PERIOD_SEC * self._settings.rate * 1e9))
            self._ticked_sec += step_ns / 1e9 / self._settings.rate
            self._now_ns += step_ns
            self._tick(self._ticked_sec - time.monotonic())

    def _tick(self, after_sec: float) -> None:
        if self._stopping.wait(max(after_sec, 0)):
            raise _Stopped
        self._clock_ticks.publish(Clock(clock=Time(nanoseconds=self._now_ns).to_msg()))

    def _wait(self, condition: Callable[[], object], limit_sec: float = float("inf")) -> bool:
        """With the clock standing still."""
        deadline_sec = time.monotonic() + limit_sec
        while not (is_met := bool(condition())) and time.monotonic() < deadline_sec:
            self._tick(CLOCK_PERIOD_SEC)
        self._ticked_sec = time.monotonic()
        return is_met

    def _publish(self, record: Record) -> None:
        topic = record.topic.name
        if topic in self._settings.tf_topics:
            decode(record)  # names a damaged message, where rclpy would only fail
            message = deserialize_message(to_cdr(record), TFMessage)
            for transform in message.transforms:
                transform.header.frame_id = transform.header.frame_id.lstrip("/")
                transform.child_frame_id = transform.child_frame_id.lstrip("/")
            message.transforms = [t for t in message.transforms if t.child_frame_id not in self._settings.own_frames]
            (self._tf_static if topic.endswith("_static") else self._tf).publish(message)
        elif topic == self._text_topic:
            self._wait_for_scene()
            self._answered.clear()
            self._commands.publish(String(data=decode(record).data))
            self._wait(self._answered.is_set, self._settings.wait_sec)
        else:
            if topic == next(iter(self._outlets)):
                self._newest_stamp_ns = nanoseconds(decode(record).header.stamp)
            self._outlets[topic].publish(to_cdr(record))

    def _ask(self, query: Query) -> None:
        self._wait_for_scene()
        request = GroundObject.Request(sentence=query.text, reply_to=self._question_id if query.follow_up else 0)
        reply = self._ground.call_async(request)
        self._question_id = reply.result().question_id if self._wait(reply.done, self._settings.wait_sec) else 0

    def _wait_for_scene(self) -> None:
        settings, wanted_ns = self._settings, self._newest_stamp_ns
        if wanted_ns is None or not settings.wait_sec:
            return

        def has_caught_up() -> bool:
            reply = self._list.call_async(ListObjects.Request())
            if not self._wait(reply.done, settings.wait_sec) or not reply.result().success:
                return False
            return abs(nanoseconds(reply.result().header.stamp) - wanted_ns) <= settings.slop_sec * 1e9

        if not self._wait(has_caught_up, settings.wait_sec):
            self.get_logger().warning(f"The newest cloud has not become a scene in {settings.wait_sec:g} s.")
        self._newest_stamp_ns = None


def _latched(depth: int) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def main() -> int:
    return run_node(BagPlayer)
