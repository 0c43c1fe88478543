"""Image and CameraInfo messages, as plain objects."""

import contextlib
from types import SimpleNamespace

import numpy as np
import pytest

from vg3d_core import InputError
from vg3d_core.io.image import COLOR_ENCODINGS, DEPTH_ENCODINGS, decode_color, decode_depth, decode_rgbd

RGB = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
DEPTH_MM = np.arange(500, 548, dtype=np.uint16).reshape(6, 8)
K = np.array([[10, 0, 3.5], [0, 12, 2.5], [0, 0, 1]])


def image(pixels, encoding, padding=0, big_endian=False, frame_id="camera", **changes):
    rows = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.pad(rows.reshape(len(rows), -1).view(np.uint8), ((0, 0), (0, padding)), constant_values=7)
    fields = {"height": len(rows), "width": pixels.shape[1], "step": rows.shape[1], "data": rows.tobytes()}
    header = SimpleNamespace(frame_id=frame_id)
    return SimpleNamespace(header=header, encoding=encoding, is_bigendian=big_endian, **{**fields, **changes})


def camera_info(k=K, p=(0,) * 12, width=8, height=6, roi=(0, 0, 0, 0), frame_id="camera"):
    roi = SimpleNamespace(**dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True)))
    header = SimpleNamespace(frame_id=frame_id)
    return SimpleNamespace(header=header, k=np.ravel(k), p=np.ravel(p), width=width, height=height, roi=roi)


@pytest.mark.parametrize("layout", [{}, {"padding": 3}, {"big_endian": True}, {"step": 0}, {"step": 999}])
@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [("16UC1", DEPTH_MM), ("mono16", DEPTH_MM), ("32FC1", (DEPTH_MM / 1000).astype("f4")), ("64FC1", DEPTH_MM / 1000)],
)
def test_the_depth_unit_comes_from_the_encoding(encoding, pixels, layout):
    assert decode_depth(image(pixels, encoding, **layout)) == pytest.approx(DEPTH_MM / 1000)


@pytest.mark.parametrize(("encoding", "pixels"), [("32FC1", DEPTH_MM.astype("f4")), ("16UC1", DEPTH_MM // 250)])
def test_an_implausible_scale_is_named(encoding, pixels):
    with pytest.raises(InputError, match=f"implausible scale: its encoding {encoding}"):
        decode_depth(image(pixels, encoding))


@pytest.mark.parametrize("layout", [{}, {"padding": 5, "big_endian": True}])
@pytest.mark.parametrize(
    ("name", "order"), [("rgb", [0, 1, 2]), ("bgr", [2, 1, 0]), ("rgba", [0, 1, 2, 1]), ("bgra", [2, 1, 0, 1])]
)
def test_colour_channels(name, order, layout):
    assert np.array_equal(decode_color(image(RGB[..., order], f"{name}8", **layout)), RGB)
    assert np.array_equal(decode_color(image(RGB[..., order].astype("u2") * 256 + 9, f"{name}16", **layout)), RGB)


def test_mono_is_grey():
    assert np.array_equal(decode_color(image(RGB[..., 0], "mono8")), RGB[..., [0, 0, 0]])


@pytest.mark.parametrize(
    ("encoding", "order"), [("yuv422", "uyvy"), ("uyvy", "uyvy"), ("yuv422_yuy2", "yuyv"), ("yuyv", "yuyv")]
)
def test_yuv(encoding, order):
    red, blue = {"y": 81, "u": 90, "v": 240}, {"y": 41, "u": 240, "v": 110}
    pixels = np.array([color[name] for color in (red, blue) for name in order], np.uint8).reshape(1, 4, 2)
    assert np.allclose(decode_color(image(pixels, encoding)), [[(255, 0, 0)] * 2 + [(0, 0, 255)] * 2], atol=2)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer(pattern):
    mosaic = np.tile(np.array([{"r": 200, "g": 100, "b": 50}[name] for name in pattern], "u1").reshape(2, 2), (2, 3))
    assert np.array_equal(decode_color(image(mosaic, f"bayer_{pattern}8")), np.full((4, 6, 3), (200, 100, 50)))


def test_depth_colour_and_camera_info_make_a_cloud_in_pixel_order():
    depth = DEPTH_MM.astype("f4") / 1000
    depth[0, :4] = 0, np.nan, np.inf, -np.inf
    cloud = decode_rgbd(image(depth, "32FC1"), image(RGB[..., ::-1], "bgr8"), camera_info())
    assert cloud.optical
    assert np.isnan(cloud.xyz[:4]).all()
    assert cloud.xyz[2 * 8 + 5] == pytest.approx(0.521 * np.array([1.5 / 10, -0.5 / 12, 1]))
    assert np.array_equal(cloud.rgb, RGB.reshape(-1, 3))
    assert np.array_equal(cloud.views[0].image, RGB)
    assert decode_rgbd(image(depth, "32FC1"), None, camera_info()).rgb is None


@pytest.mark.parametrize(
    "info",
    [
        camera_info(k=K * (2, 2, 1), p=np.column_stack([K, (0, 0, 0)])),
        camera_info(k=[[20, 0, 7.5], [0, 24, 5.5], [0, 0, 1]], width=16, height=12),
        camera_info(k=[[10, 0, 13.5], [0, 12, 22.5], [0, 0, 1]], width=99, height=50, roi=(10, 20, 8, 6)),
        camera_info(width=0, height=0, frame_id=""),
    ],
    ids=["rectified", "binned", "region of interest", "only K"],
)
def test_camera_infos_that_mean_the_same(info):
    assert np.allclose(decode_rgbd(image(DEPTH_MM, "16UC1"), None, info).views[0].K, K)


def test_a_larger_colour_image_keeps_its_resolution_in_the_view():
    large = RGB.repeat(3, 0).repeat(3, 1)
    cloud = decode_rgbd(image(DEPTH_MM, "16UC1"), image(large, "rgb8"), camera_info())
    assert np.array_equal(cloud.rgb, RGB.reshape(-1, 3))
    u, v, w = cloud.views[0].K @ cloud.xyz[2 * 8 + 5]
    assert (u / w, v / w, cloud.views[0].image.shape) == (pytest.approx(16), pytest.approx(7), large.shape)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"depth": image(RGB, "rgb8")}, "depth image has the encoding 'rgb8'.*16UC1"),
        ({"depth": image(DEPTH_MM, "16UC1", data=b"123")}, "depth image is truncated"),
        ({"depth": image(DEPTH_MM, "16UC1", width=0)}, "0 x 6 pixels"),
        ({"color": image(RGB, "jpeg")}, "colour image has the encoding 'jpeg'.*bgr8"),
        ({"color": image(RGB, "8UC3")}, "encoding '8UC3'"),
        ({"color": image(RGB, "rgb8", height=2)}, "colour image is inconsistent"),
        ({"color": image(RGB, "rgb8", frame_id="other")}, "'other'. Use depth that is registered"),
        ({"color": image(RGB[:3], "rgb8")}, "for 8 x 6 pixels, but an image has 8 x 3"),
        ({"info": camera_info(k=np.zeros(9))}, "calibrate the camera"),
        ({"info": camera_info(frame_id="other")}, "CameraInfo is in 'other'"),
    ],
)
def test_bad_messages(wrong, cause):
    good = {"depth": image(DEPTH_MM, "16UC1"), "color": image(RGB, "rgb8"), "info": camera_info()}
    with pytest.raises(InputError, match=cause):
        decode_rgbd(**{**good, **wrong})


def test_random_images_decode_or_raise_an_input_error():
    random, decoded = np.random.default_rng(0), 0
    for decode, encodings in [(decode_color, COLOR_ENCODINGS), (decode_depth, list(DEPTH_ENCODINGS))]:
        for encoding in random.choice(encodings, 1000):
            height, width, step = random.choice([0, 1, 2, 3, 8, 2**32 - 1], 3).tolist()
            data = random.bytes(min(height * random.choice([step, width, 2 * width, 4 * width]).item(), 999))
            with contextlib.suppress(InputError):
                pixels = decode(image(RGB, encoding, height=height, width=width, step=step, data=data))
                assert pixels.shape[:2] == (height, width)
                decoded += 1
    assert decoded > 100
