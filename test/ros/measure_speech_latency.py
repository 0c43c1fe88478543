"""The time from the end of speech to the command's arrival, over DDS. It is no test, so name it to run it:

make test-ros PYTEST_ARGS="-s -o python_files=measure_speech_latency.py"
"""

import array
import contextlib
import itertools
import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import rclpy
from rclpy.serialization import serialize_message
from rclpy.signals import SignalHandlerOptions
from ros_harness import LATCHED, RELIABLE, NodeProcess, Peer, cloud_message
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Int16MultiArray, String
from synthetic_speech import RATE, noise, pcm16, silence, spoken, with_noise

from vg3d_core import read_cloud
from vg3d_core.perception.classes import CLASSES

SENTENCES = [
    "the chair closest to the window",
    "pick up the red mug next to the laptop",
    "the lamp",
    "put the bottle on the shelf",
    "facing the desk, the monitor on the left",
    "bring me the book that is under the small table between the couch and the door",
    "the tallest plant",
    "find the trash can behind the counter",
    "it is the blue box, the one on top of the cabinet",
    "take the bowl to the sink",
]
PIECE_SAMPLES = 512
CAMERA_HZ = 15


def film(frame):
    """A camera driver: a 640x480 cloud 15 times a second. It keeps shifting, so that tracking saves no work."""
    cloud = read_cloud(frame)
    clouds = (cloud.xyz + shift for shift in np.random.default_rng(0).uniform(-0.1, 0.1, (13, 3)))
    messages = itertools.cycle(
        [serialize_message(cloud_message(xyz, cloud.rgb, "camera_optical_frame")) for xyz in clouds]
    )
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("camera", namespace="timed")
    publisher = node.create_publisher(PointCloud2, "points", RELIABLE)
    node.create_timer(1 / CAMERA_HZ, lambda: publisher.publish(next(messages)))
    rclpy.spin(node)


@contextlib.contextmanager
def perceiving(peer, folder, frame):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    with (
        NodeProcess("timed", folder, working_frame="") as grounding,
        subprocess.Popen([sys.executable, __file__, frame], env=environment) as camera,
    ):
        try:
            peer.wait_for(lambda: "Ready" in grounding.log or camera.poll())
            assert camera.poll() is None
            yield
            print("\nPerception:", {pair.key: pair.value for pair in peer.wait_for_diagnostic("perception").values})
        finally:
            camera.terminate()


def speak(publisher, samples, start_sec):
    """Each piece leaves when a microphone would have finished recording it."""
    for start in range(0, len(samples), PIECE_SAMPLES):
        time.sleep(max(0, start_sec + (start + PIECE_SAMPLES) / RATE - time.monotonic()))
        publisher.publish(Int16MultiArray(data=array.array("h", pcm16(samples[start : start + PIECE_SAMPLES]))))


@pytest.mark.parametrize("load", ["idle", "busy"])
def test_latency(ros, tmp_path, request, load):
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(NodeProcess("timed", tmp_path, node="speech", audio_topic="audio"))
        peer = stack.enter_context(Peer("timed", server))
        parts = [part for sentence in SENTENCES for part in (spoken(sentence), silence(2))]
        ends_sec = np.cumsum([len(part) for part in parts])[::2] / RATE
        samples = with_noise(np.concatenate(parts), noise("fan", 10), snr_db=20)

        arrivals = []
        peer.node.create_subscription(String, "command", lambda _: arrivals.append(time.monotonic()), 10)
        audio = peer.node.create_publisher(Int16MultiArray, "audio", 100)
        if load == "busy":
            frame = request.getfixturevalue("shared_data") / "clouds/sequences/7scenes_kitchen/000000.npz"
            stack.enter_context(perceiving(peer, tmp_path, frame))
        else:
            peer.node.create_publisher(String, "grounding/object_names", LATCHED).publish(
                String(data=",".join(CLASSES[::4]))
            )
        peer.wait_for(audio.get_subscription_count)
        peer.listen(1)

        start_sec = time.monotonic()
        speaker = threading.Thread(target=speak, args=(audio, samples, start_sec))
        speaker.start()
        peer.listen(len(samples) / RATE + 1)
        speaker.join()

    assert len(arrivals) == len(SENTENCES), server.log
    delays = np.array(arrivals) - start_sec - ends_sec
    print(f"\n{load}: median {np.median(delays):.2f} s, worst {delays.max():.2f} s, of {delays.round(2)}")


if __name__ == "__main__":
    film(sys.argv[1])
