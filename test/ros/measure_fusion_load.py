"""The fusion node's load with 640x480 frames at 15 Hz, on Linux. It is no test, so name it to run it:

make test-ros PYTEST_ARGS="-s -o python_files=measure_fusion_load.py"
"""

import itertools
import os
import time
from pathlib import Path

import numpy as np
import pytest
from real_views import frame_of, load
from ros_harness import CONFIG, RELIABLE, cloud_message
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header
from test_fusion_node import RGBD, image_message, start

SECONDS = float(os.environ.get("VG3D_MEASURE_SEC", 20))
CAMERA_HZ = 15

# With Fast DDS's default shared memory, the camera's large messages overwrite its transforms before they are read.
os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(CONFIG.with_name("fastdds_large_clouds.xml"))


def messages_of(view, kind, header):
    if kind == "cloud":
        frame = frame_of(view)
        return {"points": cloud_message(frame.xyz, frame.rgb, header.frame_id)}
    return {
        "info": CameraInfo(header=header, height=480, width=640, k=view["K"].ravel()),
        "depth": image_message(view["depth"], "16UC1", header),
        "color": image_message(view["rgb"], "rgb8", header),
    }


def usage(process):
    """Seconds of the processor so far, and resident megabytes."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK"), int(fields[23]) * 4096 / 1e6


@pytest.mark.parametrize("kind", ["images", "cloud"])
def test_load(ros, shared_data, tmp_path, kind):
    types = {"points": PointCloud2} if kind == "cloud" else {"info": CameraInfo, "depth": Image, "color": Image}
    topics = {name: (message_type, RELIABLE) for name, message_type in types.items()}
    views = load((shared_data / "clouds/sequences/7scenes_kitchen").iterdir())
    with start(kind, tmp_path, topics, publish_rate_hz=2, **(RGBD if kind == "images" else {})) as rig:
        film = itertools.cycle([(view, messages_of(view, kind, Header(frame_id=rig.camera))) for view in views])
        sent, delays, memory = [], [], []

        def send():
            (view, messages), stamp = next(film), rig.node.get_clock().now().to_msg()
            for message in messages.values():
                message.header.stamp = stamp
            rig.place(rig.camera, view["pose"], stamp)
            rig.send(messages)
            sent.append(stamp)

        def take_maps():
            delays.extend(time.time() - m.header.stamp.sec - m.header.stamp.nanosec / 1e9 for m in rig.maps)
            memory.extend(usage(rig.server.process)[1] for _ in rig.maps)
            rig.maps.clear()
            rig.views.clear()

        def counts():
            values = {pair.key: int(pair.value) for pair in rig.wait_for_diagnostic("map: Fusing").values}
            return np.array(
                [time.monotonic(), usage(rig.server.process)[0], len(sent), values["fused"], values["voxels"]]
            )

        rig.node.create_timer(1 / CAMERA_HZ, send)
        counts()
        rig.listen(3)
        first = counts()
        take_maps()
        delays.clear()
        rig.wait_for(lambda: take_maps() or time.monotonic() > first[0] + SECONDS)
        last = counts()
    seconds, cpu_sec, sent_count, fused, _ = last - first
    print(
        f"\n{kind}: fused {fused:.0f} of {sent_count:.0f} frames in {seconds:.0f} s "
        f"on {cpu_sec / seconds:.0%} of a core; "
        f"{last[-1]:,.0f} voxels arrive a median of {np.median(delays) * 1000:.0f} ms after their stamp; "
        f"{np.median(memory[: len(memory) // 4]):.0f} MB in the first quarter, "
        f"{np.median(memory[-len(memory) // 4 :]):.0f} MB in the last"
    )
