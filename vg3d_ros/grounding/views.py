"""Pair a fused cloud with the camera views that were published just before it."""

import threading
from collections import deque

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from std_msgs.msg import Header

from vg3d_msgs.msg import CameraViews

TOPIC = "fused_views"
KEPT = 3
# DDS keeps no order between two topics.
OVERTAKING_SEC = 1.0


class ViewInbox:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._views: deque[tuple[Header, bytes]] = deque(maxlen=KEPT)
        self._arrived = threading.Condition()
        self._subscription = node.create_subscription(CameraViews, TOPIC, self._receive, KEPT, raw=True)

    def destroy(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def views_of(self, cloud_header: Header) -> bytes | None:
        """The serialised CameraViews with this header. This may wait, so keep it off the executor's thread."""

        def find() -> bytes | None:
            return next((views for header, views in reversed(self._views) if header == cloud_header), None)

        may_come = self._node.count_publishers(self._node.resolve_topic_name(TOPIC)) > 0
        with self._arrived:
            return self._arrived.wait_for(find, OVERTAKING_SEC if may_come else 0)

    def _receive(self, views: bytes) -> None:
        with self._arrived:
            self._views.append((header_of(views), views))
            self._arrived.notify()


def header_of(serialized: bytes) -> Header:
    """The header with which a serialised message begins, without the cost of reading the rest."""
    return deserialize_message(serialized, Header)
