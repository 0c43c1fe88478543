"""Perceive clouds in a process of its own.

On a thread, perception would take Python's lock from the grounding network at each of its many small steps, and
running out of memory would take the node down.
"""

import multiprocessing
import multiprocessing.resource_tracker
import os
import signal
import traceback
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import PointCloud2

import vg3d_core
from vg3d_core import ModelError, Scene, Vg3dError
from vg3d_core.io.messages import decode_views
from vg3d_core.io.pointcloud2 import decode_pointcloud2
from vg3d_core.placing import perceive_in_frame
from vg3d_msgs.msg import CameraViews

# Perception is always busy under a stream of clouds. It yields its core to a request.
NICENESS = 5


@dataclass(frozen=True, eq=False)
class Job:
    """One cloud to perceive.

    Attributes:
        message, views: the serialised input, and the CameraViews that belong to it, if any.
        transform: (4, 4) from the cloud's frame into the working frame.
        working_frame: empty for the cloud's own.
        previous: the scene to track from, if any.
    """

    message: bytes
    views: bytes | None
    transform: np.ndarray
    working_frame: str
    previous: Scene | None
    max_move_m: float


class PerceptionProcess:
    """Starts loading at once. One thread at a time may wait for it; any thread may close it."""

    message_type = PointCloud2
    topic, setting = "points", "the launch argument cloud_topic, or the remapping of 'points'"

    def __init__(self, grounder_options: dict[str, str]) -> None:
        self._options = grounder_options
        self._closed = False
        self._ready = False
        self._start()

    def wait_until_ready(self) -> None:
        if not self._ready:
            self._ready = self._exchange(None)

    def perceive(self, job: Job) -> Scene:
        if not self._process.is_alive() and not self._closed:
            self._start()
        self.wait_until_ready()
        return self._exchange(job)

    def close(self) -> None:
        self._closed = True
        self._process.kill()
        self._process.join()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, other_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(other_end, self._options), daemon=True)
        # A terminal sends Ctrl-C to the child too, which inherits this mask. Starting the tracker would lift it.
        multiprocessing.resource_tracker.ensure_running()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        self._process.start()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        os.setpriority(os.PRIO_PROCESS, self._process.pid or 0, os.nice(0) + NICENESS)
        other_end.close()
        self._ready = False

    def _exchange(self, job: Job | None) -> Any:
        try:
            if job is not None:
                self._connection.send(job)
            result = self._connection.recv()
        except (EOFError, OSError) as error:
            self._process.join()
            raise ModelError(
                f"The perception process ended with status {self._process.exitcode}, perhaps for lack of memory."
            ) from error
        if isinstance(result, Vg3dError):
            raise result
        return result


def _serve(connection: Connection, grounder_options: dict[str, Any]) -> None:
    import torch

    torch.set_num_threads(max(1, min(torch.get_num_threads(), (os.cpu_count() or 1) - 1)))  # one core answers
    try:
        try:
            grounder = vg3d_core.Grounder(**grounder_options)
            grounder.warm_up_perception()
        except Vg3dError as error:
            connection.send(error)
            return
        connection.send(True)
        while True:
            connection.send(_perceive(grounder, connection.recv()))
    except (EOFError, ConnectionError):
        return  # the node has ended


def _perceive(grounder: "vg3d_core.Grounder", job: Job) -> Scene | Vg3dError:
    try:
        message = deserialize_message(job.message, PointCloud2)
        cloud = decode_pointcloud2(message)
        if job.views:
            cloud.views = decode_views(deserialize_message(job.views, CameraViews))
        source = message.header.frame_id.lstrip("/")
        return perceive_in_frame(
            grounder, cloud, source, job.working_frame, job.transform, job.previous, job.max_move_m
        )
    except Vg3dError as error:
        return error
    except Exception as error:
        traceback.print_exc()
        return ModelError(f"Perception failed with {error!r}.")
