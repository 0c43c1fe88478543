"""Pooling and colour names, without a model."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vg3d_core import Box, Scene, SceneObject
from vg3d_core.dialog.colors import CONTRADICTS, FITS, color_name, misfit
from vg3d_core.dialog.pooling import leaders_of
from vg3d_core.evaluation.held_out.stage import COLORS


def leaders(*boxes):
    """Each box is its x, its length and its score; the first is the weightiest."""
    centers, sizes = [(x, 0, 0) for x, _, _ in boxes], [(length, 1, 1) for _, length, _ in boxes]
    scene = Scene.from_boxes(["chair"] * len(boxes), centers, sizes, scores=[score for *_, score in boxes])
    return leaders_of(scene.objects, np.linspace(0.5, 0.1, len(boxes))).tolist()


def test_duplicates_share_the_weightiest_as_leader():
    assert leaders((0, 1, 0.9), (3, 1, 0.9), (0.1, 1, 0.5), (3.1, 0.9, 0.2)) == [0, 1, 0, 1]


def test_a_fragment_follows_its_whole():
    assert leaders((-0.3, 0.3, 0.2), (0, 1, 0.9)) == [1, 1]


def test_a_box_over_two_things_does_not_unite_them():
    assert leaders((0.5, 2, 0.3), (0, 1, 0.9), (1, 1, 0.9)) == [0, 1, 2]
    assert leaders((0, 1, 0.9), (-0.3, 0.3, 0.2), (0.3, 0.3, 0.1)) == [0, 1, 2]


def test_slanted_neighbours_stay_apart():
    slant = Rotation.from_euler("z", 45, degrees=True).as_quat()
    pens = [
        SceneObject(i, "pen", Box(np.array([0.03 * i, 0, 0]), np.array([0.2, 0.01, 0.01]), slant), [], None, 1, {})
        for i in range(2)
    ]
    assert leaders_of(pens, np.array([0.5, 0.5])).tolist() == [0, 1]


def painted(rgb):
    return Scene.from_boxes(["mug"], [(0, 0, 0)], [(1, 1, 1)], [rgb]).objects[0]


PURE = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255), "yellow": (255, 255, 0), "orange": (255, 165, 0)}


@pytest.mark.parametrize(("name", "rgb"), [*COLORS.items(), *PURE.items()])
def test_a_clear_colour_fits_its_own_name_alone(name, rgb):
    assert color_name(painted(rgb)) == name
    assert all(misfit(painted(rgb), other) > FITS for other in COLORS if other != name)


@pytest.mark.parametrize(("name", "rgb"), [("blue", (62, 66, 78)), ("white", (160, 155, 145)), ("red", (95, 55, 50))])
def test_the_dull_colours_of_a_scan_still_fit(name, rgb):
    assert misfit(painted(rgb), name) <= FITS
    assert misfit(painted(rgb), "yellow") > CONTRADICTS
