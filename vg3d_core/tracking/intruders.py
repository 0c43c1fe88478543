"""Things that the segmenter has missed, or joined to a neighbour, but that stand where there was empty space."""

import numpy as np
from scipy.spatial import cKDTree

from vg3d_core.perception.union_find import components
from vg3d_core.tracking.comparison import EMPTY, Comparison

_LINK_CELLS = 2.5
_LEAST_CELLS = 8
_LONGEST_M = 0.5


def find_intruders(comparison: Comparison, is_claimed: np.ndarray) -> list[np.ndarray]:
    """The new points (M,) of each such thing. `is_claimed` (N,) marks the points that objects have."""
    side = comparison.new
    points = np.flatnonzero((side.verdict == EMPTY) & side.is_solid & ~is_claimed)
    if not len(points):
        return []
    _, first, cell = np.unique(side.grid.cell[points], return_index=True, return_inverse=True)
    links = cKDTree(side.grid.xyz[points[first]]).query_pairs(_LINK_CELLS, output_type="ndarray")
    thing = components(len(first), links[:, 0].copy(), links[:, 1].copy())
    things = [points[thing[cell] == number] for number in np.flatnonzero(np.bincount(thing) >= _LEAST_CELLS)]
    return [own for own in things if np.ptp(comparison.after.xyz[own], axis=0).max() < _LONGEST_M]
