"""Publish a node's health on /diagnostics, and log each new problem."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Header

from vg3d_ros.log import NewsLog
from vg3d_ros.run import steady_timer

PERIOD_SEC = 1.0


@dataclass(frozen=True)
class Health:
    """The state of one part of a node. A problem's message names its cause and its remedy."""

    OK: ClassVar[bytes] = DiagnosticStatus.OK
    WARN: ClassVar[bytes] = DiagnosticStatus.WARN
    ERROR: ClassVar[bytes] = DiagnosticStatus.ERROR

    level: bytes
    message: str
    values: Mapping[str, object] = field(default_factory=dict)
    is_logged: bool = False


class Diagnostics:
    """Each check appears once a second as "<the node's full name>: <the check's name>"."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._checks: dict[str, tuple[Callable[[], Health], NewsLog]] = {}
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        steady_timer(node, PERIOD_SEC, self._publish)

    def add(self, name: str, check: Callable[[], Health]) -> None:
        self._checks[name] = check, NewsLog(self._node.get_logger())

    def keep_only(self, name: str) -> None:
        self._checks = {name: self._checks[name]}

    def _publish(self) -> None:
        array = DiagnosticArray(header=Header(stamp=self._node.get_clock().now().to_msg()))
        for name, (check, log) in self._checks.items():
            health = check()
            if health.level != Health.OK and not health.is_logged:
                log.warning(health.message)
            array.status.append(
                DiagnosticStatus(
                    level=health.level,
                    name=f"{self._node.get_fully_qualified_name()}: {name}",
                    message=health.message,
                    hardware_id="none",
                    values=[KeyValue(key=key, value=str(value)) for key, value in health.values.items()],
                )
            )
        self._publisher.publish(array)
