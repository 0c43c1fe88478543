"""Ground a sentence in a point cloud."""

from vg3d_core.errors import InputError, ModelError, Vg3dError
from vg3d_core.scene import Answer, Box, Cloud, Scene, SceneObject

__all__ = ["Answer", "Box", "Cloud", "InputError", "ModelError", "Scene", "SceneObject", "Vg3dError"]
