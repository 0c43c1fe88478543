"""Logging that a stream of messages cannot flood."""

import re

from rclpy.impl.rcutils_logger import RcutilsLogger


class NewsLog:
    """Leaves out a text if only its numbers differ from the last one. Use one for each subject."""

    def __init__(self, logger: RcutilsLogger) -> None:
        self._logger = logger
        self._last = ""

    def info(self, text: str) -> None:
        if self._is_news(text):
            self._logger.info(text)

    def warning(self, text: str) -> None:
        if self._is_news(text):
            self._logger.warning(text)

    def error(self, text: str) -> None:
        if self._is_news(text):
            self._logger.error(text)

    def _is_news(self, text: str) -> bool:
        previous, self._last = self._last, re.sub(r"\d[\d.,]*", "", text)
        return previous != self._last
