"""A thread that works on the newest item, so that a node's executor stays responsive."""

import threading
import traceback
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from rclpy.impl.rcutils_logger import RcutilsLogger

from vg3d_ros.log import NewsLog

Item = TypeVar("Item")


class NewestWorker(Generic[Item]):
    """At most one item waits for each key: a newer one takes its place. An exception drops only its item.

    Attributes:
        dropped: how many items were replaced before their turn.
    """

    def __init__(self, work: Callable[[Item], object], logger: RcutilsLogger) -> None:
        self.dropped = 0
        self._work, self._log = work, NewsLog(logger)
        self._waiting: dict[Hashable, Item] = {}
        self._stopping = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def submit(self, item: Item, key: Hashable = None) -> None:
        with self._changed:
            self.dropped += key in self._waiting
            self._waiting[key] = item
            self._changed.notify()

    def stop(self, timeout_sec: float) -> bool:
        """Returns False if the thread is still busy with an item."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(timeout_sec)
        return not self._thread.is_alive()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._stopping)
                if self._stopping:
                    return
                item = self._waiting.pop(next(iter(self._waiting)))
            try:
                self._work(item)
            except Exception:
                self._log.error(f"A message was dropped.\n{traceback.format_exc()}")
