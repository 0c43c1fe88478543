"""What a sentence means in a scene."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from vg3d_core.scene import SceneObject

Status = Literal["found", "ambiguous", "not_found"]
Failure = Literal["request", "kind", "color", "anchor", "description", "declined", "changed"]
Role = Literal["target", "anchor", "destination"]


class Reason(NamedTuple):
    """Words of the sentence, and the object that they matched."""

    words: str
    role: Role
    obj: SceneObject


class Option(NamedTuple):
    """One choice that a question offers. Replying with its `words` picks its object."""

    words: str
    obj: SceneObject


@dataclass(frozen=True, eq=False)
class Pending:
    """What a reply needs to know of the request that raised a question.

    Attributes:
        rivals: the objects that the request may mean, likeliest first.
        noun: what the request called them.
        viewpoint: (3,) from where the question's "left" and "right" were judged, or None.
        stance: the request's own viewpoint, as in "facing the window", or empty.
        is_sent: whether the request named a destination, clear or not.
    """

    rivals: list[SceneObject]
    noun: str
    viewpoint: np.ndarray | None
    stance: str
    destination: SceneObject | None
    is_sent: bool


@dataclass(frozen=True, eq=False)
class Answer:
    """What a sentence means in a scene. Act on `target` only when `status` is "found".

    Attributes:
        target: the best candidate; None when not found.
        candidates: objects with their probabilities, best first, whatever the status.
        anchors: the other objects that the sentence leans on.
        destination: where a command sends the target, or None.
        message: the answer in words, for a person.
        targets: all that is safe to act on: `target`, then the others for "all the mugs". Empty unless found.
        question: what to ask the speaker about an ambiguous answer, or None.
        options: the choices that the question offers.
        failure: which part of the sentence failed, when not found.
        reasons: which words matched which object.
    """

    status: Status
    target: SceneObject | None
    candidates: list[tuple[SceneObject, float]]
    anchors: list[SceneObject]
    destination: SceneObject | None
    message: str
    targets: list[SceneObject] = field(default_factory=list)
    question: str | None = None
    options: list[Option] = field(default_factory=list)
    failure: Failure | None = None
    reasons: list[Reason] = field(default_factory=list)
    pending: Pending | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Plain Python values, ready for JSON."""
        return {
            "status": self.status,
            "message": self.message,
            "target": self.target and self.target.to_dict(),
            "targets": [obj.to_dict() for obj in self.targets],
            "candidates": [{**obj.to_dict(), "probability": probability} for obj, probability in self.candidates],
            "anchors": [obj.to_dict() for obj in self.anchors],
            "destination": self.destination and self.destination.to_dict(),
            "question": self.question,
            "options": [{"words": words, "id": obj.id} for words, obj in self.options],
            "failure": self.failure,
            "reasons": [{"words": words, "role": role, "id": obj.id} for words, role, obj in self.reasons],
        }
