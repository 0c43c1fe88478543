"""Take commands from the service, the topic and the action, and keep what is published true to the scene."""

from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_msgs.msg import String
from std_srvs.srv import Trigger

from vg3d_core import SceneObject
from vg3d_core.handover.axes import long_side_first
from vg3d_core.parameters.grounding import GroundingParameters
from vg3d_msgs.msg import Answer
from vg3d_msgs.srv import GroundObject, ListObjects
from vg3d_ros.conversions import object_to_message
from vg3d_ros.grounding.answerer import Answerer, Outcome, refusal
from vg3d_ros.grounding.handover import Handover
from vg3d_ros.grounding.planning_scene import PlanningScene
from vg3d_ros.grounding.scene_publisher import ScenePublisher
from vg3d_ros.grounding.scene_source import NOT_ACTIVE, NoScene, Observation, SceneSource
from vg3d_ros.grounding.waiting import WaitingGoal

# DDS silently drops the requests that do not fit, and their callers would wait for ever.
QUEUE = QoSProfile(depth=200)


class Commands:
    """Runs on the executor's thread alone. Without a pipeline it refuses every command."""

    def __init__(self, node: Node, settings: GroundingParameters) -> None:
        self._logger = node.get_logger()
        self._scenes: SceneSource | None = None
        self._answerer: Answerer | None = None
        self._handover = Handover(node, settings)
        self._scene_publisher = ScenePublisher(node)
        self._planning_scene = PlanningScene(node, settings)
        # Neither this nor the command is latched: a node that starts later must not act on an old one.
        self._answers = node.create_publisher(Answer, "~/answer", QUEUE)
        node.create_subscription(String, "command", self._on_command, QUEUE)
        self._goal = WaitingGoal(node, self._begin_goal, self._answer, self._hand_over)
        self._unpublished: Outcome | None = None
        self._after_reply = node.create_guard_condition(self._publish)
        self._reset_fusion = node.create_client(Trigger, "fusion/reset")
        node.create_service(ListObjects, "list_objects", self._on_list)
        node.create_service(Trigger, "clear_scene", self._on_clear)
        node.create_service(GroundObject, "ground_object", self._on_request, qos_profile=QUEUE)

    @property
    def is_active(self) -> bool:
        return self._scenes is not None

    @property
    def target(self) -> SceneObject | None:
        """The object that the target frame is on."""
        return self._handover.target

    def start(self, scenes: SceneSource, answerer: Answerer) -> None:
        self._scenes, self._answerer = scenes, answerer

    def stop(self) -> None:
        """End the goal and withdraw all that was published."""
        self._goal.abort(NOT_ACTIVE)
        self._scenes = self._answerer = None
        self._withdraw_all()

    def refresh(self) -> None:
        self._publish()
        current = self._current()
        self._handover.refresh(current)
        self._goal.step(current)
        self._planning_scene.refresh(current, self._handover.target)
        self._scene_publisher.refresh(current)

    def on_time_jump(self) -> None:
        self._goal.restart_clock()
        self._clear("Time has jumped back, so the scene was dropped. Waiting for the next cloud.")

    def _current(self) -> Observation | NoScene:
        return self._scenes.current() if self._scenes else NoScene(NOT_ACTIVE)

    def _answer(self, sentence: str, viewpoint_frame: str, reply_to: int, current: Observation | NoScene) -> Outcome:
        if self._answerer is None:
            return refusal(sentence, Answer.ERROR, NOT_ACTIVE)
        return self._answerer.answer(sentence, viewpoint_frame, reply_to, current)

    def _obey(self, sentence: str, viewpoint_frame: str, reply_to: int, is_spoken: bool = False) -> Answer:
        self._goal.abort("A newer command has replaced this one.")
        outcome = self._answer(sentence, viewpoint_frame, reply_to, self._current())
        self._hand_over(outcome, is_spoken)
        return outcome.message

    def _begin_goal(self) -> int:
        self._goal.abort("A newer command has replaced this one.")
        self._publish()
        self._handover.clear()
        if self._answerer:
            self._answerer.questions.open(None)
        return self._scenes.received if self._scenes else 0

    def _hand_over(self, outcome: Outcome, is_spoken: bool = False) -> None:
        """Give the arm its frames and obstacles now. The rest waits until the caller has its reply."""
        self._publish()
        if self._answerer:
            outcome.message.question_id = self._answerer.questions.open(outcome.answer, is_spoken)
        if outcome.answer and outcome.observation:
            self._handover.begin(outcome.answer, outcome.observation)
        else:
            self._handover.clear()
        self._planning_scene.refresh(outcome.observation or self._current(), self._handover.target)
        self._unpublished = outcome
        self._after_reply.trigger()

    def _publish(self) -> None:
        outcome, self._unpublished = self._unpublished, None
        if outcome is not None:
            self._handover.publish()
            self._answers.publish(outcome.message)
            self._logger.info(f"{outcome.message.sentence[:200]!r}: {outcome.message.message}")

    def _on_command(self, command: String) -> None:
        self._obey(command.data, "", self._answerer.questions.spoken if self._answerer else 0, is_spoken=True)

    def _on_request(self, request: Any, response: Any) -> Any:
        answer = self._obey(request.sentence, request.viewpoint_frame, request.reply_to)
        for name in answer.get_fields_and_field_types():
            setattr(response, name, getattr(answer, name))
        return response

    def _on_list(self, _: Any, response: Any) -> Any:
        current = self._current()
        if isinstance(current, NoScene):
            response.message = current.reason
        else:
            response.success, response.header = True, current.header
            response.objects = [
                object_to_message(long_side_first(obj)) for obj in current.scene.objects if not obj.is_alternative
            ]
            response.message = f"The scene has {len(response.objects)} objects."
        return response

    def _on_clear(self, _: Any, response: Any) -> Any:
        self._clear("The scene was cleared. Waiting for the next cloud.")
        if self._reset_fusion.service_is_ready():
            # A map that was sent before the reset took effect must not come back as the scene.
            reset = self._reset_fusion.call_async(Trigger.Request())
            reset.add_done_callback(lambda _: self._clear("The map was cleared. Waiting for the next cloud."))
        response.success, response.message = True, "The scene is cleared."
        return response

    def _clear(self, reason: str) -> None:
        if self._scenes:
            self._scenes.clear(reason)
        if self._answerer:
            self._answerer.questions.clear()
        self._withdraw_all()

    def _withdraw_all(self) -> None:
        self._publish()
        self._handover.clear()
        self._planning_scene.clear()
        self._scene_publisher.refresh(self._current())
