"""Choose the camera views that stay with the map."""

from collections.abc import Sequence

import numpy as np

from vg3d_core.scene import CameraView

_SAME_POSITION_M = 0.25
_SAME_DIRECTION = np.cos(np.radians(20))


class Views:
    """The views of the last update, and the last picture from each of the places that a camera was at before."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._latest: list[CameraView] = []
        # Each place is the pose at which a camera came to it. It must not follow the camera, or one that moves
        # slowly would never leave a picture behind.
        self._places: list[tuple[np.ndarray, CameraView]] = []

    def update(self, views: Sequence[CameraView]) -> None:
        self._latest = list(views)
        for view in views:
            if view.image is not None:
                place = next((pose for pose, _ in self._places if _is_near(pose, view.pose)), view.pose)
                others = [entry for entry in self._places if entry[0] is not place]
                self._places = [(place, view), *others][: self._count + len(views)]

    def newest_first(self, since_ns: float) -> list[CameraView]:
        """The latest views, then the pictures taken from `since_ns` on that show something else."""
        chosen = sorted(self._latest, key=lambda view: -view.stamp_ns)
        for _, view in self._places:
            is_outdated = any(other.image is not None and _is_near(other.pose, view.pose) for other in chosen)
            if view.stamp_ns >= since_ns and not is_outdated:
                chosen.append(view)
        return chosen[: self._count]


def _is_near(pose: np.ndarray, other: np.ndarray) -> bool:
    is_close = np.linalg.norm(pose[:3, 3] - other[:3, 3]) < _SAME_POSITION_M
    return bool(is_close and pose[:3, 2] @ other[:3, 2] > _SAME_DIRECTION)
