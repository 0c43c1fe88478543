import numpy as np
import pytest

from vg3d_core.synthetic.mesh import block
from vg3d_core.synthetic.scanner import Item, scan


@pytest.fixture(scope="module")
def two_boxes():
    items = [
        Item("floor", block((-1, -1, -0.01), (1, 1, 0)), np.array([120.0, 120, 120])),
        Item("box", block((-0.5, 0, 0), (-0.2, 0.2, 0.25)), np.array([200.0, 40, 40])),
        Item("box", block((0.1, -0.2, 0), (0.4, 0.1, 0.4)), np.array([40.0, 40, 200])),
    ]
    return scan(items, np.array([[0.6, -1.3, 1.1]]), np.zeros((1, 3)), 240, 0.0005, np.random.default_rng(0))
