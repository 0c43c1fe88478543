"""Time rival functions fairly."""

import statistics
import time
from collections.abc import Callable, Mapping

_ROUNDS = 3


def median_milliseconds(
    rivals: Mapping[str, Callable[[], object]], seconds_each: float
) -> tuple[dict[str, float], dict[str, object]]:
    """Each rival's median time, and the result of its first call, which warms it up.

    Rivals take turns, so that all meet the same load on the machine. One whose first call is both longer than
    `seconds_each` and over five times the fastest rival's is not called again.
    """
    results, first_seconds = {}, {}
    for name, call in rivals.items():
        start = time.perf_counter()
        results[name] = call()
        first_seconds[name] = time.perf_counter() - start

    hopeless = max(seconds_each, 5 * min(first_seconds.values()))
    samples: dict[str, list[float]] = {name: [] for name in rivals if first_seconds[name] <= hopeless}
    for _ in range(_ROUNDS):
        for name, seconds in samples.items():
            end = time.perf_counter() + seconds_each / _ROUNDS
            while True:
                start = time.perf_counter()
                rivals[name]()
                seconds.append(time.perf_counter() - start)
                if start + seconds[-1] >= end:
                    break
    return {name: 1e3 * statistics.median(samples.get(name, [first_seconds[name]])) for name in rivals}, results
