"""Sound from a topic, in whichever supported type its publisher uses."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.validate_topic_name import validate_topic_name

from vg3d_core import InputError
from vg3d_core.parameters.speech import SpeechParameters
from vg3d_core.speech import AUDIO_DATA, AUDIO_DATA_STAMPED, AUDIO_TYPES
from vg3d_core.speech.audio import AudioFormat
from vg3d_core.speech.messages import format_of, sound_of
from vg3d_ros.diagnostics import Health
from vg3d_ros.run import steady_timer
from vg3d_ros.subscription import CHECK_PERIOD_SEC, MatchedSubscription

_QUEUE_DEPTH = 500
_SETTING = "the parameter audio_topic"


class TopicSource:
    """Subscribes once a publisher shows the topic's type.

    Args:
        on_audio: called with each message's bytes and their format. It may refuse them with an InputError.
        on_bad_audio: called with the reason when a message is dropped.
    """

    def __init__(
        self,
        node: Node,
        parameters: SpeechParameters,
        on_audio: Callable[[bytes, AudioFormat], None],
        on_bad_audio: Callable[[str], None],
    ) -> None:
        try:
            validate_topic_name(parameters.audio_topic)
        except InvalidTopicNameException as error:
            raise InputError(f"The parameter audio_topic is not a topic's name: {error}") from error
        self._node, self._parameters, self._on_audio, self._on_bad_audio = node, parameters, on_audio, on_bad_audio
        self._topic_name: str = node.resolve_topic_name(parameters.audio_topic)
        self._assumed = AudioFormat(parameters.audio_encoding, parameters.audio_rate_hz, parameters.audio_channels)
        self._info: Any = None
        self._type_name = ""
        self._subscriptions: list[MatchedSubscription] = []
        self._problem = f"Nothing publishes on {self._topic_name}: check {_SETTING}."
        steady_timer(node, CHECK_PERIOD_SEC, self._follow_type)

    def health(self) -> Health:
        return self._subscriptions[0].health() if self._subscriptions else Health(Health.WARN, self._problem)

    def stop(self, timeout_sec: float) -> bool:
        self._unsubscribe()
        return True

    def _unsubscribe(self) -> None:
        while self._subscriptions:
            self._subscriptions.pop().destroy()

    def _follow_type(self) -> None:
        offered = [publisher.topic_type for publisher in self._node.get_publishers_info_by_topic(self._topic_name)]
        if not offered or self._type_name in offered:
            return
        self._unsubscribe()
        self._type_name, self._info = offered[0], None
        if self._type_name not in AUDIO_TYPES:
            self._problem = f"{self._topic_name} carries {self._type_name}, not one of {', '.join(AUDIO_TYPES)}."
            return
        package, _, name = self._type_name.split("/")
        try:
            messages = import_module(f"{package}.msg")
            message_type = getattr(messages, name)
        except (ImportError, AttributeError):
            self._problem = f"{self._topic_name} carries {self._type_name}: install the publisher's own {package}."
            return
        self._subscriptions.append(
            MatchedSubscription(
                self._node,
                message_type,
                self._parameters.audio_topic,
                self._receive,
                depth=_QUEUE_DEPTH,
                reliability=self._parameters.reliability,
                latched=False,  # an old recording must not be obeyed again
                setting=_SETTING,
                on_lost=lambda: self._on_bad_audio("DDS lost it: make its publisher reliable."),
            )
        )
        if self._type_name in (AUDIO_DATA, AUDIO_DATA_STAMPED):
            beside = f"{self._topic_name.rpartition('/')[0]}/audio_info"
            self._subscriptions.append(MatchedSubscription(self._node, messages.AudioInfo, beside, self._receive_info))

    def _receive_info(self, info: Any) -> None:
        self._info = info

    def _receive(self, message: Any) -> None:
        try:
            assumed = self._assumed if self._info is None else format_of(self._info)
            self._on_audio(*sound_of(message, self._type_name, assumed))
        except InputError as error:
            self._on_bad_audio(str(error))
