"""Tell which files belong to one recording."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import yaml

from vg3d_core.errors import InputError
from vg3d_core.replay.bags.files import BagFile

METADATA = "metadata.yaml"
_SUFFIX = re.compile(r"\.(bag(\.active)?|(mcap|db3)(\.zstd)?)$")
# `rosbag record --split` may give each part a date of its own.
_PART = re.compile(r"(.*?)_?(?:\d{4}(?:-\d\d){5})?_(\d+)")
_SEAM_SEC = (-1, 10)


@dataclass(frozen=True)
class Recording:
    """One bag.

    Attributes:
        path: its folder, or its first file.
        faults: what shows, without reading the files, that it is not whole.
    """

    name: str
    path: Path
    files: tuple[Path, ...]
    faults: tuple[str, ...] = ()

    def is_called(self, name: str | None) -> bool:
        """By its name, its file's name or its path. None stands for any bag."""
        if name is None or name.rstrip("/") in (self.name, self.path.name, _stem(self.path)):
            return True
        return os.path.realpath(name) == os.path.realpath(self.path)


def find_recordings(paths: Sequence[Path]) -> list[Recording]:
    """Each path is a bag's file or folder, or a folder of bags. The recordings get names that differ."""
    recordings, loose = [], []
    for path in paths:
        if path.name == METADATA:
            path = path.parent
        if not path.exists():
            raise InputError(f"The bag {path} does not exist.")
        if not path.is_dir():
            loose.append(path)
        elif found := list(_search(path)):
            recordings += found
        else:
            raise InputError(f"{path} holds no bag: no .mcap, .db3 or .bag file.")
    recordings = list({r.files[0].resolve(): r for r in [*recordings, *_join_parts(loose)]}.values())
    names = [recording.name for recording in recordings]
    return [Recording(str(r.path), r.path, r.files, r.faults) if names.count(r.name) > 1 else r for r in recordings]


def find_recording(path: Path) -> Recording:
    first, *others = find_recordings([path])
    if others:
        raise InputError(f"{path} holds several bags. Name one of: {', '.join(str(r.path) for r in [first, *others])}.")
    return first


def _search(folder: Path) -> Iterator[Recording]:
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
    files = [entry for entry in entries if _SUFFIX.search(entry.name) and entry.is_file()]
    # A recorder that is stopped while it compresses a file leaves both.
    files = [file for file in files if file.suffix != ".zstd" or file.with_suffix("") not in files]
    name = Path(os.path.abspath(folder)).name  # noqa: PTH100 (a link keeps its own name)
    if files and (folder / METADATA).exists():
        listed = _listed_files(folder / METADATA)
        present = {_stem(file) for file in files}
        faults = [f"its file {file} is missing" for file in listed if _stem(Path(file)) not in present]
        # A listed name may be stale: a user can rename the files.
        own = [file for file in files if _stem(file) in {_stem(Path(other)) for other in listed}]
        yield Recording(name, folder, tuple(own or files), tuple(faults if own else ()))
        return
    numbered = [_PART.fullmatch(_stem(file)) for file in files if ".bag" not in file.suffixes]
    if files and len(numbered) == len(files) and {match and match[1] for match in numbered} == {name}:
        yield Recording(name, folder, tuple(files), (f"it has no {METADATA}, so its recorder may not have finished",))
        return
    yield from _join_parts(files)
    for entry in entries:
        if entry.is_dir() and not entry.is_symlink():
            yield from _search(entry)


def _listed_files(metadata: Path) -> list[str]:
    """Nothing if the file is damaged, as after a power loss."""
    try:
        content = yaml.safe_load(metadata.read_bytes())
        return [Path(name).name for name in content["rosbag2_bagfile_information"]["relative_file_paths"]]
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        return []


def _join_parts(files: Sequence[Path]) -> Iterator[Recording]:
    """NAME_0, NAME_1, ... are one recording if each begins where the one before it ends."""
    series: dict[tuple[Path, str], dict[int, Path]] = defaultdict(dict)
    for file in files:
        match = _PART.fullmatch(_stem(file))
        if match and int(match[2]) not in series[file.parent, match[1]]:
            series[file.parent, match[1]][int(match[2])] = file
        else:
            yield Recording(_stem(file), file, (file,))
    for (_, name), by_number in series.items():
        parts = tuple(by_number[number] for number in sorted(by_number))
        if len(parts) > 1 and _follow_on(parts):
            yield Recording(name or _stem(parts[0]), parts[0], parts)
        else:
            yield from (Recording(_stem(part), part, (part,)) for part in parts)


def _follow_on(parts: Sequence[Path]) -> bool:
    with ExitStack() as resources:
        files = [file for part in parts if (file := BagFile(part, resources)).counts.total()]
    return all(
        later.start_ns > earlier.start_ns and _SEAM_SEC[0] < (later.start_ns - earlier.end_ns) / 1e9 < _SEAM_SEC[1]
        for earlier, later in pairwise(files)
    )


def _stem(file: Path) -> str:
    return _SUFFIX.sub("", file.name)
