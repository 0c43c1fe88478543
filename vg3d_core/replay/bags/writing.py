"""Write a new ROS 2 bag, and make the messages for it."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from rosbags import interfaces
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from vg3d_core.errors import InputError
from vg3d_core.io.pointcloud2 import pack_points
from vg3d_core.replay.bags.decoding import standard_types

_FOR_EVER = interfaces.QosTime(9223372036, 854775807)
_LATCHED = interfaces.Qos(
    interfaces.QosHistory.KEEP_LAST,
    1,
    interfaces.QosReliability.RELIABLE,
    interfaces.QosDurability.TRANSIENT_LOCAL,
    _FOR_EVER,
    _FOR_EVER,
    interfaces.QosLiveliness.AUTOMATIC,
    _FOR_EVER,
    False,
)
_FLOAT32 = 7


def check_new(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise InputError(f"Cannot write the bag {path}: it exists, and a bag is never overwritten.")


@contextmanager
def new_bag(path: Path, latched: tuple[str, ...] = ("/tf_static",)) -> Iterator[Callable[[str, int, Any], None]]:
    """Yields `write(topic, time_ns, message)`. The bag is compressed MCAP, and appears only once it is whole."""
    check_new(path)
    types = standard_types()
    connections: dict[str, interfaces.Connection] = {}

    def write(topic: str, time_ns: int, message: Any) -> None:
        kind = message.__msgtype__
        if topic not in connections:
            qos = [_LATCHED] if topic in latched else []
            connections[topic] = writer.add_connection(topic, kind, typestore=types, offered_qos_profiles=qos)
        writer.write(connections[topic], time_ns, types.serialize_cdr(message, kind))

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".vg3d-", dir=path.parent) as folder:
            # Version 8 is the last whose QoS profiles Humble reads.
            writer = Writer(Path(folder) / path.name, version=8, storage_plugin=StoragePlugin.MCAP)
            writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
            with writer:
                yield write
            writer.path.rename(path)
    except OSError as error:
        raise InputError(f"Cannot write the bag {path}: {error.strerror or error}.") from error


def make(kind: str, /, *values: Any, **fields: Any) -> Any:
    """A message of a kind such as "std_msgs/String"."""
    return standard_types().types[kind.replace("/", "/msg/")](*values, **fields)


def vector(kind: str, values: ArrayLike) -> Any:
    """A geometry_msgs Point, Vector3 or Quaternion."""
    return make(f"geometry_msgs/{kind}", *np.asarray(values, float).tolist())


def header(frame: str, stamp_ns: int) -> Any:
    return make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(stamp_ns, 10**9)), frame)


def cloud_message(xyz: np.ndarray, rgb: np.ndarray | None, frame: str, stamp_ns: int) -> Any:
    names, points = pack_points(xyz, rgb)
    return make(
        "sensor_msgs/PointCloud2",
        header=header(frame, stamp_ns),
        height=1,
        width=len(points),
        fields=[make("sensor_msgs/PointField", name, 4 * i, _FLOAT32, 1) for i, name in enumerate(names)],
        is_bigendian=False,
        point_step=4 * len(names),
        row_step=points.nbytes,
        data=points.view(np.uint8).reshape(-1),
        is_dense=bool(np.isfinite(xyz).all()),
    )


def tf_message(parent: str, child: str, stamp_ns: int, origin: ArrayLike, quaternion: ArrayLike = (0, 0, 0, 1)) -> Any:
    transform = make("geometry_msgs/Transform", vector("Vector3", origin), vector("Quaternion", quaternion))
    return make(
        "tf2_msgs/TFMessage", [make("geometry_msgs/TransformStamped", header(parent, stamp_ns), child, transform)]
    )
