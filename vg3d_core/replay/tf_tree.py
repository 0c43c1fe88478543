"""A bag's transforms so far, looked up by tf2's rules: interpolated, and never extrapolated."""

from array import array
from bisect import bisect_left
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from vg3d_core.errors import InputError
from vg3d_core.io.messages import nanoseconds, pose_matrix
from vg3d_core.transforms import HISTORY_SEC, MissingTransform, explain_missing

# A link whose stamps fall back by more than this has started again, as when a simulation is reset.
_RESTART_NS = 10**9
_FRAME_OPTION = "--frame (--frame none keeps the cloud's own frame)"


class _Link:
    """A frame's poses in its parent, by rising stamp. A static link has one."""

    def __init__(self, parent: str, is_static: bool) -> None:
        self.parent, self.is_static = parent, is_static
        self.stamps_ns = array("q")
        self._poses = array("d")  # x, y, z and a quaternion each: a minute of a robot's messages would take 100 MB

    def add(self, stamp_ns: int, transform: Any) -> None:
        at = bisect_left(self.stamps_ns, stamp_ns)
        if stamp_ns not in self.stamps_ns[at : at + 1]:
            t, q = transform.translation, transform.rotation
            self.stamps_ns.insert(at, stamp_ns)
            self._poses[7 * at : 7 * at] = array("d", (t.x, t.y, t.z, q.x, q.y, q.z, q.w))
        if self.stamps_ns[-1] - self.stamps_ns[0] > (HISTORY_SEC + 1) * 10**9:
            old = bisect_left(self.stamps_ns, self.stamps_ns[-1] - HISTORY_SEC * 10**9)
            del self.stamps_ns[:old], self._poses[: 7 * old]

    def covers(self, stamp_ns: int) -> bool:
        return self.is_static or self.stamps_ns[0] <= stamp_ns <= self.stamps_ns[-1]

    def pose_at(self, stamp_ns: int) -> np.ndarray:
        at = 0 if self.is_static else bisect_left(self.stamps_ns, stamp_ns)
        pose = self._matrix(at)
        if not self.is_static and self.stamps_ns[at] != stamp_ns:
            before = self._matrix(at - 1)
            share = (stamp_ns - self.stamps_ns[at - 1]) / (self.stamps_ns[at] - self.stamps_ns[at - 1])
            pose[:3, :3] = Slerp([0, 1], Rotation.from_matrix([before[:3, :3], pose[:3, :3]]))(share).as_matrix()
            pose[:3, 3] += (1 - share) * (before[:3, 3] - pose[:3, 3])
        return pose

    def _matrix(self, at: int) -> np.ndarray:
        return pose_matrix(self._poses[7 * at : 7 * at + 3], self._poses[7 * at + 3 : 7 * at + 7])


class TfTree:
    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    @property
    def frames(self) -> set[str]:
        return {*self._links, *(link.parent for link in self._links.values())}

    def add(self, message: Any, is_static: bool) -> None:
        """Take a TFMessage."""
        for stamped in message.transforms:
            parent, child = stamped.header.frame_id.lstrip("/"), stamped.child_frame_id.lstrip("/")
            stamp_ns, link = nanoseconds(stamped.header.stamp), self._links.get(child)
            if not parent or not child or parent == child:
                continue
            goes_on = link and not (is_static or link.is_static) and link.parent == parent
            if link is None or not goes_on or stamp_ns < link.stamps_ns[-1] - _RESTART_NS:
                link = self._links[child] = _Link(parent, is_static)
            link.add(stamp_ns, stamped.transform)

    def look_up(
        self, target: str, source: str, stamp: Any, timeout_sec: float = 0, setting: str = _FRAME_OPTION
    ) -> np.ndarray:
        """The (4, 4) matrix that takes points from `source` into `target`. A stamp of zero means the latest.

        It cannot wait. It raises MissingTransform if later transforms may help, and else an InputError.
        """
        target, source = target.lstrip("/"), source.lstrip("/")
        if not source:
            raise InputError("The message's header has no frame_id.")

        def missing(cause: str) -> MissingTransform:
            return MissingTransform(f"{explain_missing(target, source, self.frames, cause)}, or change {setting}.")

        chains = [self._ancestry(source), self._ancestry(target)]
        meeting = next((frame for frame in chains[0] if frame in chains[1]), None)
        if meeting is None:
            raise missing("they are in TF trees that are not connected")
        paths = [{frame: self._links[frame] for frame in chain[: chain.index(meeting)]} for chain in chains]
        moving = {frame: link for frame, link in (paths[0] | paths[1]).items() if not link.is_static}
        stamp_ns = max(nanoseconds(stamp), 0) or min((link.stamps_ns[-1] for link in moving.values()), default=0)
        for frame, link in moving.items():
            if not link.covers(stamp_ns):
                first, last, wanted = (f"{ns / 1e9:.3f}" for ns in (link.stamps_ns[0], link.stamps_ns[-1], stamp_ns))
                error = missing(f"'{frame}' has transforms stamped from {first} to {last}, but none around {wanted}")
                raise error if stamp_ns > link.stamps_ns[-1] else InputError(str(error))
        poses = [np.eye(4), np.eye(4)]
        for side, path in enumerate(paths):
            for link in path.values():
                poses[side] = link.pose_at(stamp_ns) @ poses[side]
        return np.linalg.inv(poses[1]) @ poses[0]

    def _ancestry(self, frame: str) -> list[str]:
        chain = [frame]
        while chain[-1] in self._links and self._links[chain[-1]].parent not in chain:
            chain.append(self._links[chain[-1]].parent)
        return chain
