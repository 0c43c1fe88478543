"""What a sentence means in a scene."""

from dataclasses import dataclass
from typing import Any, Literal

from vg3d_core.scene import SceneObject

Status = Literal["found", "ambiguous", "not_found"]


@dataclass(frozen=True, eq=False)
class Answer:
    """What a sentence means in a scene. Act on `target` only when `status` is "found".

    Attributes:
        target: the best candidate; None when not found.
        candidates: objects with their probabilities, best first, whatever the status.
        anchors: the other objects that the sentence leans on.
        destination: where a command sends the target, or None.
        message: the answer in words, for a person.
    """

    status: Status
    target: SceneObject | None
    candidates: list[tuple[SceneObject, float]]
    anchors: list[SceneObject]
    destination: SceneObject | None
    message: str

    def to_dict(self) -> dict[str, Any]:
        """Plain Python values, ready for JSON."""
        return {
            "status": self.status,
            "message": self.message,
            "target": self.target and self.target.to_dict(),
            "candidates": [{**obj.to_dict(), "probability": probability} for obj, probability in self.candidates],
            "anchors": [obj.to_dict() for obj in self.anchors],
            "destination": self.destination and self.destination.to_dict(),
        }
