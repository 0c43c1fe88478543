"""Keep the scene of the newest cloud, or the reason why there is none."""

import math
import threading
import time
from dataclasses import dataclass

from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from vg3d_core import InputError, Scene, Vg3dError
from vg3d_ros.conversions import nanoseconds
from vg3d_ros.diagnostics import Health
from vg3d_ros.grounding.parameters import GroundingParameters
from vg3d_ros.grounding.perception import Job, PerceptionProcess
from vg3d_ros.grounding.views import ViewInbox, header_of
from vg3d_ros.log import NewsLog
from vg3d_ros.subscription import MatchedSubscription
from vg3d_ros.transforms import Transforms
from vg3d_ros.worker import NewestWorker

# A stamp further than this from the node's clock is by another clock, as in a bag played without use_sim_time.
SAME_CLOCK_SEC = 30
NOT_ACTIVE = "The node is not active."


@dataclass(frozen=True, eq=False)
class Observation:
    """The scene of one cloud.

    Attributes:
        header: the scene's frame and the cloud's stamp.
        number: grows with each cloud that arrives.
        taken_ns: when the cloud was taken, by the node's clock.
        perception_sec: how long it took to become a scene.
    """

    scene: Scene
    header: Header
    number: int
    taken_ns: int
    perception_sec: float


@dataclass(frozen=True)
class NoScene:
    """Why there is nothing to answer from, for a person."""

    reason: str


class SceneSource:
    """Perceives the newest cloud in the background. A failure replaces the scene before it, which may be untrue now.

    Attributes:
        received: the number of the newest cloud.
    """

    def __init__(
        self, node: Node, settings: GroundingParameters, transforms: Transforms, perception: PerceptionProcess
    ) -> None:
        self.received = 0
        self._node, self._settings, self._transforms, self._perception = node, settings, transforms, perception
        self._working_frame = settings.working_frame.lstrip("/")
        self._latest: Observation | NoScene | None = None
        self._cleared_up_to = 0
        self._lock = threading.Lock()
        self._busy_since_sec: float | None = None
        self._perception_sec = 0.0
        self._log = NewsLog(node.get_logger())
        self._worker = NewestWorker(self._perceive, node.get_logger())
        self._views: ViewInbox | None = None
        self._clouds: MatchedSubscription | None = None

    def listen(self) -> None:
        self._latest = None
        self._views = ViewInbox(self._node)
        self._clouds = MatchedSubscription(
            self._node,
            PointCloud2,
            "points",
            self._receive,
            reliability=self._settings.reliability,
            raw=True,
            setting="the launch argument cloud_topic, or the remapping of 'points'",
        )

    def stop_listening(self) -> None:
        if self._clouds and self._views:
            self._clouds.destroy()
            self._views.destroy()
        self._clouds = self._views = None
        self.clear(NOT_ACTIVE)

    def close(self, timeout_sec: float) -> bool:
        """Returns False if the worker thread is still waiting for a transform."""
        self.stop_listening()
        self._perception.close()
        return self._worker.stop(timeout_sec)

    def clear(self, reason: str) -> None:
        """Forget the scene, and every cloud that has arrived so far."""
        with self._lock:
            self._latest, self._cleared_up_to = NoScene(reason), self.received

    def current(self) -> Observation | NoScene:
        latest, limit_sec = self._latest, self._settings.max_scene_age_sec
        if self._clouds is None:
            return NoScene(NOT_ACTIVE)
        if latest is None:
            first = "The first cloud is still being perceived. Ask again in a few seconds."
            return NoScene(first if self._clouds.count else self._clouds.explain_silence())
        if isinstance(latest, Observation) and limit_sec:
            age_sec = (self._node.get_clock().now().nanoseconds - latest.taken_ns) / 1e9
            # Even under a steady stream a scene gets this old: its own perception, then its successor's.
            if age_sec > limit_sec + 2 * latest.perception_sec:
                return NoScene(
                    f"The scene is too old: its cloud on {self._clouds.topic_name} was taken {age_sec:.0f} s ago, and "
                    f"the parameter max_scene_age_sec is {limit_sec:g}. Check the sensor and its clock, or set the "
                    "parameter to 0 for a map that is published once."
                )
        return latest

    def input_health(self) -> Health:
        if self._clouds is None:
            return Health(Health.OK, NOT_ACTIVE)
        is_expected = self._settings.max_scene_age_sec or not self._clouds.count
        return self._clouds.health() if is_expected else self._clouds.health(silent_after_sec=math.inf)

    def scene_health(self) -> Health:
        current = self.current()
        if isinstance(current, Observation):
            return Health(
                Health.OK, "Ready.", {"objects": len(current.scene.objects), "frame": current.header.frame_id}
            )
        if self._clouds is None or self._latest is None:
            return Health(Health.OK, "No scene yet.")  # input_health reports a silent topic
        return Health(Health.WARN, current.reason, is_logged=current is self._latest)

    def perception_health(self) -> Health:
        since_sec, limit_sec = self._busy_since_sec, self._settings.slow_perception_sec
        seconds = max(self._perception_sec, 0 if since_sec is None else time.monotonic() - since_sec)
        values = {"seconds": round(seconds, 3), "skipped_clouds": self._worker.dropped}
        if seconds > limit_sec:
            advice = "Use a smaller cloud or a GPU, or raise the parameter slow_perception_sec."
            return Health(Health.WARN, f"Perception is slow: a cloud takes {seconds:.1f} s. {advice}", values)
        return Health(Health.OK, "Fast enough.", values)

    def _receive(self, cloud: bytes) -> None:
        self.received += 1
        self._worker.submit((cloud, self.received, self._node.get_clock().now().nanoseconds))

    def _perceive(self, arrival: tuple[bytes, int, int]) -> None:
        cloud, number, arrival_ns = arrival
        if number <= self._cleared_up_to:
            return
        result: Observation | NoScene
        try:
            result = self._observe(cloud, number, arrival_ns)
        except Exception as error:
            cause = str(error) if isinstance(error, Vg3dError) else f"It caused {error!r}."
            result = NoScene(f"The latest cloud could not be used. {cause}")
        self._busy_since_sec = None
        with self._lock:
            if number <= self._cleared_up_to:
                return
            if isinstance(result, NoScene):
                self._log.warning(result.reason)
            else:
                self._log.info(f"Ready: {len(result.scene.objects)} objects in '{result.header.frame_id}'.")
            self._latest = result

    def _observe(self, cloud: bytes, number: int, arrival_ns: int) -> Observation:
        header, inbox = header_of(cloud), self._views
        source = header.frame_id.lstrip("/")
        if not source:
            raise InputError("The cloud's header has no frame_id.")
        frame = self._working_frame or source
        views = inbox.views_of(header) if inbox else None
        setting = "the parameter working_frame (empty, or working_frame:=none at launch, means the cloud's own frame)"
        transform = self._transforms.look_up(frame, source, header.stamp, self._settings.tf_timeout_sec, setting)

        self._busy_since_sec = start_sec = time.monotonic()
        scene = self._perception.perceive(Job(cloud, views, transform, self._working_frame))
        self._perception_sec = time.monotonic() - start_sec

        stamp_ns = nanoseconds(header.stamp)
        taken_ns = stamp_ns if max(arrival_ns - SAME_CLOCK_SEC * 1e9, 0) < stamp_ns < arrival_ns else arrival_ns
        placed = Header(frame_id=frame, stamp=header.stamp)
        return Observation(scene, placed, number, taken_ns, self._perception_sec)
