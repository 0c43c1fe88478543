"""Keep objects' ids from one scene to the next, and recompute only what changed. docs/tracking.md has the rules."""

from vg3d_core.tracking.identity import MAX_MOVE_M
from vg3d_core.tracking.tracker import start_afresh, track_cloud, track_scene, warm_up_tracking

__all__ = ["MAX_MOVE_M", "start_afresh", "track_cloud", "track_scene", "warm_up_tracking"]
