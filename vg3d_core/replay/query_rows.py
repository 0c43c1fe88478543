"""Read a CSV, JSON Lines or YAML file, as people and spreadsheets save them, into rows of named values."""

import codecs
import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from vg3d_core.errors import InputError

MAX_BYTES = 64 * 2**20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DELIMITERS = ",;\t|"


class Row(NamedTuple):
    """`place` is where a person finds it, such as "row 3". Values are text, or lists of text."""

    place: str
    values: list[tuple[str, Any]]


def read_rows(path: Path, is_text_column: Callable[[str], bool]) -> list[Row]:
    """Raises an InputError whose message begins with the place of the fault, if it has one."""
    text, suffix = _read_text(path), path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        return list(_yaml_rows(text))
    if suffix in (".jsonl", ".ndjson", ".json") or (suffix != ".csv" and text.lstrip().startswith(("{", "["))):
        return list(_json_rows(text))
    return list(_table_rows(text, is_text_column, may_lack_header=suffix == ".txt"))


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_BYTES >> 20} MB.")
    if data.startswith(_WORKBOOKS):
        raise InputError("it is a spreadsheet's own file. Save it as CSV.")
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and b"\0" in data[:2]:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding != "utf-8-sig":
            raise InputError(f"it is cut off, or is not {encoding.upper()} throughout.") from error
        text = data.decode("cp1252", errors="replace")  # Excel's plain "CSV"
    if "\0" in text:
        raise InputError("it is not a text file.")
    return re.sub("\r\n?", "\n", text).replace("\ufeff", "")


def _table_rows(text: str, is_text_column: Callable[[str], bool], may_lack_header: bool) -> Iterator[Row]:
    lines = text.split("\n")
    filler = re.compile(rf'[{_DELIMITERS} "]*$|"?(sep=.|#\s)', re.IGNORECASE)
    start, line = next(((at, line) for at, line in enumerate(lines) if not filler.match(line)), (0, ""))
    headers = {mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True), []) for mark in _DELIMITERS}
    fitting = [mark for mark, names in headers.items() if any(map(is_text_column, names))]
    if not fitting and may_lack_header:
        yield from (Row(f"row {n}", [("text", line)]) for n, line in enumerate(lines, 1) if line.strip())
        return
    if not fitting and line:
        raise InputError(f"row {start + 1}: the first row must name the columns, one of them 'text': {line[:80]!r}.")
    if not fitting:
        return
    delimiter = max(fitting, key=lambda mark: len(headers[mark]))
    names = headers[delimiter]
    # With one column, a comma is part of the sentence, whether or not it is quoted.
    delimiter = delimiter if len(names) > 1 else "\x1f"
    body = "\n".join(line.rstrip(" ") for line in lines[start + 1 :])
    reader = csv.reader(io.StringIO(body), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = start + 1
    while True:
        number += 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            raise InputError(
                f'row {number}: a quotation mark is not closed, or text follows it. Write one inside a cell as "".'
            ) from error
        if any(cell.strip() for i, cell in enumerate(cells) if i >= len(names)):
            raise InputError(
                f"row {number}: it has {len(cells)} cells, but there are {len(names)} columns. "
                f"Put quotes around a sentence or a number that holds {delimiter!r}."
            )
        if any(cell.strip() for cell in cells):
            yield Row(f"row {number}", list(zip(names, cells, strict=False)))


def _json_rows(text: str) -> Iterator[Row]:
    """JSON values one after another, on a line each or spread over several; a list counts as its items."""
    decoder = json.JSONDecoder(object_pairs_hook=tuple, parse_float=str, parse_int=str, parse_constant=str)
    gap, at, line = re.compile(r"(?:[\s,\[\]]|(?:#|//).*)*"), 0, 1
    while (start := gap.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", at, start)
        try:
            value, at = decoder.raw_decode(text, start)
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"line {line}: it is not valid JSON: {getattr(error, 'msg', error)}.") from error
        if isinstance(value, tuple) and [name for name, _ in value] == ["queries"] and isinstance(value[0][1], list):
            yield from (_row(f"query {number}", item) for number, item in enumerate(value[0][1], 1))
        else:
            yield _row(f"line {line}", value)
        line += text.count("\n", start, at)


def _yaml_rows(text: str) -> Iterator[Row]:
    """Scalars stay as they were typed: YAML would read the sentence "no" as false, and the time 1:30 as 90."""
    try:
        documents = list(yaml.compose_all(text, yaml.SafeLoader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(
            f"{f'line {mark.line + 1}: ' if mark else ''}it is not valid YAML: {getattr(error, 'problem', error)}. "
            "Indent with spaces, and put quotes around a sentence that holds ': '."
        ) from error
    for node in documents:
        if isinstance(node, yaml.MappingNode):
            node = next((value for key, value in node.value if key.value == "queries"), node)
        for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            if (value := _plain(item, depth=3)) is not None:
                yield _row(f"line {item.start_mark.line + 1}", value)


def _plain(node: yaml.Node, depth: int) -> Any:
    """A mapping is a tuple of pairs, so that a repeated key shows."""
    if isinstance(node, yaml.ScalarNode) or not depth:
        return None if node.tag.endswith(":null") else str(node.value) if isinstance(node.value, str) else ()
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, depth - 1) for item in node.value]
    own = [(str(key.value), _plain(value, depth - 1)) for key, value in node.value if key.value != "<<"]
    merged = [pair for key, value in node.value if key.value == "<<" for pair in _plain(value, depth - 1) or ()]
    return (*own, *(pair for pair in merged if len(pair) == 2 and pair[0] not in dict(own)))


def _row(place: str, value: Any) -> Row:
    if not isinstance(value, str | tuple):
        raise InputError(f"{place}: a query must be a sentence, or have named values such as 'text'.")
    return Row(place, [("text", value)] if isinstance(value, str) else list(value))
