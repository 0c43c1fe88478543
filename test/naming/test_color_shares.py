from dataclasses import replace

import numpy as np
import pytest

from vg3d_core import Cloud, Scene
from vg3d_core.naming.color_shares import color_shares


def test_a_package_of_two_colours_has_half_of_each_though_its_mean_is_neither():
    rgb = np.repeat([(200, 30, 30), (30, 60, 200), (235, 235, 235)], 400, axis=0)
    boxes = Scene.from_boxes(["box", "box"], np.zeros((2, 3)), np.ones((2, 3))).objects
    objects = [replace(boxes[0], indices=np.arange(800)), replace(boxes[1], indices=np.arange(800, 1200))]
    shares = color_shares(Scene(objects, cloud=Cloud(np.ones((1200, 3)), rgb)), objects)
    for word, wanted in {"red": (0.5, 0), "blue": (0.5, 0), "purple": (0, 0), "white": (0, 1)}.items():
        assert shares[word] == pytest.approx(wanted, abs=0.05)
    assert color_shares(Scene(objects), objects) == {}
