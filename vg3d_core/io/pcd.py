"""PCD files through pypcd4, which by itself returns a short cloud from a truncated file."""

import io
import struct
from typing import BinaryIO

import numpy as np
from pypcd4 import Encoding, MetaData, PointCloud

from vg3d_core.errors import InputError
from vg3d_core.io import point_table
from vg3d_core.io.reading import decoding
from vg3d_core.scene import Cloud

MAX_VALUES_PER_POINT = 10_000
LZF_MAX_RATIO = 88


def read_pcd(file: BinaryIO) -> Cloud:
    with decoding("The PCD header"):
        header = _parse_header(point_table.read_header(file, "PCD", ("version", "fields"), "data"))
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
    return point_table.cloud_from_columns(columns)


def write_pcd(cloud: Cloud, file: BinaryIO) -> None:
    columns = dict(zip("xyz", cloud.xyz.T, strict=True))
    if cloud.rgb is not None:
        columns["rgb"] = PointCloud.encode_rgb(cloud.rgb)
    types = [column.dtype for column in columns.values()]
    PointCloud.from_points(list(columns.values()), list(columns), types).save(file)


def _parse_header(lines: list[list[str]]) -> MetaData:
    """Fill in the entries that PCL treats as optional. The version and the viewpoint do not affect the points."""
    entries = {key: values for key, *values in lines}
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
