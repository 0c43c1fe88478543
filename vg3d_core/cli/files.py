"""The commands' inputs and outputs, checked before any slow work starts."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from vg3d_core.cli.options import Vector, check_vector
from vg3d_core.errors import InputError
from vg3d_core.io.cloud_file import read_cloud
from vg3d_core.io.scene_file import is_scene_file, load_scene
from vg3d_core.scene import Cloud, Scene

if TYPE_CHECKING:
    from vg3d_core.grounder import Grounder


def read_source(path: Path, up: Vector | None) -> Cloud | Scene:
    """The cloud or the saved scene in a file, for which `up` must make sense."""
    check_vector(up, "--up")
    if up is not None and not any(up):
        raise InputError("--up must not be zero.")
    if not is_scene_file(path):
        return read_cloud(path)
    if up is not None:
        raise InputError(f"--up applies to clouds, but {path} is a scene, which is already levelled.")
    return load_scene(path)


def perceive(grounder: Grounder, cloud: Cloud, up: Vector | None, path: Path) -> Scene:
    """The scene in a cloud that came from `path`, which any complaint then names."""
    try:
        return grounder.perceive(cloud, up=up)
    except InputError as error:
        raise InputError(f"Cannot use {path}: {error}") from error


def check_output(path: Path | None, source: Path | None = None, suffixes: Sequence[str] = ()) -> None:
    """Fail now if `path` could not be written later, or is the input file `source` under any name."""
    if path is None:
        return
    with writing(path):
        if source is not None and path.exists() and source.exists() and path.samefile(source):
            raise InputError(f"Cannot write {path}: it is the input file.")
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {path}: it is a folder or a device, not a file.")
        if suffixes and path.suffix.lower() not in suffixes:
            raise InputError(f"Cannot write {path}: the name must end in one of {', '.join(suffixes)}.")
        tempfile.TemporaryFile(dir=Path(os.path.realpath(path)).parent).close()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a full disk or a missing folder as bad input."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
