"""Undo image_transport's `compressed` and `compressedDepth`."""

import struct
from io import BytesIO
from types import SimpleNamespace
from typing import Any

import numpy as np
import PIL.Image

from vg3d_core.errors import InputError

_DEPTH_HEADER = struct.Struct("<iff")


def uncompressed(message: Any) -> Any:
    """A sensor_msgs/CompressedImage with the attributes of an Image. An Image is returned as it is."""
    if not hasattr(message, "format"):
        return message
    original, _, method = (part.strip() for part in message.format.partition(";"))
    data = bytes(message.data)
    if "compressedDepth" in method:
        pixels, encoding = _depth(data, original, method)
    else:
        pixels, encoding = _picture(data, original, method)
    height, width = pixels.shape[:2]
    return SimpleNamespace(
        header=message.header,
        height=height,
        width=width,
        encoding=encoding,
        is_bigendian=False,
        step=pixels.nbytes // height,
        data=pixels.tobytes(),
    )


def _picture(data: bytes, original: str, method: str) -> tuple[np.ndarray, str]:
    image = _open(data)
    if image.mode.startswith("I"):
        return np.asarray(image).astype("<u2"), "mono16" if original == "mono16" else "16UC1"
    if image.mode == "L":
        return np.asarray(image), original if original.startswith("bayer_") else "mono8"
    # The sender's OpenCV takes every picture for BGR, so one that it was given as RGB is stored swapped.
    return np.asarray(image.convert("RGB")), "bgr8" if "compressed rgb" in method else "rgb8"


def _depth(data: bytes, original: str, method: str) -> tuple[np.ndarray, str]:
    if method.endswith("rvl"):
        raise InputError("The depth image is compressed with RVL. Set the publisher's compressedDepth format to png.")
    # Some publishers leave the header out.
    has_header = not data.startswith(b"\x89PNG")
    values = np.asarray(_open(data[_DEPTH_HEADER.size if has_header else 0 :])).astype("<u2")
    if original != "32FC1" or not has_header:
        return values, "16UC1"
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)  # float depth is sent as quantised inverse depth
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(values > 0, scale / (values - offset), np.nan).astype("<f4"), "32FC1"


def _open(data: bytes) -> PIL.Image.Image:
    try:
        image = PIL.Image.open(BytesIO(data), formats=["JPEG", "PNG", "TIFF"])
        image.load()
    except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise InputError("The compressed image is damaged, or is not JPEG, PNG or TIFF.") from error
    return image
