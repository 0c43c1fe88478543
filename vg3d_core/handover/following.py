"""Find an answer's objects again in a later scene."""

from dataclasses import replace

from vg3d_core.answer import Answer
from vg3d_core.handover.axes import turned_like
from vg3d_core.scene import Scene, SceneObject


def follow_answer(answer: Answer, scene: Scene) -> Answer | None:
    """The answer with its objects as a scene shows them that was tracked from its own. None if a found target is lost.

    Other objects that are lost are left out.
    """
    by_id = {obj.id: obj for obj in scene.objects}

    def follow(obj: SceneObject | None) -> SceneObject | None:
        now = obj and by_id.get(obj.id)
        return obj and now and replace(now, box=turned_like(now.box, obj.box))

    if answer.status == "found" and follow(answer.target) is None:
        return None
    return replace(
        answer,
        target=follow(answer.target),
        destination=follow(answer.destination),
        targets=[now for obj in answer.targets if (now := follow(obj))],
        anchors=[now for obj in answer.anchors if (now := follow(obj))],
        candidates=[(now, probability) for obj, probability in answer.candidates if (now := follow(obj))],
    )
