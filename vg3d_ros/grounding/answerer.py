"""Answer a sentence from a scene, whichever way it arrived."""

import time
import traceback
from dataclasses import dataclass

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.impl.rcutils_logger import RcutilsLogger

import vg3d_core
from vg3d_core import Answer, Vg3dError
from vg3d_core.dialog.conversation import Questions
from vg3d_core.handover.axes import for_the_arm
from vg3d_core.language.sentence import MAX_CHARACTERS, normalize_sentence
from vg3d_core.parameters.grounding import GroundingParameters
from vg3d_msgs.msg import Answer as AnswerMessage
from vg3d_ros.conversions import answer_to_message
from vg3d_ros.diagnostics import Health
from vg3d_ros.grounding.scene_source import NoScene, Observation
from vg3d_ros.transforms import Transforms


@dataclass(frozen=True, eq=False)
class Outcome:
    """The message for the caller and, unless it is a refusal, the answer and the scene behind it."""

    message: AnswerMessage
    answer: Answer | None = None
    observation: Observation | None = None


def refusal(sentence: str, status: int, reason: str) -> Outcome:
    return Outcome(AnswerMessage(sentence=sentence[:MAX_CHARACTERS], status=status, message=reason))


class Answerer:
    """Loads the grounding model, and raises a Vg3dError if it cannot."""

    def __init__(self, settings: GroundingParameters, transforms: Transforms, logger: RcutilsLogger) -> None:
        import torch

        self._settings, self._transforms, self._logger = settings, transforms, logger
        self._seconds = 0.0
        self.questions = Questions(time.monotonic)
        # The network's steps are small, and a second thread would wait at each for a core that perception holds.
        torch.set_num_threads(1)
        self._grounder = vg3d_core.Grounder(**settings.grounder_options)
        self.prepare = self._grounder.prepare
        self._grounder.warm_up_grounding()
        if settings.input == "points":
            self._grounder.warm_up_names()
        logger.info(f"The models run on {self._grounder.device}.")

    def answer(self, sentence: str, viewpoint_frame: str, reply_to: int, current: Observation | NoScene) -> Outcome:
        """`reply_to` is the id of one of `questions`, or 0 for a new request."""
        try:
            normalize_sentence(sentence)
            previous = self.questions.get(reply_to)
            if isinstance(current, NoScene):
                return refusal(sentence, AnswerMessage.NO_SCENE, current.reason)
            viewpoint = self._viewpoint(viewpoint_frame or self._settings.viewpoint_frame, current)
            start_sec = time.monotonic()
            answer = for_the_arm(self._grounder.ground(current.scene, sentence, viewpoint, previous))
            self._seconds = time.monotonic() - start_sec
            return Outcome(answer_to_message(answer, sentence, current.header), answer, current)
        except Vg3dError as error:
            return refusal(sentence, AnswerMessage.ERROR, str(error))
        except Exception as error:
            self._logger.error(traceback.format_exc())
            return refusal(sentence, AnswerMessage.ERROR, f"Grounding failed with {error!r}.")

    def health(self) -> Health:
        values = {"seconds": round(self._seconds, 3), "device": self._grounder.device}
        if self._seconds > self._settings.slow_grounding_sec:
            advice = "Free a core for the node, or raise the parameter slow_grounding_sec."
            return Health(Health.WARN, f"Grounding is slow: a sentence took {self._seconds:.2f} s. {advice}", values)
        return Health(Health.OK, "Fast enough.", values)

    def _viewpoint(self, frame: str, observation: Observation) -> np.ndarray | None:
        if not frame:
            return None
        return self._transforms.look_up(observation.header.frame_id, frame, Time(), 0, "viewpoint_frame")[:3, 3]
