"""When a scene is too old to answer from."""

# A stamp further than this from the receiver's clock is by another clock, as in a bag played without use_sim_time.
SAME_CLOCK_SEC = 30


def taken_ns(stamp_ns: int, arrival_ns: int) -> int:
    """When a cloud was taken, by the clock that timed its arrival."""
    return stamp_ns if max(arrival_ns - SAME_CLOCK_SEC * 1e9, 0) < stamp_ns < arrival_ns else arrival_ns


def why_too_old(age_sec: float, perception_sec: float, limit_sec: float, topic: str) -> str | None:
    """The reason, for a person, if the scene has expired. A limit of 0 means never."""
    # Even under a steady stream a scene gets this old: its own perception, then its successor's.
    if not limit_sec or age_sec <= limit_sec + 2 * perception_sec:
        return None
    return (
        f"The scene is too old: its cloud on {topic} was taken {age_sec:.0f} s ago, and "
        f"the parameter max_scene_age_sec is {limit_sec:g}. Check the sensor and its clock, or set the "
        "parameter to 0 for a map that is published once."
    )
