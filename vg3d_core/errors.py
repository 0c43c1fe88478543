"""The errors that vg3d raises on purpose. Their messages are written for the user."""


class Vg3dError(Exception):
    """Base of every error whose message names a cause that the user can fix."""


class InputError(Vg3dError, ValueError):
    """A cloud, scene, sentence, file or setting that cannot be used."""


class ModelError(Vg3dError, RuntimeError):
    """Weights that are missing, damaged or cannot be downloaded."""
