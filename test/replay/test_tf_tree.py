"""Looking up a bag's transforms."""

import numpy as np
import pytest
from bag_kit import ns, transform
from scipy.spatial.transform import Rotation

from vg3d_core import InputError
from vg3d_core.io.messages import pose_matrix
from vg3d_core.replay.bags.writing import header
from vg3d_core.replay.tf_tree import TfTree
from vg3d_core.transforms import LATEST, MissingTransform


def at(seconds):
    return header("", ns(seconds)).stamp


def moving(*times_and_xs):
    tree = TfTree()
    for seconds, x in times_and_xs:
        turn = Rotation.from_euler("z", x / 10).as_quat()
        tree.add(transform("map", "base", seconds, (x, 0, 0), turn)[2], is_static=False)
    return tree


def test_any_two_frames_of_a_random_tree_are_related_through_its_root():
    random, tree, in_root = np.random.default_rng(0), TfTree(), [np.eye(4)]
    for child in range(1, 30):
        parent, origin, quaternion = random.integers(child), random.normal(size=3), random.normal(size=4)
        tree.add(transform(str(parent), str(child), 0, origin, quaternion)[2], is_static=child % 2)
        in_root.append(in_root[parent] @ pose_matrix(origin, quaternion))
    for target, source in random.integers(30, size=(50, 2)):
        found = tree.look_up(str(target), str(source), at(0))
        np.testing.assert_allclose(in_root[target] @ found, in_root[source], atol=1e-9)


def test_a_pose_is_interpolated_in_whatever_order_its_neighbours_came_and_never_extrapolated():
    tree = moving((1, 0), (2, 8), (1.5, 4))
    expected = pose_matrix([1, 0, 0], Rotation.from_euler("z", 0.1).as_quat())
    np.testing.assert_allclose(tree.look_up("map", "base", at(1.125)), expected, atol=1e-9)
    assert tree.look_up("map", "base", LATEST)[0, 3] == 8
    with pytest.raises(MissingTransform, match="none around"):
        tree.look_up("map", "base", at(2.001))
    with pytest.raises(InputError, match="none around"):
        tree.look_up("map", "base", at(0.999))


def test_the_past_is_forgotten_after_a_minute_and_when_time_starts_again():
    tree = moving(*((seconds, seconds) for seconds in range(200)))
    assert tree.look_up("map", "base", at(139.5))[0, 3] == 139.5
    with pytest.raises(InputError):
        tree.look_up("map", "base", at(130))
    assert moving((0, 0), (1, 50), (9, 50), (0, 0), (2, 2)).look_up("map", "base", at(1))[0, 3] == 1


def test_a_loop_and_a_broken_pose_are_errors():
    tree = moving((0, 0))
    for parent, child, quaternion in [("a", "b", (0, 0, 0, 1)), ("b", "a", (0, 0, 0, 1)), ("base", "c", (0, 0, 0, 0))]:
        tree.add(transform(parent, child, 0, (0, 0, 0), quaternion)[2], is_static=True)
    with pytest.raises(MissingTransform, match="not connected"):
        tree.look_up("map", "a", at(0))
    with pytest.raises(InputError, match="do not make a pose"):
        tree.look_up("map", "c", at(0))
