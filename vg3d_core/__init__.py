"""3D visual grounding: a point cloud and a sentence in, the object's box out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vg3d_core.answer import Answer, Option, Reason
from vg3d_core.errors import InputError, ModelError, Vg3dError
from vg3d_core.scene import Box, CameraView, Changes, Cloud, Scene, SceneObject

if TYPE_CHECKING:
    from vg3d_core.grounder import Grounder
    from vg3d_core.io.cloud_file import read_cloud
    from vg3d_core.io.scene_file import load_scene, save_scene
    from vg3d_core.naming.teaching import teach
    from vg3d_core.picture.figure import draw_answer, draw_answers

__all__ = [
    "Answer",
    "Box",
    "CameraView",
    "Changes",
    "Cloud",
    "Grounder",
    "InputError",
    "ModelError",
    "Option",
    "Reason",
    "Scene",
    "SceneObject",
    "Vg3dError",
    "draw_answer",
    "draw_answers",
    "load_scene",
    "read_cloud",
    "save_scene",
    "teach",
]

# Imported on first use, so that `import vg3d_core` does not wait for torch, SciPy or the file readers.
_MODULE_OF = {
    "Grounder": "vg3d_core.grounder",
    "read_cloud": "vg3d_core.io.cloud_file",
    "load_scene": "vg3d_core.io.scene_file",
    "save_scene": "vg3d_core.io.scene_file",
    "teach": "vg3d_core.naming.teaching",
    "draw_answer": "vg3d_core.picture.figure",
    "draw_answers": "vg3d_core.picture.figure",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
