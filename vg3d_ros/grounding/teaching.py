"""The service that teaches an object a name."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from vg3d_core import InputError, SceneObject
from vg3d_core.handover.axes import long_side_first
from vg3d_msgs.msg import GroundedObject
from vg3d_msgs.srv import TeachName
from vg3d_ros.conversions import object_to_message


class Teaching:
    """`target` gives the current answer's; `teach` takes an id and a name, and gives the object with that name."""

    def __init__(
        self, node: Node, target: Callable[[], SceneObject | None], teach: Callable[[int, str], SceneObject]
    ) -> None:
        self._target, self._teach, self._logger = target, teach, node.get_logger()
        node.create_service(TeachName, "teach_name", self._on_request)

    def _on_request(self, request: Any, response: Any) -> Any:
        try:
            obj = self._teach(self._id_of(request), request.name)
        except InputError as error:
            response.message = str(error)
        else:
            response.success, response.object = True, object_to_message(long_side_first(obj))
            response.message = f'Object {obj.id} is now called "{obj.taught_name}".'
            self._logger.info(response.message)
        return response

    def _id_of(self, request: Any) -> int:
        if request.id != GroundedObject.NONE:
            return request.id
        if (target := self._target()) is None:
            raise InputError("There is no target to name. Ask for the object first, or give its id from list_objects.")
        return target.id
