"""Keep the scene of the newest cloud, or the reason why there is none."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from rclpy.node import Node
from std_msgs.msg import Header

from vg3d_core import InputError, Scene, SceneObject, Vg3dError
from vg3d_core.io.messages import nanoseconds
from vg3d_core.naming.teaching import teach
from vg3d_core.parameters.grounding import GroundingParameters
from vg3d_core.staleness import taken_ns, why_too_old
from vg3d_core.tracking import start_afresh
from vg3d_msgs.msg import SceneChanges
from vg3d_ros.diagnostics import Health
from vg3d_ros.grounding.detections import DetectionReader
from vg3d_ros.grounding.perception import Job, PerceptionProcess
from vg3d_ros.grounding.views import ViewInbox, header_of
from vg3d_ros.log import NewsLog
from vg3d_ros.subscription import MatchedSubscription
from vg3d_ros.transforms import Transforms
from vg3d_ros.worker import NewestWorker

NOT_ACTIVE = "The node is not active."
CHANGE_KINDS = ("added", "moved", "removed", "hidden")


@dataclass(frozen=True, eq=False)
class Observation:
    """The scene of one cloud.

    Attributes:
        header: the scene's frame and the cloud's stamp.
        number: grows with each cloud that arrives.
        taken_ns: when the cloud was taken, by the node's clock.
    """

    scene: Scene
    header: Header
    number: int
    taken_ns: int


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
        self,
        node: Node,
        settings: GroundingParameters,
        transforms: Transforms,
        perception: PerceptionProcess | DetectionReader,
        report_changes: Callable[[SceneChanges], object],
        prepare: Callable[[Scene], None],
    ) -> None:
        self.received = 0
        self._node, self._settings, self._transforms, self._perception = node, settings, transforms, perception
        self._working_frame = settings.working_frame.lstrip("/")
        self._latest: Observation | NoScene | None = None
        self._previous: Observation | None = None
        self._lessons: dict[int, str] = {}
        self._report_changes, self._prepare = report_changes, prepare
        self._cleared_up_to = 0
        self._lock = threading.Lock()
        self._busy_since_sec: float | None = None
        self._perception_sec = self._segmenting_sec = 0.0
        self._log = NewsLog(node.get_logger())
        self._worker = NewestWorker(self._perceive, node.get_logger())
        self._views: ViewInbox | None = None
        self._clouds: MatchedSubscription | None = None

    def listen(self) -> None:
        self._latest = None
        self._views = ViewInbox(self._node)
        self._clouds = MatchedSubscription(
            self._node,
            self._perception.message_type,
            self._perception.topic,
            self._receive,
            reliability=self._settings.reliability,
            raw=True,
            setting=self._perception.setting,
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
        """Forget the scene, and every cloud that has arrived so far. Taught names stay with their objects."""
        with self._lock:
            self._latest, self._cleared_up_to = NoScene(reason), self.received
            self._previous = self._previous and replace(self._previous, scene=start_afresh(self._previous.scene))

    def teach(self, object_id: int, name: str) -> SceneObject:
        """Name an object of the current scene, for this scene and the later ones."""
        with self._lock:
            if isinstance(current := self.current(), NoScene):
                raise InputError(current.reason)
            scene = teach(current.scene, object_id, name)
            self._latest = self._previous = replace(current, scene=scene)
            self._lessons.pop(object_id, None)  # the newest lesson comes last
            self._lessons[object_id] = name
        return next(obj for obj in scene.objects if obj.id == object_id)

    def current(self) -> Observation | NoScene:
        latest, limit_sec = self._latest, self._settings.max_scene_age_sec
        if self._clouds is None:
            return NoScene(NOT_ACTIVE)
        if latest is None:
            first = "The first cloud is still being perceived. Ask again in a few seconds."
            return NoScene(first if self._clouds.count else self._clouds.explain_silence())
        if isinstance(latest, Observation):
            age_sec = (self._node.get_clock().now().nanoseconds - latest.taken_ns) / 1e9
            if reason := why_too_old(age_sec, self._recent_sec(), limit_sec, self._clouds.topic_name):
                return NoScene(reason)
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

    def _recent_sec(self) -> float:
        """How long the next cloud may take. That an unchanged one was quick says nothing of a changed one."""
        return max(self._perception_sec, self._segmenting_sec)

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
                self._previous = result = self._with_lessons(result)
                if changes := result.scene.changes:
                    ids = {name: list(map(int, getattr(changes, name))) for name in CHANGE_KINDS}
                    self._report_changes(SceneChanges(header=result.header, **ids))
            self._latest = result

    def _with_lessons(self, observation: Observation) -> Observation:
        """A name that was taught while this cloud was being perceived has not been tracked into it."""
        if self._previous and self._previous.header.frame_id != observation.header.frame_id:
            self._lessons.clear()  # the ids have started again
        scene = observation.scene
        ids = {obj.id for obj in scene.objects}
        for number in [number for number in self._lessons if number in ids]:
            scene = teach(scene, number, self._lessons.pop(number))
        return replace(observation, scene=scene)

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
        last = self._previous
        previous = replace(last.scene, cloud=None) if last and last.header.frame_id == frame else None
        job = Job(cloud, views, transform, self._working_frame, previous, self._settings.max_move_m)
        scene = self._perception.perceive(job)
        self._prepare(scene)
        self._perception_sec = time.monotonic() - start_sec
        if scene.changes.segmented:
            self._segmenting_sec = self._perception_sec

        placed = Header(frame_id=frame, stamp=header.stamp)
        return Observation(scene, placed, number, taken_ns(nanoseconds(header.stamp), arrival_ns))
