import struct
from types import SimpleNamespace

import numpy as np
import pytest

from vg3d_core import InputError
from vg3d_core.io.pointcloud2 import decode_pointcloud2

XYZ = np.arange(18.0).reshape(6, 3) / 4
XYZ[1], XYZ[4] = np.nan, np.inf
# With an alpha of 255, a red of 128 or more makes the packed float a NaN.
RGB = np.array([[255, 0, 0], [0, 255, 0], [0, 0, 255], [128, 1, 2], [200, 100, 50], [0, 0, 0]], np.uint8)
UINT8, UINT32, FLOAT32, FLOAT64 = 2, 6, 7, 8


def field(name, offset, datatype):
    return SimpleNamespace(name=name, offset=offset, datatype=datatype, count=1)


def message(point_step=16, color=("rgb", 12, FLOAT32), coordinate="f", order="<", height=1, padding=0, **changes):
    """Packed point by point, as the message's definition describes it."""
    width, size = 6 // height, struct.calcsize(coordinate)
    row_step = width * point_step + padding
    data = bytearray(b"\xab" * (height * row_step))
    for index, (point, (r, g, b)) in enumerate(zip(XYZ, RGB.tolist(), strict=True)):
        start = index // width * row_step + index % width * point_step
        struct.pack_into(f"{order}3{coordinate}", data, start, *point)
        if color:
            struct.pack_into(f"{order}I", data, start + color[1], 0xFF << 24 | r << 16 | g << 8 | b)
    fields = [field(axis, i * size, FLOAT32 if size == 4 else FLOAT64) for i, axis in enumerate("xyz")]
    attributes = {
        "header": SimpleNamespace(frame_id="map"),
        "height": height,
        "width": width,
        "fields": [*fields, field(*color)] if color else fields,
        "is_bigendian": order == ">",
        "point_step": point_step,
        "row_step": row_step,
        "data": bytes(data),
    }
    return SimpleNamespace(**attributes | changes)


LAYOUTS = {
    "RealSense": message(20, ("rgb", 16, FLOAT32)),
    "ZED": message(height=2),
    "Gazebo": message(24, ("rgb", 16, FLOAT32), height=3),
    "PCL": message(32, ("rgba", 16, UINT32)),
    "padded rows": message(height=2, padding=5),
    "big-endian": message(order=">"),
    "float64": message(28, ("rgb", 24, FLOAT32), coordinate="d"),
    "unaligned": message(17, ("rgb", 13, UINT32)),
    "row_step zero": message(height=2, row_step=0),
    "row_step stale": message(height=2, row_step=640 * 16),
    "separate channels": message(fields=[*message().fields[:3], *map(field, "bgr", (12, 13, 14), [UINT8] * 3)]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_cloud(layout):
    cloud = decode_pointcloud2(LAYOUTS[layout])
    np.testing.assert_array_equal(cloud.xyz, XYZ)
    np.testing.assert_array_equal(cloud.rgb, RGB)


def test_a_cloud_may_have_no_colour():
    cloud = decode_pointcloud2(message(12, color=None))
    np.testing.assert_array_equal(cloud.xyz, XYZ)
    assert cloud.rgb is None


def test_an_optical_frame_is_recognised():
    assert decode_pointcloud2(message(header=SimpleNamespace(frame_id="camera_depth_optical_frame"))).optical
    assert not decode_pointcloud2(message()).optical


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"width": 0, "data": b""}, "empty"),
        ({"data": bytes(95)}, "truncated.*96 bytes.*95"),
        ({"width": 2**32 - 1}, "truncated"),
        ({"data": bytes(100)}, "inconsistent"),
        ({"fields": [field("intensity", 0, FLOAT32)]}, "x, y and z, but has intensity"),
        ({"fields": [field(axis, 0, 9) for axis in "xyz"]}, "datatype 9"),
        ({"fields": [field(axis, 14, FLOAT32) for axis in "xyz"]}, "does not fit"),
    ],
)
def test_a_malformed_cloud_names_its_fault(changes, cause):
    with pytest.raises(InputError, match=cause):
        decode_pointcloud2(message(**changes))
