"""PCD files through pypcd4, which by itself returns a short cloud from a truncated file."""

import io
import struct
from typing import BinaryIO

import numpy as np
from pypcd4 import Encoding, MetaData, PointCloud
from scipy.spatial.transform import Rotation

from vg3d_core.errors import InputError
from vg3d_core.io import point_table
from vg3d_core.io.reading import decoding
from vg3d_core.scene import CameraView, Cloud

MAX_VALUES_PER_POINT = 10_000
LZF_MAX_RATIO = 88


def read_pcd(file: BinaryIO) -> Cloud:
    with decoding("The PCD header"):
        entries = {key: values for key, *values in point_table.read_header(file, "PCD", ("version", "fields"), "data")}
        header, pose = _parse_header(entries), _sensor_pose(entries.get("viewpoint", []))
        row_type = header.build_dtype()
    with decoding("The PCD data"):
        data = file.read()
        if header.data == Encoding.ASCII:
            columns = _text_columns(data, header.points, row_type)
        else:
            _check_binary_size(data, header, row_type.itemsize)
            tidy_file = io.BytesIO(header.compose_header().encode() + data)
            table = PointCloud.from_fileobj(tidy_file).pc_data  # type: ignore[arg-type]
            columns = {name: table[name] for name in row_type.names or ()}
    cloud = point_table.cloud_from_columns(columns)
    return cloud if pose is None else _with_sensor(cloud, pose)


def write_pcd(cloud: Cloud, file: BinaryIO) -> None:
    columns = dict(zip("xyz", cloud.xyz.T, strict=True))
    if cloud.rgb is not None:
        columns["rgb"] = PointCloud.encode_rgb(cloud.rgb)
    types = [column.dtype for column in columns.values()]
    PointCloud.from_points(list(columns.values()), list(columns), types).save(file)


def _parse_header(entries: dict[str, list[str]]) -> MetaData:
    """Fill in the entries that PCL treats as optional."""
    missing = [key.upper() for key in ("fields", "size", "type", "width", "data") if not entries.get(key)]
    if missing:
        raise InputError(f"The PCD header is truncated or damaged: it gives no {', '.join(missing)}.")
    width, height = int(entries["width"][0]), int(entries.get("height", ["1"])[0])
    points = int(entries["points"][0]) if "points" in entries else width * height
    point_table.check_point_count(points)
    counts = [int(count) for count in entries.get("count", ["1"] * len(entries["fields"]))]
    if sum(counts) > MAX_VALUES_PER_POINT:
        raise InputError(f"The header claims {sum(counts):,} values a point; the limit is {MAX_VALUES_PER_POINT:,}.")
    if not len(entries["fields"]) == len(entries["size"]) == len(entries["type"]) == len(counts):
        raise InputError("The PCD header is damaged: FIELDS, SIZE, TYPE and COUNT differ in length.")
    if width * height > points:
        raise InputError(f"The PCD header is damaged: {width:,} by {height:,} points are more than POINTS {points:,}.")
    return MetaData(
        fields=tuple(f"padding{i}" if name == "_" else name for i, name in enumerate(entries["fields"])),
        size=tuple(int(size) for size in entries["size"]),
        type=tuple(kind.upper() for kind in entries["type"]),  # type: ignore[misc]  # MetaData checks them.
        count=tuple(counts),
        width=points,
        points=points,
        data=Encoding(entries["data"][0]),
    )


def _sensor_pose(viewpoint: list[str]) -> np.ndarray | None:
    """The (4, 4) pose of a VIEWPOINT, which is x y z, then a quaternion wxyz. None if it says nothing."""
    values = np.array(viewpoint, float)
    if len(values) != 7 or not np.isfinite(values).all() or not values[3:].any():
        return None
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat(np.roll(values[3:], -1)).as_matrix(), values[:3]
    return None if np.allclose(pose, np.eye(4)) else pose


def _with_sensor(cloud: Cloud, pose: np.ndarray) -> Cloud:
    """Writers differ: the points are in the world's frame, or in that of the camera whose pose in the world this is."""
    sample = cloud.xyz[:: len(cloud) // 5000 + 1]
    sample = sample[np.isfinite(sample).all(1) & sample.any(1)].astype(float)
    in_own_view, in_posed_view = (
        np.sum(np.abs(xyz[:, :2]).max(1) < 1.5 * xyz[:, 2]) > 0.99 * len(xyz)
        for xyz in (sample, (sample - pose[:3, 3]) @ pose[:3, :3])
    )
    if in_posed_view or not in_own_view:
        return Cloud(cloud.xyz, cloud.rgb, views=[CameraView(pose)] if pose[:3, 3].any() else [])
    # PCL's drivers write a half-turn that only suits its viewer. A world's z is up if the camera is upright in it.
    up = pose[2, :3]
    is_upright = up[1] < 0.1 and up[2] < 0.5 and not np.allclose(np.abs(pose[:3, :3]), np.eye(3), atol=1e-3)
    return Cloud(cloud.xyz, cloud.rgb, optical=True, up=up if is_upright else None)


def _check_binary_size(data: bytes, header: MetaData, row_bytes: int) -> None:
    promised = header.points * row_bytes
    if header.data == Encoding.BINARY:
        point_table.check_complete(len(data), promised, "bytes")
        point_table.check_no_surplus(data, promised)
        return
    compressed, uncompressed = struct.unpack_from("<II", data)
    point_table.check_complete(len(data) - 8, compressed, "compressed bytes")
    if uncompressed != promised or uncompressed > LZF_MAX_RATIO * compressed:
        raise InputError(f"The PCD data is damaged: it does not hold the {header.points:,} points of its header.")


def _text_columns(data: bytes, points: int, row_type: np.dtype) -> dict[str, np.ndarray]:
    """Read with NumPy, as pypcd4 does, but with any white space between values and the packed colour as text."""
    names = row_type.names or ()
    types = [(name, "S64" if name in point_table.PACKED_COLOR_COLUMNS else row_type[name]) for name in names]
    table = np.loadtxt(point_table.text_rows(data, points), dtype=types, comments=None, ndmin=1)
    columns = {name: table[name] for name in names}
    for name in columns.keys() & point_table.PACKED_COLOR_COLUMNS:
        # Some versions of PCL write the colour as an integer while the header calls it a float.
        is_integer = row_type[name].kind != "f" or np.char.isdigit(columns[name]).all()
        columns[name] = columns[name].astype(np.int64 if is_integer else np.float64)
    return columns
