"""Decode a sensor_msgs/PointCloud2 without ROS: any object that has the message's attributes will do."""

from typing import Any

import numpy as np

from vg3d_core.errors import InputError
from vg3d_core.scene import Cloud

# PointField.datatype -> NumPy type code
DATATYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}


def is_optical(frame_id: str) -> bool:
    """Whether the name marks a camera's optical frame, as REP 103 has it: x right, y down, z forward."""
    return "_optical" in frame_id


def decode_pointcloud2(message: Any) -> Cloud:
    """The message's points in its own frame. Point `row * width + column` is that pixel's; NaNs stay in place."""
    if message.width * message.height == 0:
        raise InputError(f"The cloud is empty: its width is {message.width} and its height is {message.height}.")
    fields = {field.name: field for field in message.fields}
    if not fields.keys() >= {"x", "y", "z"}:
        raise InputError(f"The cloud needs the fields x, y and z, but has {', '.join(fields) or 'none'}.")
    xyz = np.stack([_read_field(message, fields[axis]) for axis in "xyz"], axis=1)
    return Cloud(xyz, _read_colors(message, fields), optical=is_optical(message.header.frame_id))


def _read_colors(message: Any, fields: dict[str, Any]) -> np.ndarray | None:
    """(N, 3) uint8, or None if the cloud has no colour."""
    packed = fields.get("rgb") or fields.get("rgba")
    if packed is not None:
        # The bits are 0xAARRGGBB whatever the declared type. Read as floats, many valid colours are NaN.
        bits = _read_field(message, packed, "u4")
        return np.stack([(bits >> shift).astype(np.uint8) for shift in (16, 8, 0)], axis=1)
    if fields.keys() >= {"r", "g", "b"}:
        return np.stack([_read_field(message, fields[channel]) for channel in "rgb"], axis=1)
    return None


def _read_field(message: Any, field: Any, type_code: str | None = None) -> np.ndarray:
    """(N,) values in this machine's byte order, of the field's declared type unless `type_code` is given."""
    if field.datatype not in DATATYPES:
        raise InputError(f"The cloud's field {field.name} has the unknown datatype {field.datatype}.")
    dtype = np.dtype((">" if message.is_bigendian else "<") + (type_code or DATATYPES[field.datatype]))
    if field.offset + dtype.itemsize > message.point_step:
        raise InputError(
            f"The cloud's field {field.name}, at offset {field.offset}, "
            f"does not fit in its point_step of {message.point_step} bytes."
        )
    strides = (_row_step(message), message.point_step)
    values = np.ndarray((message.height, message.width), dtype, message.data, field.offset, strides)
    return values.astype(dtype.newbyteorder("=")).reshape(-1)


def _row_step(message: Any) -> int:
    """Bytes from one row to the next. Drivers leave `row_step` zero or stale, so the data's length decides."""
    length, unpadded = len(message.data), message.width * message.point_step
    if length == message.height * unpadded:
        return unpadded
    if message.row_step > unpadded and length == message.height * message.row_step:
        return message.row_step
    expected = message.height * max(message.row_step, unpadded)
    raise InputError(
        f"The cloud is {'truncated' if length < expected else 'inconsistent'}: {message.width} x {message.height} "
        f"points with point_step {message.point_step} and row_step {message.row_step} take {expected:,} bytes, "
        f"but its data has {length:,}."
    )


def pack_points(xyz: np.ndarray, rgb: np.ndarray | None) -> tuple[list[str], np.ndarray]:
    """The names of a PointCloud2's float32 fields, and its (N, fields) data, for `xyz` (N, 3) and `rgb` (N, 3)."""
    names = ["x", "y", "z"] if rgb is None else ["x", "y", "z", "rgb"]
    points = np.empty((len(xyz), len(names)), "<f4")
    points[:, :3] = xyz
    if rgb is not None:
        color_bytes = points.view(np.uint8)[:, 12:]
        color_bytes[:, :3], color_bytes[:, 3] = rgb[:, ::-1], 255
    return names, points
