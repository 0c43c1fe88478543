"""Another detector's boxes, as Detection3DArray has them."""

from types import SimpleNamespace as Message

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vg3d_core import InputError
from vg3d_core.io.detections import decode_detections
from vg3d_core.placing import detections_in_frame


def detection(results=(("mug", 0.6), ("cup", 0.2)), size=(0.2, 0.1, 0.3), turn=(0, 0, 0, 1), frame=""):
    def vector(values):
        return Message(**dict(zip("xyzw", values, strict=False)))

    return Message(
        header=Message(frame_id=frame),
        id="",
        results=[Message(hypothesis=Message(class_id=name, score=score)) for name, score in results],
        bbox=Message(center=Message(position=vector((0.1, 0.2, 1)), orientation=vector(turn)), size=vector(size)),
    )


def decode(*detections):
    return decode_detections(Message(header=Message(frame_id="camera"), detections=detections), ["can", "jar"])[0]


def test_hypotheses_become_names_and_a_score():
    mug, unscored, unnamed = decode(detection(), detection([("1", 0)], turn=(0, 0, 0, 0)), detection([]))
    assert (mug.label, mug.score, mug.names) == ("mug", pytest.approx(0.8), pytest.approx({"mug": 0.75, "cup": 0.25}))
    assert (unscored.names, unscored.score, unnamed.label) == ({"jar": 1}, 1, "object")
    assert unscored.box.orientation.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"results": [("2", 0.5)]}, "class_names"),
        ({"results": [("mug", 87)]}, "between 0 and 1"),
        ({"size": (0, 0, 0)}, "bbox.size"),
        ({"size": (np.nan, 1, 1)}, "NaN"),
        ({"frame": "other"}, "'other'"),
    ],
)
def test_a_bad_detection_is_named(fields, cause):
    with pytest.raises(InputError, match=f"Detection 1 .*{cause}"):
        decode(detection(), detection(**fields))


@pytest.mark.parametrize("working_frame", ["map", ""])
def test_boxes_from_a_tilted_camera_stand_upright(working_frame):
    camera = Rotation.from_euler("xz", [-130, 20], degrees=True)
    to_frame = np.eye(4)
    to_frame[:3, :3] = camera.as_matrix() if working_frame else np.eye(3)
    turn = camera.inv() * Rotation.from_euler("z", 25, degrees=True)
    scene = detections_in_frame(decode(detection(turn=turn.as_quat())), "camera_optical", working_frame, to_frame)
    box = scene.objects[0].box
    assert box.size == pytest.approx([0.2, 0.1, 0.3])
    assert box.center == pytest.approx(to_frame[:3, :3] @ (0.1, 0.2, 1))
    assert scene.axes[2] == pytest.approx(to_frame[:3, :3] @ camera.inv().apply([0, 0, 1]))
    assert scene.viewpoint.tolist() == [0, 0, 0]
    assert not detections_in_frame([], "camera_optical", working_frame, to_frame).objects
