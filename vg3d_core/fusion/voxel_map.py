"""The map: what the sensors see now, and what they last saw of the rest."""

import numpy as np

from vg3d_core.errors import InputError
from vg3d_core.fusion.clearing import cast_doubt
from vg3d_core.fusion.frame import Frame
from vg3d_core.fusion.settings import MapSettings
from vg3d_core.fusion.views import Views
from vg3d_core.fusion.voxels import GONE, VOXEL, combine, merge, thin, voxelize
from vg3d_core.scene import Cloud

# Stamps that fall back by more than this mean that time has started again, as when a bag loops.
TIME_JUMP_NS = 250_000_000

# A full map is cut to this share of its limit, so that it is not cut on every update.
_ROOM_AFTER_CUT = 0.9
_THINNED_VOXEL_SIZES = 4


class VoxelMap:
    """A bounded map of surfaces with one point a voxel. It is not thread-safe.

    Attributes:
        stamp_ns: the newest stamp of the last update, or None while there has been none.
    """

    def __init__(self, settings: MapSettings | None = None) -> None:
        self.settings = settings or MapSettings()
        self.clear()

    def __len__(self) -> int:
        return self._count

    def clear(self) -> None:
        self.stamp_ns: int | None = None
        self._voxels, self._count = np.empty(0, VOXEL), 0  # in the order in which they were last seen
        self._views = Views(self.settings.max_views)

    @classmethod
    def warm_up(cls) -> None:
        """Compile everything now, so that the first real frames do not wait for it."""
        cloud = Cloud(np.random.default_rng(0).random((900, 3)))
        scratch = cls(MapSettings(max_voxels=1000))
        for shift in (0, 10):
            scratch.update(Frame(cloud, np.eye(4) + shift * np.eye(4, k=3)))

    def update(self, *frames: Frame) -> int:
        """Fuse frames that several sensors took at about one time. Returns how many voxels they saw.

        Raises:
            InputError: no frame has a reading. The map stays as it was.
        """
        parts = [voxelize(frame, self.settings) for frame in frames]
        if not any(map(len, parts)) and not any(map(_has_a_reading, frames)):
            raise InputError("There is no valid point: all are NaN, infinite or zero. Is the sensor covered?")
        stamp_ns = max(frame.stamp_ns for frame in frames)
        if self.stamp_ns is not None and stamp_ns < self.stamp_ns - TIME_JUMP_NS:
            self.clear()
        self.stamp_ns = stamp_ns

        old, new = self._voxels[: self._count], combine(parts)
        for frame in frames:
            if frame.from_sensor:
                cast_doubt(old, frame, self.settings)
        if self.settings.memory_sec:
            old["doubt"][old["stamp_ns"] < self._remembered_since_ns()] = GONE
        self._merge(new)
        if self._count > self.settings.max_voxels:
            self._make_room(len(new))
        self._views.update([frame.view for frame in frames if frame.from_sensor])
        return len(new)

    def cloud(self) -> Cloud:
        """A copy of the map, with its views. Where only some sensors give colour, the others' points are grey."""
        voxels = self._voxels[: self._count]
        rgb = voxels["rgb"].copy() if voxels["has_color"].any() else None
        return Cloud(voxels["xyz"].copy(), rgb, views=self._views.newest_first(self._remembered_since_ns()))

    def _remembered_since_ns(self) -> float:
        if self.stamp_ns is None or not self.settings.memory_sec:
            return -np.inf
        return self.stamp_ns - self.settings.memory_sec * 1e9

    def _merge(self, new: np.ndarray) -> None:
        if self._count + len(new) > len(self._voxels):
            larger = np.empty(int(1.5 * (self._count + len(new))), VOXEL)
            merge(larger, 0, self._voxels[: self._count], False)
            self._voxels = larger
        self._count = merge(self._voxels, self._count, new, True)

    def _make_room(self, new_count: int) -> None:
        """Thin the older half of the map, and then drop what was seen longest ago."""
        voxels, limit = self._voxels[: self._count], self.settings.max_voxels
        old_count = self._count - new_count
        if new_count > limit:  # an even share of the view, and not one end of it
            is_kept = np.zeros(self._count, bool)
            is_kept[np.linspace(old_count, self._count - 1, limit).astype(int)] = True
        else:
            thin(voxels[: min(self._count // 2, old_count)], self.settings.voxel_size_m * _THINNED_VOXEL_SIZES)
            is_kept = voxels["doubt"] < GONE
            is_kept[old_count:] = True
            is_kept[np.flatnonzero(is_kept)[: -max(int(limit * _ROOM_AFTER_CUT), new_count)]] = False
        self._count = int(is_kept.sum())
        self._voxels[: self._count] = voxels[is_kept]


def _has_a_reading(frame: Frame) -> bool:
    return bool((np.isfinite(frame.xyz).all(1) & frame.xyz.any(1)).any())
