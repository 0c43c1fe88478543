"""The action that grounds a sentence in each new scene until its object is found."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from vg3d_msgs.action import WaitForObject
from vg3d_msgs.msg import Answer
from vg3d_ros.grounding.answerer import Outcome, refusal
from vg3d_ros.grounding.scene_source import NoScene, Observation

FEEDBACK_PERIOD_SEC = 0.5


@dataclass
class _Wait:
    """Only clouds numbered above `tried_up_to` and taken from `start_ns` on are still to be tried."""

    goal: ServerGoalHandle
    last: Outcome
    start_sec: float
    start_ns: int
    tried_up_to: int
    scenes_tried: int = 0
    feedback_sec: float = 0.0


class WaitingGoal:
    """There is one target frame, so one goal waits at a time and any newer command ends it.

    Args:
        begin: ends the previous command, and returns the number of the newest cloud.
        answer: takes a sentence, a viewpoint frame, the id of a question and a scene, and publishes nothing.
        hand_over: publishes a goal's final outcome.
    """

    def __init__(
        self,
        node: Node,
        begin: Callable[[], int],
        answer: Callable[[str, str, int, Observation | NoScene], Outcome],
        hand_over: Callable[[Outcome], None],
    ) -> None:
        self._node, self._begin, self._answer, self._hand_over = node, begin, answer, hand_over
        self._wait: _Wait | None = None
        self._result = Future()
        self._server = ActionServer(
            node,
            WaitForObject,
            "wait_for_object",
            execute_callback=lambda _: WaitForObject.Result(),  # each goal is executed with one of its own
            handle_accepted_callback=self._accept,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=60,
        )

    def step(self, current: Observation | NoScene) -> None:
        """Try the scene if it is new, then finish the goal or send feedback."""
        if (wait := self._wait) is None:
            return
        request, elapsed_sec = wait.goal.request, time.monotonic() - wait.start_sec
        if wait.goal.is_cancel_requested:
            self.abort("The goal was cancelled.")
            return
        if isinstance(current, NoScene):
            wait.last = self._answer(request.sentence, request.viewpoint_frame, request.reply_to, current)
        elif current.number > wait.tried_up_to and current.taken_ns >= wait.start_ns:
            wait.last = self._answer(request.sentence, request.viewpoint_frame, request.reply_to, current)
            wait.tried_up_to, wait.feedback_sec = current.number, 0.0
            wait.scenes_tried += 1

        status = wait.last.message.status
        if status == Answer.ERROR:
            self.abort("")
        elif status == Answer.FOUND or (status != Answer.NO_SCENE and (request.reply_to or not request.until_found)):
            self._finish(wait, wait.goal.succeed)
        elif 0 < request.timeout_sec < elapsed_sec:
            self.abort(f"Gave up after {request.timeout_sec:g} s.")
        elif time.monotonic() > wait.feedback_sec + FEEDBACK_PERIOD_SEC:
            wait.feedback_sec = time.monotonic()
            wait.goal.publish_feedback(
                WaitForObject.Feedback(
                    message=wait.last.message.message, scenes_tried=wait.scenes_tried, elapsed_sec=elapsed_sec
                )
            )

    def abort(self, reason: str) -> None:
        """End the goal that waits, if there is one."""
        if (wait := self._wait) is not None:
            wait.last.message.message = f"{reason} {wait.last.message.message}".strip()
            self._finish(wait, wait.goal.canceled if wait.goal.is_cancel_requested else wait.goal.abort)

    def restart_clock(self) -> None:
        """After a jump back in time, every cloud from now on is fresh."""
        if self._wait is not None:
            self._wait.start_ns = 0

    def _accept(self, goal: ServerGoalHandle) -> None:
        newest_cloud, request = self._begin(), goal.request
        self._result = result = Future()

        async def execute(_: ServerGoalHandle) -> WaitForObject.Result:
            return await result

        goal.execute(execute)
        waiting = self._answer(
            request.sentence, request.viewpoint_frame, request.reply_to, NoScene("Waiting for a fresh scene.")
        )
        if not request.timeout_sec >= 0:
            waiting = refusal(request.sentence, Answer.ERROR, f"timeout_sec must be 0 or more: {request.timeout_sec}.")
        self._wait = _Wait(
            goal,
            waiting,
            start_sec=time.monotonic(),
            start_ns=self._node.get_clock().now().nanoseconds if request.fresh_scene else 0,
            tried_up_to=newest_cloud if request.fresh_scene else 0,
        )
        if waiting.message.status == Answer.ERROR:
            self.abort("")

    def _finish(self, wait: _Wait, set_status: Callable[[], None]) -> None:
        self._wait = None
        set_status()
        self._hand_over(wait.last)
        self._result.set_result(WaitForObject.Result(answer=wait.last.message))
