"""Clouds and RGB-D views in NumPy archives. Nothing is ever unpickled."""

import json
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np

from vg3d_core.errors import InputError
from vg3d_core.io.point_table import check_point_count, to_8_bit
from vg3d_core.io.reading import decoding
from vg3d_core.scene import Cloud, as_up

ZIP_SIGNATURE = b"PK\x03\x04"


def read_arrays(file: BinaryIO, names: Iterable[str], kind: str) -> dict[str, np.ndarray]:
    """Those of the named arrays that the archive holds. `kind` is what messages call the file."""
    if file.read(len(ZIP_SIGNATURE)) != ZIP_SIGNATURE:
        raise InputError(f"It is not a {kind}: it does not begin like an npz archive.")
    file.seek(0)
    with decoding(f"The {kind}"), np.load(file, allow_pickle=False) as archive:
        return {name: np.asarray(archive[name]) for name in names if name in archive.files}


def read_npz(file: BinaryIO) -> Cloud:
    arrays = read_arrays(file, ("xyz", "depth", "K", "rgb", "meta"), "NumPy archive")
    with decoding("The array rgb"):
        rgb = to_8_bit(arrays["rgb"]) if "rgb" in arrays else None
    with decoding("The JSON in meta"):
        meta = json.loads(arrays["meta"].item()) if "meta" in arrays else {}
        optical, gravity = meta.get("frame") == "optical", meta.get("gravity")
    if "xyz" in arrays:
        cloud = Cloud(arrays["xyz"], rgb, optical=optical)
    elif "depth" in arrays and "K" in arrays:
        cloud = Cloud.from_rgbd(arrays["depth"], rgb, arrays["K"])
    else:
        raise InputError("The archive holds no cloud: it needs an array named xyz, or both depth and K.")
    check_point_count(len(cloud))
    if gravity is not None:
        cloud.up = 0 - as_up(gravity, "meta.gravity")
    return cloud


def write_npz(cloud: Cloud, file: BinaryIO) -> None:
    arrays: dict[str, Any] = {"xyz": cloud.xyz}
    if cloud.rgb is not None:
        arrays["rgb"] = cloud.rgb
    meta: dict[str, Any] = {"frame": "optical"} if cloud.optical else {}
    if cloud.up is not None:
        meta["gravity"] = (0 - cloud.up).tolist()
    if meta:
        arrays["meta"] = json.dumps(meta)
    np.savez_compressed(file, **arrays)
