"""The two classes of message_filters that Grouping uses, for a computer without ROS."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from vg3d_core.io.messages import nanoseconds


class SimpleFilter:
    def __init__(self) -> None:
        self._callbacks: list[Callable[..., None]] = []

    def registerCallback(self, callback: Callable[..., None]) -> None:
        self._callbacks.append(callback)

    def signalMessage(self, *messages: Any) -> None:
        for callback in self._callbacks:
            callback(*messages)


class ApproximateTimeSynchronizer(SimpleFilter):
    """Like the real one, it fires on the first match, keeps what it passed over, and drops the lowest stamp first."""

    def __init__(self, fs: Sequence[SimpleFilter], queue_size: int, slop: float) -> None:
        super().__init__()
        self._queue_size, self._slop_ns = queue_size, slop * 1e9
        self._queues: list[dict[int, Any]] = [{} for _ in fs]
        for source, queue in zip(fs, self._queues, strict=True):
            source.registerCallback(partial(self._add, queue))

    def _add(self, own: dict[int, Any], message: Any) -> None:
        stamp = nanoseconds(message.header.stamp)
        own[stamp] = message
        if len(own) > self._queue_size:
            del own[min(own)]
        if stamp not in own:
            return
        choices = [[stamp] if queue is own else self._nearest(queue, stamp) for queue in self._queues]
        for stamps in itertools.product(*choices):
            if max(stamps) - min(stamps) < self._slop_ns:
                self.signalMessage(*(queue.pop(at) for queue, at in zip(self._queues, stamps, strict=True)))
                return

    def _nearest(self, queue: dict[int, Any], stamp: int) -> list[int]:
        return sorted((at for at in queue if abs(at - stamp) < self._slop_ns), key=lambda at: abs(at - stamp))
