"""What looking up a transform means, in a node and in a bag."""

from collections.abc import Callable, Collection
from types import SimpleNamespace
from typing import Any

import numpy as np

from vg3d_core.errors import InputError

# A cloud may wait for the whole perception of the one before it, which can outlast tf2's usual 10 s.
HISTORY_SEC = 60
LATEST = SimpleNamespace(sec=0, nanosec=0)

# (target frame, source frame, stamp, seconds to wait) -> the (4, 4) matrix from the source into the target
LookUp = Callable[[str, str, Any, float], np.ndarray]


class MissingTransform(InputError):
    """TF cannot relate two frames at some time."""


def explain_missing(target: str, source: str, known: Collection[str], cause: str) -> str:
    """The cause and a remedy, without a full stop, so that the caller can add the setting that names the frame."""
    missing = [f"'{frame}'" for frame in (target, source) if frame not in known]
    if missing:
        cause, advice = f"TF has no frame {' or '.join(missing)}", "Publish the transform"
    else:
        cause = cause.strip().rstrip(".")
        advice = "Check the publishers' clocks and use_sim_time, raise the parameter tf_timeout_sec"
    return (
        f"Cannot transform from '{source}' into the working frame '{target}': {cause}. "
        f"Known frames: {', '.join(sorted(known)) or 'none'}. {advice}"
    )
