"""Sound from a microphone, which is opened again if it stops."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from rclpy.node import Node

from vg3d_core import InputError
from vg3d_core.speech.audio import AudioFormat
from vg3d_core.speech.microphone import Microphone
from vg3d_ros.diagnostics import Health
from vg3d_ros.subscription import SILENT_AFTER_SEC

_REOPEN_AFTER_SEC = 2.0


class MicrophoneSource:
    """The arguments are those of Microphone. A microphone that cannot be opened at the start raises InputError."""

    def __init__(
        self, node: Node, name: str, on_audio: Callable[[bytes, AudioFormat], None], on_gap: Callable[[], None]
    ) -> None:
        self._name, self._on_audio, self._on_gap = name, on_audio, on_gap
        self._block_sec = self._sound_sec = time.monotonic()
        on_gap()  # someone may be in mid-sentence
        self._microphone = Microphone(name, self._receive, on_gap)
        node.get_logger().info(f'Listening to the microphone "{self._microphone.name}" ({self._microphone.format}).')
        self._closing = threading.Event()
        # PortAudio can block on a device that has gone, so the executor's thread never calls it.
        self._keeper = threading.Thread(target=self._keep_open, daemon=True)
        self._keeper.start()

    def health(self) -> Health:
        microphone = f'The microphone "{self._microphone.name}"'
        if time.monotonic() - self._block_sec > _REOPEN_AFTER_SEC:
            return Health(Health.ERROR, f"{microphone} has stopped. Plug it in again, or restart its sound server.")
        if time.monotonic() - self._sound_sec > SILENT_AFTER_SEC:
            return Health(Health.WARN, f"{microphone} gives only zeros. Unmute it, or check the parameter microphone.")
        return Health(Health.OK, f"{microphone} is recording.")

    def stop(self, timeout_sec: float) -> bool:
        self._closing.set()
        self._keeper.join(timeout_sec)
        return not self._keeper.is_alive()

    def _receive(self, data: bytes, audio_format: AudioFormat) -> None:
        self._block_sec = time.monotonic()
        if data.strip(b"\0"):
            self._sound_sec = self._block_sec
        self._on_audio(data, audio_format)

    def _keep_open(self) -> None:
        while not self._closing.wait(_REOPEN_AFTER_SEC):
            if time.monotonic() - self._block_sec > _REOPEN_AFTER_SEC:
                self._microphone.close()
                self._on_gap()
                with suppress(InputError):
                    self._microphone = Microphone(self._name, self._receive, self._on_gap)
        self._microphone.close()
