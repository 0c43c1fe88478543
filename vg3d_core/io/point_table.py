"""What PCD and PLY share: a text header, then a table with a row for each point and named columns."""

from collections.abc import Mapping
from typing import BinaryIO

import numpy as np

from vg3d_core.errors import InputError
from vg3d_core.scene import MAX_POINTS, Cloud

MAX_HEADER_BYTES = 1 << 20
PACKED_COLOR_COLUMNS = ("rgb", "rgba")
CHANNEL_COLUMNS = (("red", "green", "blue"), ("r", "g", "b"), ("diffuse_red", "diffuse_green", "diffuse_blue"))


def read_header(file: BinaryIO, kind: str, first_words: tuple[str, ...], last_word: str) -> list[list[str]]:
    """The lower-case words of each header line, without comments. Leaves `file` at the start of the data."""
    lines: list[list[str]] = []
    while file.tell() < MAX_HEADER_BYTES and (line := file.readline(MAX_HEADER_BYTES)):
        words = line.decode("utf-8-sig", errors="replace").partition("#")[0].lower().split()
        if not words or words[0] in ("comment", "obj_info"):
            continue
        if not lines and words[0] not in first_words:
            raise InputError(f"It is not a {kind} file: it does not begin with a {kind} header.")
        lines.append(words)
        if words[0] == last_word:
            return lines
    raise InputError(f"The file is truncated or is not a {kind} file: its header does not end.")


def check_point_count(count: int) -> None:
    """Refuse a header's count before any memory is set aside for it."""
    if count == 0:
        raise InputError("The cloud is empty: it has no points.")
    if not 0 < count <= MAX_POINTS:
        raise InputError(f"The header claims {count:,} points; the limit is {MAX_POINTS:,}.")


def check_complete(found: int, promised: int, unit: str) -> None:
    if found < promised:
        raise InputError(f"The file is truncated: it holds {found:,} of the {promised:,} {unit} that its header lists.")


def check_no_surplus(data: bytes, promised: int) -> None:
    """More binary data than the header lists means a wrong count. Writers do add zeros or a line break."""
    if data[promised:].strip(b"\0\r\n "):
        raise InputError(f"The file is damaged: it holds {len(data):,} bytes, but its header lists {promised:,}.")


def text_rows(data: bytes, promised: int) -> list[bytes]:
    """The non-blank lines of an ascii file's data, which must be as many as the header lists."""
    rows = [row for row in data.splitlines() if row.strip()]
    check_complete(len(rows), promised, "rows")
    if len(rows) > promised:
        raise InputError(f"The file holds {len(rows):,} rows, but its header lists {promised:,}.")
    return rows


def cloud_from_columns(columns: Mapping[str, np.ndarray]) -> Cloud:
    """A cloud from (N,) columns by their lower-case names. Columns other than position and colour are ignored."""
    if not {"x", "y", "z"} <= columns.keys():
        raise InputError(f"The points need fields x, y and z, but have: {', '.join(list(columns)[:12])}.")
    return Cloud(np.column_stack([columns[axis] for axis in "xyz"]), _colors(columns))


def to_8_bit(colors: np.ndarray) -> np.ndarray:
    """uint8 colours from channels that run to 1 (floats only), 255 or 65,535, judged by the largest value."""
    if colors.dtype in (np.uint8, np.int8):
        return colors.view(np.uint8)
    values = np.nan_to_num(colors.astype(np.float64), posinf=0, neginf=0)
    largest = values.max(initial=0)
    if largest > 65535 or values.min(initial=0) < -0.5:
        raise InputError("The colours must lie between 0 and 1, 255 or 65,535.")
    # Interpolated float colours overshoot a little.
    full_scale = 1 if colors.dtype.kind == "f" and largest < 1.5 else 255 if largest < 256 else 65535
    return (values * (255 / full_scale)).round().clip(0, 255).astype(np.uint8)


def _colors(columns: Mapping[str, np.ndarray]) -> np.ndarray | None:
    for names in CHANNEL_COLUMNS:
        if all(name in columns for name in names):
            return to_8_bit(np.column_stack([columns[name] for name in names]))
    for name in PACKED_COLOR_COLUMNS:
        if name in columns:
            return _unpack(columns[name])
    return None


def _unpack(packed: np.ndarray) -> np.ndarray:
    """(N, 3) uint8 from PCL's 0xAARRGGBB, held in an integer or in the bits of a float32."""
    bits = packed.astype(np.float32).view(np.uint32) if packed.dtype.kind == "f" else packed.astype(np.uint32)
    return np.column_stack([(bits >> shift).astype(np.uint8) for shift in (16, 8, 0)])
