"""The part of message_filters that the fusion node uses, for machines that have only the ROS wheels."""

import itertools

from rclpy.time import Time


class SimpleFilter:
    def __init__(self):
        self._callbacks = []

    def registerCallback(self, cb, *args):
        self._callbacks.append((cb, args))

    def signalMessage(self, *messages):
        for callback, args in self._callbacks:
            callback(*messages, *args)


class ApproximateTimeSynchronizer(SimpleFilter):
    """Like the real one, it fires on the first match, keeps what it passed over, and drops the lowest stamp first."""

    def __init__(self, fs, queue_size, slop):
        super().__init__()
        self._queue_size, self._slop_ns = queue_size, slop * 1e9
        self._queues = [{} for _ in fs]
        for source, queue in zip(fs, self._queues, strict=True):
            source.registerCallback(self._add, queue)

    def _add(self, message, own):
        stamp = Time.from_msg(message.header.stamp).nanoseconds
        own[stamp] = message
        if len(own) > self._queue_size:
            del own[min(own)]
        if stamp not in own:
            return
        choices = [[stamp] if queue is own else sorted(queue, key=lambda s: abs(s - stamp)) for queue in self._queues]
        for stamps in itertools.product(*choices):
            if max(stamps) - min(stamps) < self._slop_ns:
                self.signalMessage(*(queue.pop(at) for queue, at in zip(self._queues, stamps, strict=True)))
                return
