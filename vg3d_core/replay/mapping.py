"""The fusion node, in bag time."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from vg3d_core.fusion import VoxelMap
from vg3d_core.fusion.grouping import Grouping, Reading
from vg3d_core.fusion.placement import Placement
from vg3d_core.parameters.fusion import FusionParameters
from vg3d_core.replay import synchronizer
from vg3d_core.replay.tf_tree import TfTree
from vg3d_core.replay.turns import Turns
from vg3d_core.scene import Cloud


class Mapping:
    """Fuses the sensors' messages.

    Args:
        answer_frame: the working frame of the stage that follows.
        deliver: takes a map, as a function that returns its cloud, with its frame, its stamp and the time.

    Attributes:
        updates, update_sec: how many updates were made, and how long they took in all.
    """

    def __init__(
        self,
        settings: FusionParameters,
        tf: TfTree,
        answer_frame: str,
        deliver: Callable[[Callable[[], Cloud], str, Any, int], None],
        report: Callable[[str], None],
    ) -> None:
        self.updates, self.update_sec = 0, 0.0
        self.uses_tf = bool(settings.working_frame) or len((*settings.cloud_topics, *settings.depth_topics)) > 1
        self._settings, self._deliver, self._report = settings, deliver, report
        self._now_ns = self._published_ns = self._fused_ns = 0
        self._grouping = Grouping(settings, synchronizer, self._on_group)
        self._placement = Placement(tf.look_up, settings, lambda: self._now_ns / 1e9)
        self._turns = Turns(self._fuse, self._fail, settings.tf_timeout_sec, 1 / settings.max_rate_hz)
        self._map = VoxelMap(settings.map_settings())
        self._unpublished_stamp: Any = None
        self._failure: str | None = None
        self._heard: dict[str, int] = {}
        self._has_grouped = False
        # A map that must wait for a transform may be the one that a query gets. Any other is made on demand.
        self._publishes_on_timer = answer_frame.lstrip("/") not in ("", settings.working_frame.lstrip("/"))
        VoxelMap.warm_up()

    @property
    def obstacle(self) -> str | None:
        """Why no readings enter the map, if that is known."""
        if self._has_grouped or max(self._heard.values(), default=0) < 2:
            return self._turns.obstacle or self._failure
        settings = self._settings
        if silent := [t for t in (*settings.sensor_topics, *settings.camera_info_topics) if t not in self._heard]:
            return f"Nothing is fused until all inputs arrive. Silent until then: {', '.join(silent)}."
        return (
            f"The stamps of {', '.join(settings.sensor_topics)} never match. Give the publishers one clock, or raise "
            f"the parameter image_slop_sec ({settings.image_slop_sec:g}) or sensor_slop_sec "
            f"({settings.sensor_slop_sec:g})."
        )

    def take(self, topic: str, message: Any, now_ns: int) -> None:
        self._now_ns = now_ns
        self._heard[topic] = self._heard.get(topic, 0) + 1
        if topic in self._settings.camera_info_topics:
            self._grouping.receive_info(topic, message)
        else:
            self._grouping.receive(topic, message)

    def advance(self, now_ns: int) -> None:
        self._now_ns = now_ns
        self._turns.advance(now_ns)
        if self._publishes_on_timer and now_ns >= self._published_ns + 1e9 / self._settings.publish_rate_hz:
            self.publish(now_ns)

    def retry(self, now_ns: int) -> None:
        self._turns.retry(now_ns)

    def publish(self, now_ns: int, is_end: bool = False) -> None:
        """Deliver the map if it has changed. At the end, readings that wait for their turn get it first."""
        if is_end:
            self._turns.advance(now_ns + round(1e9 / self._settings.max_rate_hz))
        if self._unpublished_stamp is not None:
            stamp, self._unpublished_stamp, self._published_ns = self._unpublished_stamp, None, now_ns
            cloud = self._as_published()
            self._deliver(lambda: cloud, self._placement.frame_id, stamp, self._fused_ns)

    def _on_group(self, readings: list[Reading]) -> None:
        self._has_grouped = True
        if self.uses_tf:
            self._turns.submit(readings, self._now_ns)
        else:  # each update would replace the map, so only those are made that a query needs
            header = readings[0].header
            self._deliver(partial(self._map_of, readings), header.frame_id, header.stamp, self._now_ns)

    def _map_of(self, readings: list[Reading]) -> Cloud:
        self._update(readings)
        return self._as_published()

    def _as_published(self) -> Cloud:
        """The node's message holds float32, and even that rounding can change a segment."""
        cloud = self._map.cloud()
        return Cloud(cloud.xyz.astype(np.float32), cloud.rgb, views=cloud.views)

    def _fuse(self, readings: list[Reading]) -> None:
        self._update(readings)
        self._unpublished_stamp = max(readings, key=lambda reading: reading.stamp_ns).header.stamp
        self._failure, self._fused_ns = None, self._now_ns

    def _update(self, readings: list[Reading]) -> None:
        start_sec = time.perf_counter()
        frames = self._placement.place(readings)
        if self._placement.may_have_moved():
            self._map.clear()
        self._map.update(*frames)
        self.updates += 1
        self.update_sec += time.perf_counter() - start_sec

    def _fail(self, cause: str) -> None:
        self._failure = cause
        self._report(cause)
