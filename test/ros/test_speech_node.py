"""The speech node as a process: synthesised speech goes in over DDS or PortAudio, and commands come out."""

import array
import re

import numpy as np
import pytest
import virtual_microphone as microphone
from audio_common_msgs.msg import AudioData, AudioDataStamped, AudioInfo
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from ros_harness import GIVE_UP_SEC, LATCHED, NodeProcess, Peer
from std_msgs.msg import Float32MultiArray, Int16MultiArray, String
from synthetic_speech import mp3, noise, pcm16, say, silence, spoken, with_noise

from vg3d_core.language.sentence import plain_words

BOTTLE = "pick up the green bottle behind the laptop"
CHAIR = "the chair closest to the window"
RELIABLE = QoSProfile(depth=500)
BEST_EFFORT = QoSProfile(depth=500, reliability=ReliabilityPolicy.BEST_EFFORT)
PATIENT = {"max_delay_sec": GIVE_UP_SEC}


class Speaker(Peer):
    def __init__(self, namespace, server):
        super().__init__(namespace, server)
        self.server = server
        self._commands = self.record(String, "command")
        self._publishers = []
        self.wait_for(lambda: "Ready" in server.log and self.node.count_publishers("command"))

    def next_commands(self, count=1):
        self.wait_for(lambda: len(self._commands) >= count)
        commands, self._commands[:] = [plain_words(message.data) for message in self._commands], []
        return commands

    def publisher(self, message_type, topic="mic/audio", qos=RELIABLE, first=None):
        """Matched with the node. `first` is published before that."""
        publisher = self.node.create_publisher(message_type, topic, qos)
        self._publishers.append(publisher)
        if first is not None:
            publisher.publish(first)

        def subscribed():
            subscriptions = self.node.get_subscriptions_info_by_topic(publisher.topic_name)
            wanted = [(info.topic_type.rpartition("/")[2], info.qos_profile.reliability) for info in subscriptions]
            return wanted == [(message_type.__name__, qos.reliability)] and publisher.get_subscription_count()

        self.wait_for(subscribed)
        self.listen(0.5)  # the other side learns of the match a little later
        return publisher

    def hang_up(self):
        while self._publishers:
            self.node.destroy_publisher(self._publishers.pop())

    def recognition_values(self):
        return {pair.key: pair.value for pair in self.wait_for_diagnostic("recognition").values}


def floats(samples):
    return Float32MultiArray(data=array.array("f", np.float32(samples).tobytes()))


def pieces(data, size=3001):
    return [AudioData(data=array.array("B", data[start : start + size])) for start in range(0, len(data), size)]


@pytest.fixture(scope="module")
def running(ros, tmp_path_factory):
    folder = tmp_path_factory.mktemp("speech")
    with (
        NodeProcess("listening", folder, node="speech", audio_topic="mic/audio", **PATIENT) as server,
        Speaker("listening", server) as speaker,
    ):
        yield speaker


@pytest.fixture
def speaker(running):
    yield running
    running.hang_up()


def test_diagnostics_name_a_silent_topic_and_a_wrong_type(speaker):
    status = speaker.wait_for_diagnostic("audio: Nothing publishes on /listening/mic/audio.*audio_topic")
    assert status.level == DiagnosticStatus.WARN
    wrong = speaker.node.create_publisher(String, "mic/audio", 1)
    speaker.wait_for_diagnostic("audio: /listening/mic/audio carries std_msgs/msg/String, not one of")
    speaker.node.destroy_publisher(wrong)


def test_speech_is_a_command_but_noise_and_an_old_recording_are_not(speaker):
    latched = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    audio = speaker.publisher(Float32MultiArray, qos=latched, first=floats(say(BOTTLE)))
    for samples in (silence(3), noise("knocks", 3) * 0.1, with_noise(say(CHAIR), noise("fan", 5), snr_db=10)):
        audio.publish(floats(samples))
    assert speaker.next_commands() == [CHAIR]
    assert plain_words(speaker.recognition_values()["last_command"]) == CHAIR


def test_the_scenes_names_prime_whisper_and_best_effort_works(speaker):
    sentence = "bring me the flour next to the window"
    speaker.publisher(String, "grounding/object_names", LATCHED, first=String(data="flour, window,,table"))
    speaker.wait_for(lambda: speaker.recognition_values()["object_names"] == "3")
    audio = speaker.publisher(Int16MultiArray, qos=BEST_EFFORT)
    for piece in np.array_split(say(sentence), 20):
        audio.publish(Int16MultiArray(data=array.array("h", pcm16(piece))))
        speaker.listen(0.02)
    assert speaker.next_commands() == [sentence]


def test_audio_capture_is_understood_as_mp3_and_as_pcm_at_48_khz(speaker):
    audio, info = speaker.publisher(AudioData), speaker.publisher(AudioInfo, "mic/audio_info")
    stereo = pcm16(say(CHAIR, rate=48_000).repeat(2))
    for coding, data, sentence in [("mp3", mp3(say(BOTTLE), 48_000), BOTTLE), ("wave", stereo, CHAIR)]:
        info.publish(AudioInfo(channels=2, sample_rate=48_000, sample_format="S16LE", coding_format=coding))
        speaker.listen(0.5)
        for piece in pieces(data):
            audio.publish(piece)
        assert speaker.next_commands() == [sentence]

    info.publish(AudioInfo())
    speaker.listen(0.5)
    audio.publish(AudioData(data=[1, 2]))
    speaker.wait_for_diagnostic("recognition: An audio message was dropped. The audio encoding ''")


def test_stamped_audio_without_info_has_the_parameters_format(speaker):
    audio = speaker.publisher(AudioDataStamped)
    for piece in pieces(pcm16(say(BOTTLE))):
        audio.publish(AudioDataStamped(audio=piece))
    assert speaker.next_commands() == [BOTTLE]


def test_malformed_messages_and_half_sentences_give_no_command_and_stop_nothing(speaker):
    audio = speaker.publisher(Float32MultiArray)
    speaker.publisher(String, "grounding/object_names", LATCHED, first=String(data="," * 50 + "é,\n" * 100_000))
    for samples, cause in [([0, np.nan], "finite"), (silence(61), "limit is 60 s"), ([1e30], "between -1 and 1")]:
        audio.publish(floats([]))
        audio.publish(floats(samples))
        speaker.wait_for_diagnostic(f"recognition: An audio message was dropped.*{cause}")
    audio.publish(floats(spoken("pick up the green bottle")))
    speaker.wait_for(lambda: "stopped before a pause" in speaker.server.log)
    audio.publish(floats(say(CHAIR)))
    assert speaker.next_commands() == [CHAIR]


def test_a_sentence_with_a_lost_message_gives_no_command(speaker):
    audio = speaker.publisher(Float32MultiArray, qos=BEST_EFFORT)
    start, rest = spoken("pick up the green bottle"), np.concatenate([spoken("behind the laptop"), say(CHAIR)])
    # Fast DDS nearly always loses 8 MB. If it does not, the node refuses them as too long.
    for samples in (*np.array_split(start, 5), silence(130), *np.array_split(rest, 30)):
        audio.publish(floats(samples))
        speaker.listen(0.05)
    assert speaker.next_commands() == [CHAIR]


def test_ctrl_c_exits_cleanly_while_whisper_is_busy(speaker):
    speaker.publisher(Float32MultiArray).publish(floats(np.tile(say(BOTTLE), 10)))
    speaker.listen(0.3)
    assert speaker.server.interrupt() == 0
    assert "Traceback" not in speaker.server.log


def test_a_microphone_records_at_its_own_rate_and_waits_for_the_wake_word(ros, tmp_path, monkeypatch):
    options = {"microphone": microphone.NAME, "wake_word": "robot", **PATIENT}
    with (
        microphone.virtual_microphone(tmp_path, monkeypatch) as play,
        NodeProcess("recording", tmp_path, node="speech", **options) as server,
        Speaker("recording", server) as speaker,
    ):
        assert "44100 Hz" in server.log
        speaker.listen(0.5)
        play(np.concatenate([say(text, rate=microphone.RATE) for text in (CHAIR, f"Robot, {BOTTLE}")]))
        assert speaker.next_commands() == [BOTTLE]
        assert speaker.wait_for_diagnostic("audio: The microphone .* has stopped").level == DiagnosticStatus.ERROR
        assert server.interrupt() == 0
        assert "Traceback" not in server.log


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"microphone": "headset"}, f'Cannot open the microphone "headset".*The inputs are: 0: {microphone.NAME}'),
        ({"audio_topic": "not a name"}, "audio_topic is not a topic's name"),
        ({"whisper_model": "/no/such/folder"}, "neither a folder nor a hub name"),
    ],
)
def test_a_bad_setting_stops_the_start_with_the_cause(tmp_path, monkeypatch, parameters, cause):
    with (
        microphone.virtual_microphone(tmp_path, monkeypatch),
        NodeProcess("refusing", tmp_path, node="speech", **parameters) as server,
    ):
        assert server.process.wait(GIVE_UP_SEC) == 2
        assert re.search(cause, server.log)
        assert "Traceback" not in server.log
