"""Decode sensor_msgs/Image and CameraInfo without ROS or cv_bridge: any object with their attributes will do."""

from typing import Any

import numpy as np

from vg3d_core.errors import InputError
from vg3d_core.io.compressed_image import uncompressed
from vg3d_core.scene import MAX_POINTS, CameraView, Cloud

# Encoding -> NumPy type code. REP 118: integers are millimetres and floats are metres.
DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4", "64FC1": "f8"}

# Encoding -> bytes in a channel, channels in a pixel, and which of them are red, green and blue
_CHANNEL_ENCODINGS = {
    f"{name}{8 * size}": (size, channels, order)
    for size in (1, 2)
    for name, channels, order in [
        ("rgb", 3, [0, 1, 2]),
        ("bgr", 3, [2, 1, 0]),
        ("rgba", 4, [0, 1, 2]),
        ("bgra", 4, [2, 1, 0]),
        ("mono", 1, [0, 0, 0]),
    ]
}
# Encoding -> where the first Y, U and V lie among the four bytes of two pixels
_YUV_ENCODINGS = {"yuv422": (1, 0, 2), "uyvy": (1, 0, 2), "yuv422_yuy2": (0, 1, 3), "yuyv": (0, 1, 3)}
_BAYER_ENCODINGS = {f"bayer_{pattern}8": pattern for pattern in ("rggb", "bggr", "gbrg", "grbg")}
COLOR_ENCODINGS = (*_CHANNEL_ENCODINGS, *_YUV_ENCODINGS, *_BAYER_ENCODINGS)

# A depth image is in the wrong unit if nearly all of its readings lie outside these bounds.
_PLAUSIBLE_DEPTH_M = (0.03, 100.0)


def decode_rgbd(depth: Any, color: Any | None, info: Any) -> Cloud:
    """The cloud of a depth image, in the camera's optical frame. Point `row * width + column` is that pixel's.

    `color` must be registered to `depth`, but may have another resolution. The cloud's view keeps that resolution.
    Either may be a CompressedImage.
    """
    depth, color = uncompressed(depth), color and uncompressed(color)
    metres = decode_depth(depth)
    K = decode_intrinsics(info, metres.shape)
    _check_same_frame(depth, info, "CameraInfo", "Use the CameraInfo that belongs to the depth image.")
    if color is None:
        return Cloud.from_rgbd(metres, None, K)

    _check_same_frame(depth, color, "colour image", "Use depth that is registered (aligned) to the colour image.")
    image = decode_color(color)
    if image.shape[:2] == metres.shape:
        return Cloud.from_rgbd(metres, image, K)
    image_K = decode_intrinsics(info, image.shape[:2])
    rows, columns = (
        ((np.arange(n) + 0.5) * m / n).astype(int) for n, m in zip(metres.shape, image.shape[:2], strict=True)
    )
    cloud = Cloud.from_rgbd(metres, image[rows][:, columns], K)
    cloud.views = (CameraView(np.eye(4), image_K, image),)
    return cloud


def decode_depth(message: Any) -> np.ndarray:
    """(H, W) float32 metres along the optical axis. Pixels without a reading stay 0, NaN or infinite."""
    if message.encoding not in DEPTH_ENCODINGS:
        raise InputError(
            f"The depth image has the encoding '{message.encoding}'. Use one of: {', '.join(DEPTH_ENCODINGS)}."
        )
    values = _read_pixels(message, DEPTH_ENCODINGS[message.encoding], 1, "depth image")[..., 0]
    is_metric = values.dtype.kind == "f"
    with np.errstate(over="ignore", invalid="ignore"):
        metres = values.astype(np.float32) / np.float32(1 if is_metric else 1000)

    sample = metres[::8, ::8]
    sample = sample[np.isfinite(sample) & (sample > 0)]
    if len(sample) and np.mean((sample > _PLAUSIBLE_DEPTH_M[0]) & (sample < _PLAUSIBLE_DEPTH_M[1])) < 0.01:
        raise InputError(
            f"The depth image has an implausible scale: its encoding {message.encoding} means "
            f"{'metres' if is_metric else 'millimetres'}, which puts the scene {np.median(sample):.3g} m away. "
            "Publish 16UC1 in millimetres or 32FC1 in metres."
        )
    return metres


def decode_color(message: Any) -> np.ndarray:
    """(H, W, 3) uint8 red, green and blue."""
    if message.encoding in _CHANNEL_ENCODINGS:
        size, channels, order = _CHANNEL_ENCODINGS[message.encoding]
        pixels = _read_pixels(message, f"u{size}", channels, "colour image")
        if size == 2:
            pixels = (pixels >> 8).astype(np.uint8)
        return pixels.copy() if message.encoding == "rgb8" else np.stack([pixels[..., i] for i in order], axis=-1)
    if message.encoding in _YUV_ENCODINGS:
        return _from_yuv(_read_pixels(message, "u1", 2, "colour image"), *_YUV_ENCODINGS[message.encoding])
    if message.encoding in _BAYER_ENCODINGS:
        return _from_bayer(_read_pixels(message, "u1", 1, "colour image")[..., 0], _BAYER_ENCODINGS[message.encoding])
    # 8UC3 is refused too: it does not say which channel is red, and a guess would swap "red" and "blue".
    raise InputError(
        f"The colour image has the encoding '{message.encoding}'. Use one of: {', '.join(COLOR_ENCODINGS)}."
    )


def decode_intrinsics(info: Any, shape: tuple[int, ...]) -> np.ndarray:
    """(3, 3) intrinsics of the camera's rectified image, binned or resized to `shape` (H, W)."""
    projection = np.array(info.p, float).reshape(3, 4)[:, :3]
    K = projection if projection[0, 0] else np.array(info.k, float).reshape(3, 3)
    if not (np.isfinite(K).all() and K[0, 0] > 0 and K[1, 1] > 0):
        raise InputError(f"The CameraInfo has the focal lengths {K[0, 0]:g} and {K[1, 1]:g}: calibrate the camera.")
    height, width = info.roi.height or info.height or shape[0], info.roi.width or info.width or shape[1]
    scale = np.array([shape[1] / width, shape[0] / height])
    if abs(scale[0] / scale[1] - 1) > 0.02:
        raise InputError(f"The CameraInfo is for {width} x {height} pixels, but an image has {shape[1]} x {shape[0]}.")
    fx, fy = K.diagonal()[:2] * scale
    cx, cy = (K[:2, 2] - (info.roi.x_offset, info.roi.y_offset) + 0.5) * scale - 0.5
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])


def _check_same_frame(depth: Any, other: Any, name: str, advice: str) -> None:
    own, others = (message.header.frame_id.lstrip("/") for message in (depth, other))
    if others and others != own:
        raise InputError(f"The depth image is in the frame '{own}', but the {name} is in '{others}'. {advice}")


def _read_pixels(message: Any, type_code: str, channels: int, name: str) -> np.ndarray:
    """(H, W, channels) as a view of the message's data. As for clouds, the data's length overrules a stale `step`."""
    height, width, length = int(message.height), int(message.width), len(message.data)
    if not 0 < height * width <= MAX_POINTS:
        raise InputError(f"The {name} has {width} x {height} pixels; it needs between 1 and {MAX_POINTS:,}.")
    dtype = np.dtype((">" if message.is_bigendian else "<") + type_code)
    unpadded = width * channels * dtype.itemsize
    step = unpadded if length == height * unpadded else max(int(message.step), unpadded)
    if length != height * step:
        raise InputError(
            f"The {name} is {'truncated' if length < height * step else 'inconsistent'}: {width} x {height} pixels of "
            f"{message.encoding} with step {message.step} take {height * step:,} bytes, but its data has {length:,}."
        )
    strides = (step, channels * dtype.itemsize, dtype.itemsize)
    return np.ndarray((height, width, channels), dtype, message.data, 0, strides)


def _from_yuv(pixels: np.ndarray, y_at: int, u_at: int, v_at: int) -> np.ndarray:
    """From (H, W, 2) bytes of 4:2:2 video, by ITU-R BT.601 with its limited range."""
    height, width, _ = pixels.shape
    if width % 2:
        raise InputError(f"The colour image is YUV 4:2:2, which needs an even width, not {width}.")
    pairs = pixels.reshape(height, width // 2, 4).astype(np.float32)
    y = 1.164 * (pairs[..., y_at::2] - 16)
    u, v = pairs[..., u_at, None] - 128, pairs[..., v_at, None] - 128
    rgb = np.stack([y + 1.596 * v, y - 0.392 * u - 0.813 * v, y + 2.017 * u], axis=-1)
    return rgb.round().clip(0, 255).astype(np.uint8).reshape(height, width, 3)


def _from_bayer(mosaic: np.ndarray, pattern: str) -> np.ndarray:
    """From an (H, W) mosaic: each block of 2 x 2 pixels gets one colour."""
    height, width = mosaic.shape
    if height % 2 or width % 2:
        raise InputError(f"The colour image is a Bayer mosaic, which needs even sides, not {width} x {height}.")
    planes = [mosaic[row::2, column::2] for row, column in (divmod(pattern.index(name), 2) for name in "rgb")]
    return np.stack(planes, axis=-1).repeat(2, axis=0).repeat(2, axis=1)
