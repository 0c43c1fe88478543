"""Which space a sensor has seen to be empty."""

import numpy as np

from vg3d_core.fusion.range_image import facing, lay_out_bins, range_image, to_rays


class Sight:
    """The lines of sight from a sensor at the origin to its `readings` (N, 3)."""

    def __init__(self, readings: np.ndarray) -> None:
        self._axes = facing(readings)
        rays = self._rays(readings)
        shape, self._corner, self._bin_rad = lay_out_bins(rays)
        self._nearest = range_image(rays, shape, self._corner, self._bin_rad)[0]

    def clearance(self, xyz: np.ndarray) -> np.ndarray:
        """(M,) how far the sensor saw past each of `xyz` (M, 3): negative if hidden, NaN with no reading there."""
        rays = self._rays(xyz)
        column, row = np.nan_to_num((rays[:2] - self._corner[:, None]) / self._bin_rad).clip(0, 1e6)
        height, width = self._nearest.shape
        nearest = self._nearest[np.minimum(row, height - 1).astype(int), np.minimum(column, width - 1).astype(int)]
        return np.where(np.isfinite(nearest) & (rays[2] > 0), nearest - rays[2], np.nan)

    def _rays(self, xyz: np.ndarray) -> np.ndarray:
        return to_rays(np.require(xyz, np.float32, ["C", "W"]), self._axes)
