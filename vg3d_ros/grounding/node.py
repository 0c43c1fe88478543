"""The grounding node's lifecycle: configuring loads the models, and activating starts perceiving and answering."""

import gc
import traceback
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from vg3d_core import InputError, ModelError, SceneObject, Vg3dError
from vg3d_core.parameters.grounding import GroundingParameters
from vg3d_msgs.msg import SceneChanges
from vg3d_ros.diagnostics import Diagnostics, Health
from vg3d_ros.grounding.answerer import Answerer
from vg3d_ros.grounding.commands import QUEUE, Commands
from vg3d_ros.grounding.detections import DetectionReader
from vg3d_ros.grounding.perception import PerceptionProcess
from vg3d_ros.grounding.scene_source import NOT_ACTIVE, SceneSource
from vg3d_ros.grounding.teaching import Teaching
from vg3d_ros.parameters import declare
from vg3d_ros.run import STOP_TIMEOUT_SEC, steady_timer
from vg3d_ros.transforms import Transforms

REFRESH_PERIOD_SEC = 0.05
TIME_JUMP_SEC = 0.1


class GroundingNode(LifecycleNode):
    """Spin it on a single-threaded executor. With autostart, its services appear once the models are loaded."""

    def __init__(self, **node_options: Any) -> None:
        super().__init__("grounding", **node_options)
        self._settings = declare(GroundingParameters, self)
        self._transforms = Transforms(self)
        self._pipeline: tuple[SceneSource, Answerer] | None = None
        self._failure = ""
        self._last_tick_ns = 0
        self._diagnostics = Diagnostics(self)
        self._diagnostics.add("node", self._health)
        self._changes = self.create_publisher(SceneChanges, "~/scene_changes", QUEUE)
        self._answer_invalid_transitions()

        if self._settings.autostart and self.trigger_configure() != TransitionCallbackReturn.SUCCESS:
            raise ModelError("The node stops, because it cannot load its models.")
        self._commands = Commands(self, self._settings)
        Teaching(self, lambda: self._commands.target, self._teach)
        steady_timer(self, REFRESH_PERIOD_SEC, self._tick)
        if self._settings.autostart:
            self.trigger_activate()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.get_logger().info("Loading the models. The first start downloads up to 1.6 GB.")
        perception: PerceptionProcess | DetectionReader | None = None
        try:
            if self._settings.input == "detections":
                perception = DetectionReader(self._settings.class_names)
            else:
                perception = PerceptionProcess(self._settings.grounder_options)
            answerer = Answerer(self._settings, self._transforms, self.get_logger())
            perception.wait_until_ready()
        except Exception as error:  # rclpy would swallow it
            if perception is not None:
                perception.close()
            self._failure = str(error) if isinstance(error, Vg3dError) else traceback.format_exc()
            self.get_logger().error(self._failure)
            return TransitionCallbackReturn.FAILURE
        scenes = SceneSource(
            self, self._settings, self._transforms, perception, self._changes.publish, answerer.prepare
        )
        self._pipeline, self._failure = (scenes, answerer), ""
        gc.freeze()  # or each full collection would hold up a request while it walks through the libraries
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._pipeline is not None
        scenes, answerer = self._pipeline
        scenes.listen()
        self._commands.start(scenes, answerer)
        self._diagnostics.add("input", scenes.input_health)
        self._diagnostics.add("scene", scenes.scene_health)
        self._diagnostics.add("perception", scenes.perception_health)
        self._diagnostics.add("grounding", answerer.health)
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._deactivate()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop(STOP_TIMEOUT_SEC)
        gc.unfreeze()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_cleanup

    def stop(self, timeout_sec: float) -> bool:
        """Withdraw all that was published and free the models. Returns False if a thread is still busy."""
        self._deactivate()
        pipeline, self._pipeline = self._pipeline, None
        return pipeline is None or pipeline[0].close(timeout_sec)

    def _deactivate(self) -> None:
        self._commands.stop()
        self._diagnostics.keep_only("node")
        if self._pipeline is not None:
            self._pipeline[0].stop_listening()

    def _teach(self, object_id: int, name: str) -> SceneObject:
        if self._pipeline is None:
            raise InputError(NOT_ACTIVE)
        return self._pipeline[0].teach(object_id, name)

    def _tick(self) -> None:
        previous_ns, self._last_tick_ns = self._last_tick_ns, self.get_clock().now().nanoseconds
        if self._last_tick_ns < previous_ns - TIME_JUMP_SEC * 1e9:
            self.get_logger().info("Time has jumped back: starting again from the next cloud.")
            self._transforms.forget()
            self._commands.on_time_jump()
        self._commands.refresh()

    def _health(self) -> Health:
        if self._failure:
            return Health(Health.ERROR, self._failure)
        if self.get_clock().now().nanoseconds == 0:
            return Health(Health.WARN, "use_sim_time is set, but /clock is silent. Play the bag with --clock.")
        return Health(Health.OK, "Active." if self._commands.is_active else "Not active.")

    def _answer_invalid_transitions(self) -> None:
        """rclpy raises on a transition that the state does not offer, and the caller would never get a reply."""
        (service,) = (service for service in self.services if service.srv_type is ChangeState)
        change_state = service.callback

        def on_request(request: Any, response: Any) -> Any:
            try:
                return change_state(request, response)
            except RuntimeError as error:
                self.get_logger().warning(f"Refused a lifecycle transition: {error}")
                return ChangeState.Response(success=False)

        service.callback = on_request
