"""Run the races and sum them up."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import torch

from vg3d_core.benchmarks.ops.races import Race, races
from vg3d_core.benchmarks.ops.workloads import Workload
from vg3d_core.benchmarks.timing import median_milliseconds

OURS = "vg3d"
# A brute-force peer with more distances to take than this would run for many seconds, and is left out.
MAX_PAIRS = {"cpu": 6e8, "cuda": 2e11}


@dataclass
class Row:
    """One operation at one size.

    Attributes:
        milliseconds: ours, and each library's in its fastest variant.
        agreement: for each library, the share of its result that equals ours.
        speedup: over the fastest peer; None if none ran.
    """

    operation: str
    size: str
    milliseconds: dict[str, float]
    agreement: dict[str, float]
    speedup: float | None


def time_operations(workloads: Iterable[Workload], device: torch.device, seconds_each: float) -> list[Row]:
    return [_run(race, str(size), device, seconds_each) for size in workloads for race in races(size, device)]


def summarise(rows: Iterable[Row]) -> dict[str, float]:
    speedups = [row.speedup for row in rows if row.speedup is not None]
    return {"geometric_mean_speedup": statistics.geometric_mean(speedups), "least_speedup": min(speedups)}


def _run(race: Race, size: str, device: torch.device, seconds_each: float) -> Row:
    def to_the_end(call: Callable[[], object]) -> object:
        result = call()
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        return result

    ours = race.ours()  # Compiles the kernel, if this is its first use.
    peers = {name: peer for name, peer in race.peers.items() if peer.pairs <= MAX_PAIRS[device.type]}
    calls = {OURS: race.ours} | {name: peer.run for name, peer in peers.items()}
    times, results = median_milliseconds({name: partial(to_the_end, c) for name, c in calls.items()}, seconds_each)

    fastest = {name.split()[0]: name for name in sorted(peers, key=times.__getitem__, reverse=True)}
    agreement = {
        library: race.agreement(ours, torch.as_tensor(peers[name].convert(results[name])))
        for library, name in fastest.items()
    }
    milliseconds = {library: times[name] for library, name in fastest.items()}
    speedup = min(milliseconds.values()) / times[OURS] if milliseconds else None
    return Row(race.operation, size, {OURS: times[OURS], **milliseconds}, agreement, speedup)
