"""PLY files through trimesh, which is given only the vertices: it cannot read every kind of face list."""

import io
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np
import trimesh
from trimesh.exchange.ply import export_ply, load_ply

from vg3d_core.errors import InputError
from vg3d_core.io import point_table
from vg3d_core.io.reading import decoding
from vg3d_core.scene import Cloud

ENCODINGS = ("ascii", "binary_little_endian", "binary_big_endian")
TYPE_BYTES = {
    **dict.fromkeys(("char", "uchar", "int8", "uint8"), 1),
    **dict.fromkeys(("short", "ushort", "int16", "uint16", "float16"), 2),
    **dict.fromkeys(("int", "uint", "int32", "uint32", "float", "float32"), 4),
    **dict.fromkeys(("int64", "uint64", "double", "float64"), 8),
}


@dataclass
class Element:
    """One table of the file. Each property is the words of its header line after "property"."""

    name: str
    rows: int
    properties: list[list[str]] = field(default_factory=list)

    @property
    def has_lists(self) -> bool:
        return any(words[0] == "list" for words in self.properties)

    @property
    def least_bytes(self) -> int:
        """Its size in a binary file: exact without lists, and for triangles."""
        row_bytes = 0
        for words in self.properties:
            if words[0] == "list":
                least_items = 3 if self.name == "face" and words[3].startswith("vertex_ind") else 0
                row_bytes += TYPE_BYTES[words[1]] + least_items * TYPE_BYTES[words[2]]
            else:
                row_bytes += TYPE_BYTES[words[0]]
        return self.rows * row_bytes


def read_ply(file: BinaryIO) -> Cloud:
    with decoding("The PLY header"):
        encoding, elements = _parse_header(point_table.read_header(file, "PLY", ("ply",), "end_header"))
    with decoding("The PLY data"):
        vertices_only = io.BytesIO(_up_to_vertices(encoding, elements, file.read()))
        vertex = load_ply(vertices_only, fix_texture=False, skip_materials=True)["metadata"]["_ply_raw"]["vertex"]
        columns = {name: vertex["data"][name].reshape(-1) for name in vertex["properties"]}
        native = {name: column.astype(column.dtype.newbyteorder("=")) for name, column in columns.items()}
        return point_table.cloud_from_columns(native)


def write_ply(cloud: Cloud, file: BinaryIO) -> None:
    points = trimesh.PointCloud(cloud.xyz, colors=cloud.rgb)
    file.write(export_ply(points))


def _parse_header(lines: list[list[str]]) -> tuple[str, list[Element]]:
    encoding = None
    elements: list[Element] = []
    for keyword, *words in lines:
        if keyword == "format":
            encoding = words[0]
        elif keyword == "element":
            elements.append(Element(words[0], int(words[1])))
        elif keyword == "property":
            elements[-1].properties.append(words)
    if encoding not in ENCODINGS:
        raise InputError(f"The PLY header is damaged: its format must be one of {', '.join(ENCODINGS)}.")
    vertex = next((element for element in elements if element.name == "vertex"), Element("vertex", 0))
    point_table.check_point_count(vertex.rows)
    if not {"x", "y", "z"} <= {words[-1] for words in vertex.properties}:
        raise InputError("The vertices need properties x, y and z.")
    return encoding, [element for element in elements if element.rows > 0]


def _up_to_vertices(encoding: str, elements: list[Element], data: bytes) -> bytes:
    """Check that the whole file is there, and return it as a PLY file that ends after the vertices."""
    kept = elements[: [element.name for element in elements].index("vertex") + 1]
    if encoding == "ascii":
        rows = point_table.text_rows(data, sum(element.rows for element in elements))
        rows = rows[: sum(element.rows for element in kept)]
        if not kept[-1].has_lists:
            _check_vertex_rows(rows[-kept[-1].rows :], len(kept[-1].properties))
        data = b"\n".join(rows)
    else:
        promised = sum(element.least_bytes for element in elements)
        point_table.check_complete(len(data), promised, "bytes")
        if not any(element.has_lists for element in elements):
            point_table.check_no_surplus(data, promised)
        if any(element.has_lists for element in kept):
            kept = elements  # Where the vertices end is not known from the header.
        else:
            data = data[: sum(element.least_bytes for element in kept)]
    header = ["ply", f"format {encoding} 1.0"]
    for element in kept:
        header.append(f"element {element.name} {element.rows}")
        header.extend(" ".join(["property", *words]) for words in element.properties)
    return "\n".join([*header, "end_header\n"]).encode() + data


def _check_vertex_rows(rows: list[bytes], properties: int) -> None:
    """trimesh fills short rows with empty arrays, and older NumPy stops without an error at a value like "1,5"."""
    values_per_row = np.loadtxt(rows, comments=None, ndmin=2).shape[1]
    if values_per_row != properties:
        raise InputError(f"The PLY data is truncated or damaged: {values_per_row} values a row, not {properties}.")
