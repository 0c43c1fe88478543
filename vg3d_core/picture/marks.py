"""Which objects of an answer are drawn, and in which colour."""

from dataclasses import dataclass

from vg3d_core.answer import Answer
from vg3d_core.scene import SceneObject

Color = tuple[int, int, int]

BACKGROUND: Color = (13, 17, 23)
CARD: Color = (24, 30, 40)
TEXT: Color = (238, 242, 247)
MUTED_TEXT: Color = (150, 162, 178)
ROLE_COLORS: dict[str, Color] = {
    "target": (46, 240, 130),
    "unsure guess": (255, 110, 90),
    "destination": (240, 120, 255),
    "anchor": (70, 175, 255),
    "other candidate": (255, 186, 56),
}

MAX_OTHER_CANDIDATES = 4
PLAUSIBLE_PROBABILITY = 0.05


@dataclass(frozen=True)
class Mark:
    """An object with its part in an answer. `share` is its probability of being the target, for candidates."""

    obj: SceneObject
    role: str
    share: float | None

    @property
    def caption(self) -> str:
        label = self.obj.label[:40]
        return label if self.share is None else f"{label} {self.share:.0%}"

    @property
    def color(self) -> Color:
        return ROLE_COLORS[self.role]


def marks_of(answer: Answer) -> list[Mark]:
    """Each object once, the most important first. Other candidates are those that are likely or share the label."""
    probabilities = {obj.id: probability for obj, probability in answer.candidates}
    marks: dict[int, Mark] = {}

    def add(obj: SceneObject | None, role: str) -> None:
        if obj is not None and obj.id not in marks:
            is_candidate = role in ("target", "unsure guess", "other candidate")
            marks[obj.id] = Mark(obj, role, probabilities.get(obj.id) if is_candidate else None)

    add(answer.target, "target" if answer.status == "found" else "unsure guess")
    for target in answer.targets:
        add(target, "target")
    add(answer.destination, "destination")
    for anchor in answer.anchors:
        add(anchor, "anchor")
    target_label = answer.target.label if answer.target else None
    others = [
        obj
        for obj, probability in answer.candidates
        if obj.id not in marks and (probability >= PLAUSIBLE_PROBABILITY or obj.label == target_label)
    ]
    for option in answer.options:
        add(next((obj for obj, _ in answer.candidates if obj.id == option.obj.id), None), "other candidate")
    for obj in others[:MAX_OTHER_CANDIDATES]:
        add(obj, "other candidate")
    return list(marks.values())
