"""Write bags of every kind for the tests. A message is (topic, seconds from the start, a ROS 2 message)."""

import dataclasses
from io import BytesIO

import numpy as np
import PIL.Image
from rosbags import rosbag1, rosbag2

from vg3d_core.replay.bags.decoding import standard_types
from vg3d_core.replay.bags.writing import cloud_message, header, make, tf_message

START_NS = 1_700_000_000 * 10**9
OPTICAL = "camera_optical_frame"
_Mode, _Storage = rosbag2.CompressionMode, rosbag2.StoragePlugin
ROS2_KINDS = {
    "mcap": (_Storage.MCAP, _Mode.NONE),
    "mcap_zstd_chunks": (_Storage.MCAP, _Mode.STORAGE),
    "mcap_zstd_file": (_Storage.MCAP, _Mode.FILE),
    "sqlite": (_Storage.SQLITE3, _Mode.NONE),
    "sqlite_zstd_file": (_Storage.SQLITE3, _Mode.FILE),
    "sqlite_zstd_messages": (_Storage.SQLITE3, _Mode.MESSAGE),
}
KINDS = (*ROS2_KINDS, "ros1", "ros1_bz2", "ros1_lz4")


def ns(seconds):
    return START_NS + round(seconds * 1e9)


def write_bag(path, messages, kind="mcap", types=None):
    """Returns the bag's path. The messages must be in the order of their times."""
    types, connections = types or standard_types(), {}
    if kind in ROS2_KINDS:
        writer = rosbag2.Writer(path, version=8, storage_plugin=ROS2_KINDS[kind][0])
        writer.set_compression(ROS2_KINDS[kind][1], rosbag2.CompressionFormat.ZSTD)
        own_types = types
    else:
        writer, own_types = rosbag1.Writer(path := path.with_suffix(".bag")), standard_types("ros1")
        if kind != "ros1":
            writer.set_compression(writer.CompressionFormat[kind[5:].upper()])
    with writer:
        for topic, seconds, message in messages:
            name = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, name, typestore=own_types)
            data = types.serialize_cdr(message, name)
            writer.write(connections[topic], ns(seconds), data if kind in ROS2_KINDS else types.cdr_to_ros1(data, name))
    return path


def blob(center, seconds, frame="sensor", topic="/points", count=200, stamp_ns=None):
    """A cloud whose bounds are a cube of 0.2 m around `center`."""
    xyz = np.random.default_rng(round(seconds * 1000)).uniform(-0.1, 0.1, (count, 3))
    xyz[:2] = [[-0.1] * 3, [0.1] * 3]
    stamp_ns = ns(seconds) if stamp_ns is None else stamp_ns
    return topic, seconds, cloud_message(xyz + center, np.full((count, 3), 200, np.uint8), frame, stamp_ns)


def transform(parent, child, seconds, origin, quaternion=(0, 0, 0, 1), topic="/tf", late_sec=0):
    return topic, seconds + late_sec, tf_message(parent, child, ns(seconds), origin, quaternion)


def text(sentence, seconds, topic="/command"):
    return topic, seconds, make("std_msgs/String", sentence)


def image(pixels, encoding, seconds, frame=OPTICAL):
    height, width = pixels.shape[:2]
    data = np.frombuffer(pixels.tobytes(), np.uint8)
    return make("sensor_msgs/Image", header(frame, ns(seconds)), height, width, encoding, 0, len(data) // height, data)


def compressed(pixels, form, seconds, prefix=b"", frame=OPTICAL):
    file = BytesIO()
    PIL.Image.fromarray(pixels).save(file, "JPEG" if "jpeg" in form else "PNG", quality=95)
    data = np.frombuffer(prefix + file.getvalue(), np.uint8)
    return make("sensor_msgs/CompressedImage", header(frame, ns(seconds)), form, data)


def camera_info(K, shape, seconds, frame=OPTICAL):
    region = make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    matrices = np.zeros(5), K.ravel(), np.eye(3).ravel(), np.column_stack([K, np.zeros(3)]).ravel()
    return make("sensor_msgs/CameraInfo", header(frame, ns(seconds)), *shape, "plumb_bob", *matrices, 0, 0, region)


def rgbd(depth_m, rgb, K, seconds, is_compressed=False):
    """As a RealSense names its topics. The CameraInfo comes last."""
    depth, topics = (
        np.round(depth_m * 1000).astype("<u2"),
        ["/camera/aligned_depth/image_raw", "/camera/color/image_raw"],
    )
    images = [image(depth, "16UC1", seconds), image(rgb, "rgb8", seconds)]
    if is_compressed:
        topics = [f"{topics[0]}/compressedDepth", f"{topics[1]}/compressed"]
        images = [
            compressed(depth, "16UC1; compressedDepth png", seconds, bytes(12)),
            compressed(rgb, "rgb8; jpeg compressed bgr8", seconds),
        ]
    info = "/camera/color/camera_info", seconds, camera_info(K, depth.shape, seconds)
    return [*((topic, seconds, message) for topic, message in zip(topics, images, strict=True)), info]


def by_time(messages):
    return sorted(messages, key=lambda message: message[1])


def changed(message, **fields):
    return (*message[:2], dataclasses.replace(message[2], **fields))
