import numpy as np
from scipy.spatial import cKDTree

from vg3d_core.perception.neighbours import nearest_neighbours


def test_neighbours_are_scipys():
    xyz = np.random.default_rng(0).random((500, 3), np.float32)
    for count in (12, 221):
        distances, indices = nearest_neighbours(xyz, count)
        np.testing.assert_allclose(distances, cKDTree(xyz).query(xyz, count)[0], rtol=1e-6)
        np.testing.assert_allclose(distances, np.linalg.norm(xyz[indices] - xyz[:, None], axis=2), rtol=1e-6)


def test_a_point_stands_in_for_its_missing_neighbours():
    distances, indices = nearest_neighbours(np.array([[0.0, 0, 0], [2, 0, 0]]), 4)
    assert distances.tolist() == [[0, 2, 0, 0], [0, 2, 0, 0]]
    assert indices.tolist() == [[0, 1, 0, 0], [1, 0, 1, 1]]
