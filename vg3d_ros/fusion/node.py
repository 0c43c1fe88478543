"""The fusion node: a worker thread fuses the newest readings, and publishes the map while they keep coming."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rclpy.node import Node
from std_srvs.srv import Trigger

from vg3d_core import InputError
from vg3d_core.fusion import Frame, VoxelMap
from vg3d_core.fusion.grouping import Reading
from vg3d_core.fusion.placement import Placement
from vg3d_core.parameters.fusion import FusionParameters
from vg3d_ros.diagnostics import Diagnostics, Health
from vg3d_ros.fusion.inputs import Inputs
from vg3d_ros.fusion.map_publisher import MapPublisher
from vg3d_ros.parameters import declare
from vg3d_ros.run import steady_timer
from vg3d_ros.subscription import SILENT_AFTER_SEC
from vg3d_ros.transforms import Transforms
from vg3d_ros.worker import NewestWorker

SLOW_UPDATE_SEC = 1.0


class FusionNode(Node):
    def __init__(self) -> None:
        super().__init__("fusion")
        self._settings = settings = declare(FusionParameters, self)
        VoxelMap.warm_up()
        self._map = VoxelMap(settings.map_settings())
        self._map_lock = threading.Lock()
        self._is_unpublished, self._next_turn_sec = False, 0.0
        self._resets = self._received = self._fused = 0
        self._outcome, self._outcome_sec = Health(Health.OK, "Waiting for the first reading."), time.monotonic()

        self._placement = Placement(Transforms(self).look_up, settings, time.monotonic)
        self._publisher = MapPublisher(self)
        self._worker: NewestWorker[Callable[[], None]] = NewestWorker(lambda job: job(), self.get_logger())
        diagnostics = Diagnostics(self)
        self._inputs = Inputs(self, settings, diagnostics, self._on_readings)
        diagnostics.add("map", self._health)
        steady_timer(self, 1 / settings.publish_rate_hz, lambda: self._worker.submit(self._publish, "publish"))
        self.create_service(Trigger, "fusion/reset", self._on_reset)

    def stop(self, timeout_sec: float) -> bool:
        return self._worker.stop(timeout_sec)

    def _on_readings(self, readings: list[Reading]) -> None:
        self._received += 1
        self._worker.submit(partial(self._fuse, readings, self._resets), "fuse")

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._inputs.restart()
        with self._map_lock:
            voxels, stamp_ns = len(self._map), self._map.stamp_ns
            self._map.clear()
            self._resets += 1
            self._is_unpublished = False
            if stamp_ns is not None:
                self._publisher.publish(self._map, self._placement.frame_id, stamp_ns)
        return Trigger.Response(success=True, message=f"Cleared {voxels:,} voxels.")

    def _fuse(self, readings: list[Reading], resets: int) -> None:
        # A late turn may be made up for, or a camera at just this rate would lose frames.
        self._next_turn_sec = max(self._next_turn_sec + 1 / self._settings.max_rate_hz, time.monotonic())
        try:
            frames = self._placement.place(readings)
            with self._map_lock:
                if resets == self._resets:  # readings from before a reset must not refill the map
                    self._outcome = self._update(frames)
        except InputError as error:
            self._outcome = Health(Health.ERROR, str(error))
        self._outcome_sec = time.monotonic()
        time.sleep(max(self._next_turn_sec - time.monotonic(), 0))

    def _update(self, frames: list[Frame]) -> Health:
        start_sec = time.monotonic()
        if self._placement.may_have_moved():
            self._map.clear()
        seen = self._map.update(*frames)
        self._is_unpublished = True
        self._fused += 1

        took_sec = time.monotonic() - start_sec
        values = {"update_ms": round(took_sec * 1000)}
        if not seen:
            advice = "Check that the points are in metres, and the parameters max_range_m and workspace_*_m."
            return Health(Health.WARN, f"No point lies within the range and workspace limits. {advice}", values)
        if took_sec > SLOW_UPDATE_SEC:
            advice = "Lower the sensors' resolution or the parameter max_voxels."
            return Health(Health.WARN, f"Fusion is slow: an update took {took_sec:.1f} s. {advice}", values)
        return Health(Health.OK, f"Fusing in '{self._placement.frame_id}'.", values)

    def _publish(self) -> None:
        with self._map_lock:
            if self._is_unpublished and self._map.stamp_ns is not None:
                self._is_unpublished = False
                self._publisher.publish(self._map, self._placement.frame_id, self._map.stamp_ns)

    def _health(self) -> Health:
        health, idle_sec = self._outcome, time.monotonic() - self._outcome_sec
        if health.level == Health.OK and idle_sec > SILENT_AFTER_SEC:
            health = Health(Health.WARN, f"Nothing was fused for {idle_sec:.0f} s, so the map is not published.")
        counts = {"voxels": len(self._map), "received": self._received, "fused": self._fused}
        return replace(health, values={**health.values, **counts})
