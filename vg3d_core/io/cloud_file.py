"""Read and write point clouds. A file's extension picks the format, and only that format's library is imported."""

import os
from pathlib import Path

from vg3d_core.errors import InputError
from vg3d_core.io.atomic import replacing
from vg3d_core.io.npz import read_npz, write_npz
from vg3d_core.io.reading import reading
from vg3d_core.scene import Cloud

CLOUD_SUFFIXES = (".pcd", ".ply", ".npz")
BAG_SUFFIXES = (".bag", ".mcap", ".db3")


def read_cloud(path: str | os.PathLike[str]) -> Cloud:
    """Read a PCD, PLY or npz file. Every point keeps its place, NaN or not, so indices match the file.

    Raises:
        InputError: the file is missing, empty, truncated, damaged or of another format.
    """
    path = Path(path)
    with reading(path) as file:
        suffix = path.suffix.lower()
        if suffix in BAG_SUFFIXES:
            raise InputError("It is a ROS bag, not a cloud file. Export one cloud from it as PCD or PLY.")
        if suffix not in CLOUD_SUFFIXES:
            raise InputError("It is not a cloud file: the name must end in .pcd, .ply or .npz.")
        if suffix == ".pcd":
            from vg3d_core.io.pcd import read_pcd

            return read_pcd(file)
        if suffix == ".ply":
            from vg3d_core.io.ply import read_ply

            return read_ply(file)
        return read_npz(file)


def write_cloud(cloud: Cloud, path: str | os.PathLike[str]) -> None:
    """Write a binary PCD, PLY or npz file, atomically. PLY holds the coordinates as float32."""
    suffix = Path(path).suffix.lower()
    if suffix not in CLOUD_SUFFIXES:
        raise InputError(f"Cannot write {path}: the name must end in .pcd, .ply or .npz.")
    with replacing(path) as temporary, temporary.open("wb") as file:
        if suffix == ".pcd":
            from vg3d_core.io.pcd import write_pcd

            write_pcd(cloud, file)
        elif suffix == ".ply":
            from vg3d_core.io.ply import write_ply

            write_ply(cloud, file)
        else:
            write_npz(cloud, file)
