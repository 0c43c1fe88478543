"""The grounding node: clouds become a scene in the background, and the service answers from the latest one."""

import time
import traceback

from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from vg3d_core import Grounder, Vg3dError
from vg3d_msgs.srv import GroundObject
from vg3d_ros.conversions import answer_to_response
from vg3d_ros.grounding.answer_publisher import AnswerPublisher
from vg3d_ros.grounding.parameters import GroundingParameters
from vg3d_ros.grounding.perception_worker import NoScene, Observation, PerceptionWorker
from vg3d_ros.grounding.working_frame import WorkingFrame
from vg3d_ros.subscription import MatchedSubscription

BROADCAST_PERIOD_SEC = 0.05
SILENCE_WARNING_PERIOD_SEC = 10.0


class GroundingNode(Node):
    """Spin it on a single-threaded executor. The service appears once the models are loaded."""

    def __init__(self) -> None:
        super().__init__("grounding")
        self._settings = settings = GroundingParameters.declare(self)
        self._grounder = self._load_grounder()

        working_frame = WorkingFrame(self, settings.working_frame, settings.tf_timeout_sec)
        self._perception = PerceptionWorker(self._grounder, working_frame, self.get_logger())
        self._clouds = MatchedSubscription(self, PointCloud2, "points", self._perception.submit)
        self._answers = AnswerPublisher(self, settings.target_frame)
        self.create_timer(BROADCAST_PERIOD_SEC, lambda: self._answers.refresh(self._current_scene()))
        self.create_timer(SILENCE_WARNING_PERIOD_SEC, self._warn_if_silent)
        self.create_service(GroundObject, "ground_object", self._on_request)

    def stop(self, timeout_sec: float) -> bool:
        """Withdraw the last answer and stop perceiving. Returns False if a cloud is still being perceived."""
        self._answers.clear()
        return self._perception.stop(timeout_sec)

    def _load_grounder(self) -> Grounder:
        self.get_logger().info("Loading the models. The first start downloads the text encoder.")
        grounder = Grounder(
            model=self._settings.model,
            device=self._settings.device or None,
            weights=self._settings.weights or None,
            text_encoder=self._settings.text_encoder or None,
        )
        grounder.warm_up()
        self.get_logger().info(f"The models run on {grounder.device}.")
        return grounder

    def _on_request(self, request: GroundObject.Request, response: GroundObject.Response) -> GroundObject.Response:
        latest = self._current_scene()
        if isinstance(latest, NoScene):
            return self._refuse(response.NO_SCENE, latest.reason)
        try:
            answer = self._grounder.ground(latest.scene, request.sentence, viewpoint=latest.viewpoint)
            response = answer_to_response(answer, latest.header)
            self._answers.show(answer, response, latest)
        except Vg3dError as error:
            return self._refuse(response.ERROR, str(error))
        except Exception as error:
            self.get_logger().error(traceback.format_exc())
            return self._refuse(response.ERROR, f"Grounding failed with {error!r}.")
        self.get_logger().info(f"{request.sentence[:200]!r}: {answer.message}")
        return response

    def _refuse(self, status: int, reason: str) -> GroundObject.Response:
        self._answers.clear()
        self.get_logger().warning(reason)
        return GroundObject.Response(status=status, message=reason)

    def _current_scene(self) -> Observation | NoScene:
        latest, max_age_sec = self._perception.latest, self._settings.max_scene_age_sec
        if latest is None:
            return NoScene(self._clouds.explain_silence())
        if isinstance(latest, Observation) and 0 < max_age_sec < (age_sec := time.monotonic() - latest.arrival_sec):
            return NoScene(
                f"The scene is too old: its cloud arrived on {self._clouds.topic_name} {age_sec:.0f} s ago, and the "
                f"parameter max_scene_age_sec is {max_age_sec:g}. Set it to 0 for a map that is published once."
            )
        return latest

    def _warn_if_silent(self) -> None:
        if self._perception.latest is None:
            self.get_logger().warning(self._clouds.explain_silence())
