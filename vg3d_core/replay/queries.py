"""The sentences to ask, when to ask them, and the right answers."""

import difflib
import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from vg3d_core.errors import InputError
from vg3d_core.language.sentence import normalize_sentence
from vg3d_core.replay.query_rows import Row, read_rows
from vg3d_core.scene import Box

STATUSES = ("found", "ambiguous", "not_found", "no_scene")
MAX_TIME_SEC = 1e7
# A lorry is within both. A box beyond either, whose columns name no unit, was typed in millimetres or centimetres.
MAX_LENGTH_M, MAX_VOLUME_M3 = 50, 200

_CENTER, _SIZE, _QUATERNION = ("x", "y", "z"), ("dx", "dy", "dz"), ("qx", "qy", "qz", "qw")
_LISTS = {"center": _CENTER, "size": _SIZE, "orientation": _QUATERNION, "box": _CENTER + _SIZE}
_COLUMNS = ("text", "time", "status", "object", "follow_up", "bag", "yaw", *_CENTER, *_SIZE, *_QUATERNION)
_SYNONYMS = {
    **dict.fromkeys(("sentence", "query", "utterance", "command"), "text"),
    **dict.fromkeys(("expected", "expected_status", "expect"), "status"),
    **dict.fromkeys(("t", "seconds", "timestamp"), "time"),
    **dict.fromkeys(("object_number", "number"), "object"),
    "centre": "center",
}
_LENGTH_UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_UNITS = {
    **dict.fromkeys((*_CENTER, *_SIZE, "center", "size", "box"), _LENGTH_UNITS),
    "time": {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 0.001},
    "yaw": {"rad": 1.0, "radians": 1.0, "deg": math.pi / 180, "degrees": math.pi / 180},
}
_YES, _NO = ("1", "true", "yes", "y", "x"), ("0", "false", "no", "n")


@dataclass(frozen=True, eq=False)
class Query:
    """
    Attributes:
        time_sec: from the bag's start; None for its end.
        box, status: the right answer, as far as it is known. The box is in the frame of the answers.
        number: an object of a numbered picture, which stands for its box.
        frame: the frame of that object's box.
        follow_up: whether it goes on with the conversation of the query before it.
        bag: the name of the only bag that it is for.
        place: where it stands in its file.
    """

    text: str
    time_sec: float | None = None
    box: Box | None = None
    status: str | None = None
    number: int | None = None
    frame: str | None = None
    follow_up: bool = False
    bag: str | None = None
    place: str = ""

    @property
    def has_known_answer(self) -> bool:
        return self.box is not None or self.status is not None or self.number is not None


def read_queries(path: Path) -> tuple[list[Query], list[str]]:
    """The queries in the file's order, and notes for the user."""
    try:
        rows = read_rows(path, lambda name: _column(name)[0] == "text")
        has_points = any(re.fullmatch(r"\s*-?\d*\.\d+\s*", str(value)) for row in rows for _, value in row.values)
        queries: list[Query] = []
        for row in rows:
            try:
                queries.append(_after(queries[-1] if queries else None, _query(row, has_points)))
            except InputError as error:
                raise InputError(f"{row.place}: {error}") from error
        if not queries:
            raise InputError("it holds no query.")
    except InputError as error:
        raise InputError(f"Cannot use the queries in {path}: {error}") from error
    unused = {name for row in rows for name, value in row.values if _column(name)[0] is None and _is_filled(value)}
    names = ", ".join(sorted(name.strip() or "(no name)" for name in unused))
    return queries, [f"These columns of {path} are not used: {names}."] if unused else []


def _column(heading: str) -> tuple[str | None, str]:
    """The column that a heading such as "Time (s)" means, if any, and its unit."""
    words = re.findall(r"[^\W_]+", heading.lower().replace("°", " deg"))
    for count in (len(words), len(words) - 1):
        name, unit = "_".join(words[:count]), "".join(words[count:])
        name = _SYNONYMS.get(name, name)
        is_bracketed = bool(re.search(r"[(\[]", heading))
        if (name in _COLUMNS or name in _LISTS) and (not unit or unit in _UNITS.get(name, ()) or is_bracketed):
            return name, unit
    return None, ""


class _Cells(dict[str, str]):
    """A row's filled cells by column. `has_points` says that the file has numbers with a decimal point."""

    def __init__(self, row: Row, has_points: bool) -> None:
        self._has_points, self._units = has_points, dict[str, str]()
        seen: set[str] = set()
        for heading, value in row.values:
            self._put(heading, value, seen)

    def number(self, column: str) -> float:
        typed = self[column]
        text = typed.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-").lstrip("'")
        if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", text, re.IGNORECASE | re.ASCII):
            unit = {"time": " of seconds", "yaw": " of radians", "object": ""}.get(column, " of metres")
            raise InputError(f"{column} must be a plain number{'' if column[0] == 'q' else unit}, not {typed[:40]!r}.")
        if self._has_points and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
            raise InputError(f"the comma in the {column} {typed!r} may mark decimals or thousands. Use a point.")
        units, unit = _UNITS.get(column, {}), self._units[column]
        if unit and unit not in units:
            raise InputError(f"{column} has the unknown unit {unit!r}. Use one of: {', '.join(units) or 'none'}.")
        value = float(text.replace(",", ".")) * units.get(unit, 1)
        if not abs(value) < 1e30:
            raise InputError(f"{column} is too large: {typed[:40]!r}.")
        return value

    def numbers(self, columns: tuple[str, ...], what: str) -> np.ndarray:
        if lacking := [column for column in columns if column not in self]:
            raise InputError(f"{what} needs {', '.join(columns)}, but lacks {', '.join(lacking)}.")
        return np.array([self.number(column) for column in columns])

    def has_units(self, columns: tuple[str, ...]) -> bool:
        return all(self._units[column] for column in columns)

    def _put(self, heading: str, value: Any, seen: set[str], length_unit: str = "") -> None:
        """`length_unit` is that of the list or the box in which the value stands."""
        column, unit = _column(heading)
        unit = unit or (length_unit if _UNITS.get(column or "") is _LENGTH_UNITS else "")
        if column is None:
            meant = difflib.get_close_matches(heading.strip().lower(), _COLUMNS, 1, cutoff=0.75)
            if meant and _is_filled(value) and len(heading.strip()) > 2:
                raise InputError(f"the column {heading!r} is unknown. Rename it to '{meant[0]}', or to something else.")
        elif column == "box" and isinstance(value, tuple):
            for name, part in value:
                self._put(name, part, seen, unit)
        elif column in _LISTS:
            names = _LISTS[column] + (("yaw",) if column == "box" and len(value or ()) == 7 else ())
            if _is_filled(value) and not (isinstance(value, list) and len(value) == len(names)):
                raise InputError(f"{column} must be a list of {len(names)} numbers: {', '.join(names)}.")
            for name, part in zip(names, value or (), strict=False):
                self._put(name, part, seen, unit)
        elif column in seen:
            raise InputError(f"{column} is given twice.")
        elif isinstance(value, list | tuple):
            raise InputError(f"{column} must be one value. Put quotes around it.")
        else:
            seen.add(column)
            if _is_filled(value):
                self[column], self._units[column] = str(value).strip(), unit


def _query(row: Row, has_points: bool) -> Query:
    cells = _Cells(row, has_points)
    if "text" not in cells:
        raise InputError("it has no text.")
    text = re.sub(r"^'(?=[-=+@])", "", cells["text"])  # the mark that keeps a spreadsheet from seeing a formula
    normalize_sentence(text)

    time_sec = cells.number("time") if "time" in cells else None
    if time_sec is not None and not 0 <= time_sec <= MAX_TIME_SEC:
        raise InputError(f"time must be the seconds since the bag's start, not {cells['time']}.")
    status = re.sub(r"[\s-]+", "_", cells["status"].lower()) if "status" in cells else None
    if status is not None and status not in STATUSES:
        raise InputError(f"status must be one of {', '.join(STATUSES)}, not {cells['status'][:40]!r}.")
    number = cells.number("object") if "object" in cells else None
    if number is not None and not number.is_integer():
        raise InputError(f"object must be a whole number from a numbered picture, not {cells['object']}.")
    follow_up = cells.get("follow_up", "no").lower()
    if follow_up not in _YES + _NO:
        raise InputError(f"follow_up must be yes or no, not {follow_up[:40]!r}.")

    box = _box(cells)
    if box is not None and number is not None:
        raise InputError("give either a box or an object's number, not both.")
    if status in ("not_found", "no_scene") and (box is not None or number is not None):
        raise InputError(f"it has a true object, so its status cannot be {status}.")
    number = None if number is None else int(number)
    return Query(text, time_sec, box, status, number, None, follow_up in _YES, cells.get("bag"), row.place)


def _after(previous: Query | None, query: Query) -> Query:
    """A follow-up without a time or a bag has those of the query that it follows."""
    if not query.follow_up:
        return query
    if previous is None:
        raise InputError("it is a follow-up, but no query comes before it.")
    if query.time_sec is not None and (previous.time_sec is None or query.time_sec < previous.time_sec):
        raise InputError("it is a follow-up, but its time lies before that of the query above it.")
    time_sec = previous.time_sec if query.time_sec is None else query.time_sec
    return replace(query, time_sec=time_sec, bag=query.bag or previous.bag)


def _box(cells: _Cells) -> Box | None:
    if not cells.keys() & {*_CENTER, *_SIZE}:
        return None
    center, size = cells.numbers(_CENTER + _SIZE, "a box").reshape(2, 3)
    if not (size > 0).all():
        raise InputError("dx, dy and dz are the box's full lengths, and must be above 0.")
    if not cells.has_units(_SIZE) and (size.max() > MAX_LENGTH_M or size.prod() > MAX_VOLUME_M3):
        raise InputError(
            f"lengths are in metres, so this box is {' x '.join(f'{side:g}' for side in size)} m. If it is in "
            "millimetres or centimetres, put the unit after each of its names, as in x_mm and dx_mm. If it is that "
            "large, name them dx_m, dy_m and dz_m."
        )
    if cells.keys() & set(_QUATERNION):
        quaternion = cells.numbers(_QUATERNION, "a quaternion")
        if "yaw" in cells or not 0.9 < np.linalg.norm(quaternion) < 1.1:
            raise InputError("give either yaw, or qx, qy, qz and qw as a unit quaternion.")
        return Box(center, size, quaternion / np.linalg.norm(quaternion))
    yaw = cells.number("yaw") if "yaw" in cells else 0
    if abs(yaw) > 6.3:
        raise InputError(f"yaw is in radians, so {cells['yaw']} is too large. For degrees, name the column yaw_deg.")
    return Box(center, size, Rotation.from_euler("z", yaw).as_quat())


def _is_filled(value: Any) -> bool:
    return value is not None and bool(str(value).strip())
