import pytest

from vg3d_core import Scene
from vg3d_ros.target import is_still_there

(BOOK,) = Scene.from_boxes(["book"], [[1, 2, 0.8]], [[0.2, 0.15, 0.01]]).objects


@pytest.mark.parametrize(
    ("label", "center", "size", "expected"),
    [
        ("book", [1.005, 2, 0.805], [0.21, 0.15, 0.012], True),
        ("book", [1.1, 2, 0.8], [0.2, 0.15, 0.01], False),
        ("book", [1, 2, 0.8], [0.6, 0.5, 0.3], False),
        ("plate", [1, 2, 0.8], [0.2, 0.15, 0.01], False),
    ],
    ids=["noise", "moved", "something larger", "swapped"],
)
def test_a_target_is_confirmed_only_by_the_same_thing_in_the_same_place(label, center, size, expected):
    assert is_still_there(BOOK, Scene.from_boxes([label], [center], [size])) == expected


def test_an_empty_scene_confirms_nothing():
    assert not is_still_there(BOOK, Scene([]))
