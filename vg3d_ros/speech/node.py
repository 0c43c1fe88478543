"""The speech node: it publishes each spoken sentence on `command`."""

import math
import time

from rclpy.node import Node
from std_msgs.msg import String

from vg3d_core import InputError
from vg3d_core.parameters.speech import SpeechParameters
from vg3d_core.speech.audio import AudioFormat
from vg3d_core.speech.listener import Heard, Listener
from vg3d_core.speech.live import LiveAudio
from vg3d_core.speech.recognizer import Recognizer
from vg3d_ros.diagnostics import Diagnostics, Health
from vg3d_ros.log import NewsLog
from vg3d_ros.parameters import declare
from vg3d_ros.run import steady_timer
from vg3d_ros.speech.microphone_source import MicrophoneSource
from vg3d_ros.speech.topic_source import TopicSource
from vg3d_ros.subscription import MatchedSubscription
from vg3d_ros.worker import NewestWorker

SLOW_SEC = 1.0
_PROBLEM_SHOWN_SEC = 5.0
_MAX_NAMES_CHARACTERS = 5_000


class SpeechNode(Node):
    def __init__(self) -> None:
        super().__init__("speech")
        parameters = declare(SpeechParameters, self)
        self.get_logger().info(f"Loading {parameters.whisper_model} on the {parameters.whisper_device.upper()}.")
        recognizer = Recognizer(parameters.whisper_model, parameters.whisper_device, parameters.whisper_threads)
        recognizer.warm_up()
        self._listener = Listener(recognizer, parameters.pause_sec, parameters.wake_word)
        self._audio = LiveAudio(self._listener, parameters.max_delay_sec)

        self._values: dict[str, object] = {}
        self._command_count = self._ignored_count = 0
        self._problem, self._problem_sec = "", -math.inf
        self._problem_log = NewsLog(self.get_logger())
        self._stopping = False

        self._commands = self.create_publisher(String, "command", 10)
        MatchedSubscription(self, String, "grounding/object_names", self._set_names)
        self._worker = NewestWorker[None](self._listen, self.get_logger())
        steady_timer(self, 0.5, lambda: self._worker.submit(None))
        self._source = (
            TopicSource(self, parameters, self._put, self._drop)
            if parameters.audio_topic
            else MicrophoneSource(self, parameters.microphone, self._put, self._audio.put_gap)
        )
        diagnostics = Diagnostics(self)
        diagnostics.add("audio", self._source.health)
        diagnostics.add("recognition", self._health)
        self.get_logger().info("Ready.")

    def stop(self, timeout_sec: float) -> bool:
        self._stopping = True
        return self._source.stop(timeout_sec) & self._worker.stop(timeout_sec)

    def _set_names(self, message: String) -> None:
        self._listener.names = [name for name in message.data[:_MAX_NAMES_CHARACTERS].split(",") if name.strip()]

    def _put(self, data: bytes, audio_format: AudioFormat) -> None:
        self._audio.put(data, audio_format)
        self._values["format"] = audio_format
        self._worker.submit(None)

    def _drop(self, reason: str) -> None:
        self._audio.put_gap()
        self._report(f"An audio message was dropped. {reason}")

    def _listen(self, _: None) -> None:
        try:
            for heard in self._audio.drain():
                if self._stopping:
                    return
                self._announce(heard)
        except InputError as error:
            self._report(f"An audio message was dropped. {error}")
            self._worker.submit(None)
        if self._audio.worst_delay_sec > SLOW_SEC:
            self._report(
                f"Recognition is slow: sound waited for more than {SLOW_SEC:g} s. "
                "Free some CPU, raise whisper_threads, or choose a smaller whisper_model."
            )

    def _announce(self, heard: Heard) -> None:
        if heard.command is None:
            self._ignored_count += 1
            self._values["last_ignored"] = heard.reason
            self.get_logger().info(f"No command: {heard.reason}")
        else:
            self._commands.publish(String(data=heard.command))
            self._command_count += 1
            self._values["last_command"] = heard.command
            self.get_logger().info(f"Command: {heard.command}")

    def _report(self, problem: str) -> None:
        self._problem, self._problem_sec = problem, time.monotonic()
        self._problem_log.warning(problem)

    def _health(self) -> Health:
        values = {
            **self._values,
            "commands": self._command_count,
            "ignored": self._ignored_count,
            "object_names": len(self._listener.names),
            "peak": round(self._audio.peak, 3),
        }
        if time.monotonic() - self._problem_sec < _PROBLEM_SHOWN_SEC:
            return Health(Health.WARN, self._problem, values, is_logged=True)
        return Health(Health.OK, "Listening.", values)
