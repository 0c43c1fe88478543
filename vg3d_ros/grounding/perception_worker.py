"""Turn the newest cloud into a scene on a thread of its own, so that the node stays responsive."""

import re
import threading
import time
import traceback
from dataclasses import dataclass

import numpy as np
from rclpy.impl.rcutils_logger import RcutilsLogger
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from vg3d_core import Grounder, Scene, Vg3dError
from vg3d_ros.grounding.working_frame import WorkingFrame


@dataclass(frozen=True, eq=False)
class Observation:
    """The scene of one cloud.

    Attributes:
        header: the scene's frame and the cloud's stamp.
        viewpoint: (3,) the sensor's origin in metres, if known.
        arrival_sec: when the cloud arrived, by `time.monotonic()`.
    """

    scene: Scene
    header: Header
    viewpoint: np.ndarray | None
    arrival_sec: float


@dataclass(frozen=True)
class NoScene:
    """Why there is nothing to answer from, for a person."""

    reason: str


class PerceptionWorker:
    """At most one cloud waits: a newer one replaces it.

    Attributes:
        latest: what came of the last cloud, or None before the first. A failure replaces the scene before it,
            which may no longer be true.
    """

    def __init__(self, grounder: Grounder, working_frame: WorkingFrame, logger: RcutilsLogger) -> None:
        self.latest: Observation | NoScene | None = None
        self._grounder, self._working_frame, self._logger = grounder, working_frame, logger
        self._waiting: tuple[PointCloud2, float] | None = None
        self._stopping = False
        self._changed = threading.Condition()
        self._last_logged = ""
        self._thread = threading.Thread(target=self._run, name="perception", daemon=True)
        self._thread.start()

    def submit(self, message: PointCloud2) -> None:
        with self._changed:
            if self.latest is None:
                self.latest = NoScene("The first cloud is still being perceived. Ask again in a few seconds.")
            self._waiting = message, time.monotonic()
            self._changed.notify()

    def stop(self, timeout_sec: float) -> bool:
        """Returns False if the thread is still busy with a cloud, which cannot be interrupted."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(timeout_sec)
        return not self._thread.is_alive()

    def _run(self) -> None:
        while (work := self._take()) is not None:
            try:
                self.latest = self._observe(*work)
            except Vg3dError as error:
                self._fail(str(error))
            except Exception as error:
                self._fail(f"Perception failed with {error!r}.", details="\n" + traceback.format_exc())

    def _take(self) -> tuple[PointCloud2, float] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting is not None or self._stopping)
            work, self._waiting = self._waiting, None
            return None if self._stopping else work

    def _observe(self, message: PointCloud2, arrival_sec: float) -> Observation:
        placed = self._working_frame.place(message)
        scene = self._grounder.perceive(placed.cloud, up=placed.up)
        if self._is_news(text := f"Ready: {len(scene.objects)} objects in '{placed.header.frame_id}'."):
            self._logger.info(text)
        return Observation(scene, placed.header, placed.viewpoint, arrival_sec)

    def _fail(self, cause: str, details: str = "") -> None:
        reason = f"The latest cloud could not be used. {cause}"
        if self._is_news(reason):
            self._logger.warning(reason + details)
        self.latest = NoScene(reason)

    def _is_news(self, text: str) -> bool:
        """False if only the numbers differ from the last text, so that a stream of clouds does not flood the log."""
        previous, self._last_logged = self._last_logged, re.sub(r"\d[\d.,]*", "", text)
        return previous != self._last_logged
