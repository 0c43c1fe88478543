"""From a bag's messages to the cloud that the grounding node would be answering from."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from vg3d_core.errors import InputError
from vg3d_core.io.messages import decode_views, nanoseconds
from vg3d_core.io.pointcloud2 import decode_pointcloud2
from vg3d_core.parameters.grounding import GroundingParameters
from vg3d_core.replay.bags.decoding import decode
from vg3d_core.replay.bags.records import Record
from vg3d_core.replay.mapping import Mapping
from vg3d_core.replay.tf_tree import TfTree
from vg3d_core.replay.topics import Sensors
from vg3d_core.replay.turns import Turns
from vg3d_core.scene import Cloud
from vg3d_core.staleness import taken_ns, why_too_old


@dataclass(frozen=True, eq=False)
class Sighting:
    """A cloud that is decoded only if a query needs it.

    Attributes:
        source, frame: the cloud's own frame, and that of the answers.
        transform: (4, 4) from the one into the other.
        taken_ns: when it was taken, by the recorder's clock.
    """

    decode: Callable[[], Cloud]
    source: str
    stamp: Any
    taken_ns: int
    frame: str = ""
    transform: np.ndarray = field(default_factory=lambda: np.eye(4))


@dataclass(frozen=True)
class NoScene:
    """`is_fault` is False if the cause lies only in the query's time."""

    reason: str
    is_fault: bool = False


class Feed:
    """Holds a few messages, the last minute of TF and the map, however long the bag is.

    Attributes:
        topics: those whose records it takes.
        mapping: the fusion stage, if there is one.
    """

    def __init__(self, sensors: Sensors, settings: GroundingParameters, report: Callable[[str], None]) -> None:
        self.tf = TfTree()
        self._sensors, self._settings, self._report = sensors, settings, report
        self._latest: Sighting | NoScene | None = None
        self._views: deque[Any] = deque(maxlen=3)
        self._placing = Turns(self._place, self._fail, settings.tf_timeout_sec)
        self.mapping = None
        if sensors.is_fused:
            self.mapping = Mapping(sensors.fusion, self.tf, settings.working_frame, self._submit, report)
        uses_tf = settings.working_frame or settings.viewpoint_frame or (self.mapping and self.mapping.uses_tf)
        self.topics = [name for name in sensors.names if uses_tf or name not in sensors.tf]

    def take(self, record: Record, now_ns: int) -> None:
        topic = record.topic.name
        self._advance(now_ns)
        try:
            message = decode(record)
            if topic in self._sensors.tf:
                self.tf.add(message, is_static=topic.endswith("_static"))
                if self.mapping:
                    self.mapping.retry(now_ns)
                self._placing.retry(now_ns)
            elif topic == self._sensors.views:
                self._views.append(message)
            elif self.mapping:
                self.mapping.take(topic, message, now_ns)
            else:
                self._submit(partial(self._decode, message), message.header.frame_id, message.header.stamp, now_ns)
        except InputError as error:
            if not self.mapping and topic in self._sensors.fusion.cloud_topics:
                self._fail(str(error))
            else:
                self._report(str(error))

    def current(self, now_ns: int, is_end: bool) -> Sighting | NoScene:
        """`is_end` says that no more messages will come."""
        self._advance(now_ns)
        if self.mapping:
            self.mapping.publish(now_ns, is_end)
        topic = self._sensors.fusion.sensor_topics[0]
        obstacle = self._placing.obstacle or (self.mapping and self.mapping.obstacle)
        if self._latest is None:
            return NoScene(obstacle or f"No cloud had arrived on {topic} by then.", is_fault=bool(obstacle))
        if isinstance(self._latest, Sighting):
            age_sec = (now_ns - self._latest.taken_ns) / 1e9
            if reason := why_too_old(age_sec, 0, self._settings.max_scene_age_sec, topic):
                return NoScene(f"{reason} {obstacle or ''}".strip())
        return self._latest

    def _advance(self, now_ns: int) -> None:
        if self.mapping:
            self.mapping.advance(now_ns)
        self._placing.advance(now_ns)

    def _decode(self, message: Any) -> Cloud:
        cloud = decode_pointcloud2(message)
        for views in self._views:
            if views.header == message.header:
                cloud.views = decode_views(views)
        return cloud

    def _submit(self, decode: Callable[[], Cloud], frame_id: str, stamp: Any, now_ns: int) -> None:
        sighting = Sighting(decode, frame_id.lstrip("/"), stamp, taken_ns(nanoseconds(stamp), now_ns))
        self._placing.submit(sighting, now_ns)

    def _place(self, sighting: Sighting) -> None:
        frame = self._settings.working_frame.lstrip("/") or sighting.source
        self._latest = replace(sighting, frame=frame, transform=self.tf.look_up(frame, sighting.source, sighting.stamp))

    def _fail(self, cause: str) -> None:
        self._latest = NoScene(f"The latest cloud could not be used. {cause}", is_fault=True)
        self._report(cause)
