"""Replay many bags, here or on a Dask cluster, and gather their results."""

import hashlib
import json
import multiprocessing
import os
import shutil
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from vg3d_core.errors import InputError, ModelError
from vg3d_core.replay.bags.finding import Recording
from vg3d_core.replay.job import Job, Outcome, code_of, run_elsewhere, run_job
from vg3d_core.replay.journal import Journal
from vg3d_core.replay.provenance import provenance
from vg3d_core.replay.queries import Query
from vg3d_core.replay.scoring import Result, summarize, summarize_latency
from vg3d_core.replay.settings import Settings

_PATHS = ("weights", "text_encoder", "mask_model", "image_model", "vocabulary")


@dataclass
class Run:
    """
    Attributes:
        outcomes: of the bags that could be replayed, in the order in which they were given.
        errors: why the others could not, by name.
        notes: what the user should know, apart from what concerns one bag.
    """

    provenance: dict[str, Any]
    outcomes: list[Outcome]
    errors: dict[str, str]
    notes: list[str] = field(default_factory=list)

    @property
    def entries(self) -> list[dict[str, Any]]:
        return [entry for outcome in self.outcomes for entry in outcome["entries"]]

    @property
    def results(self) -> list[Result]:
        return [entry["result"] for entry in self.entries]

    def to_dict(self) -> dict[str, Any]:
        """Plain values. "results" and "summary" hold no timing, so they are the same on every run."""
        timings = [entry["timing"] for entry in self.entries]
        return {
            "results": self.results,
            "summary": summarize(self.results),
            "latency": {"stages": summarize_latency(timings), "queries_ms": timings},
            "bags": [outcome["about"] for outcome in self.outcomes],
            "errors": self.errors,
            "notes": self.notes,
            **self.provenance,
        }


def replay_bags(
    recordings: Sequence[Recording],
    settings: Settings,
    queries: Sequence[Query] | None = None,
    *,
    objects: Path | None = None,
    previews: bool = False,
    journals: Path | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    is_gate: bool = False,
    progress: Callable[[float], None] = lambda _: None,
) -> Run:
    """One bad bag does not stop the others. Raises its InputError if it is the only one.

    Args:
        queries: None for the sentences in the bags.
        objects: the file that says what the queries' object numbers mean.
        previews: whether to keep a sample of each scene, for a report.
        journals: a folder in which answers are kept as they come, and from which a like run takes them up.
        jobs: how many processes replay at once.
        scheduler: the address of a Dask scheduler, whose workers replay in their place.
        is_gate: whether the score decides something, so that no query with a known answer may be left out.
        progress: told the share of the work that is done.
    """
    notes = list(settings.notes)
    shares = _share_out(queries, recordings, notes, is_gate)
    record = provenance(settings)
    todo = {}
    for recording, own in shares:
        job = Job(recording, settings, own, objects, len(shares) * previews, None, code_of(record))
        todo[recording.name] = replace(job, journal=journals and journals.resolve() / f"{_digest(job, record)}.jsonl")
    if journals:
        journals.mkdir(exist_ok=True)

    done = {name: kept for name, job in todo.items() if (kept := Journal(_finished(job)).earlier.get("outcome"))}
    for outcome in done.values():
        outcome["about"]["queries_resumed"] = len(outcome["entries"])
    errors: dict[str, str] = {}

    def report(share: float = 0) -> None:
        progress((len(done) + len(errors) + share) / len(todo))

    left = [job for name, job in todo.items() if name not in done]
    for job, get_outcome in _outcomes(left, min(jobs, len(left)), scheduler, report):
        try:
            done[job.recording.name] = get_outcome()
        except InputError as error:
            if len(todo) == 1:
                raise
            errors[job.recording.name] = str(error)
        else:
            Journal(_finished(job)).keep("outcome", done[job.recording.name])
        report()
    in_order = [done[name] for name in todo if name in done]
    return Run(record, in_order, {name: errors[name] for name in todo if name in errors}, notes)


def forget(journals: Path) -> None:
    """Once a run's results are safe, the next one must start afresh."""
    shutil.rmtree(journals, ignore_errors=True)


def _share_out(
    queries: Sequence[Query] | None, recordings: Sequence[Recording], notes: list[str], is_gate: bool
) -> list[tuple[Recording, Sequence[Query] | None]]:
    if queries is None:
        return [(recording, None) for recording in recordings]
    shares = [(r, [query for query in queries if r.is_called(query.bag)]) for r in recordings]
    asked = {id(query) for _, own in shares for query in own}
    if unasked := [query for query in queries if id(query) not in asked]:
        first = next((query for query in unasked if query.has_known_answer), unasked[0])
        problem = (
            f"{len(unasked)} of {len(queries)} queries cannot be asked: {first.place} is for the bag '{first.bag}', "
            f"which was not given. The bags' names are: {', '.join(recording.name for recording in recordings)}."
        )
        if is_gate and first.has_known_answer:
            raise InputError(f"{problem} --fail-under needs every row with a known answer to be asked.")
        if not asked:
            raise InputError(problem)
        notes.append(problem)
    notes += [f"No query is for the bag {recording.name}." for recording, own in shares if not own]
    return [(recording, own) for recording, own in shares if own]


def _digest(job: Job, record: dict[str, Any]) -> str:
    """Changes with everything that the answers depend on."""
    inputs = [*job.recording.files, *([job.objects] if job.objects and job.objects.exists() else [])]
    files = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in inputs]
    queries = [(query, query.box and query.box.corners().tolist()) for query in job.queries or ()]
    facts = (job.recording.name, files, queries, job.settings, job.bags, json.dumps(record))
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:24]


def _finished(job: Job) -> Path | None:
    return job.journal and job.journal.with_suffix(".done.jsonl")


def _outcomes(
    jobs: Sequence[Job], processes: int, scheduler: str | None, progress: Callable[[float], None]
) -> Iterator[tuple[Job, Callable[[], Outcome]]]:
    if not scheduler and processes <= 1:
        yield from ((job, lambda job=job: run_job(job, progress)) for job in jobs)  # type: ignore[misc]
        return
    with _cluster(scheduler) if scheduler else _processes(processes) as executor:
        running = {executor.submit(run_elsewhere, _anchored(job)): job for job in jobs}
        for future in futures.as_completed(running):
            if type(future.exception()).__name__ in ("BrokenProcessPool", "KilledWorker"):
                raise ModelError("A worker has died, perhaps for lack of memory. Run fewer at once.")
            yield running[future], future.result


def _anchored(job: Job) -> Job:
    """A cluster's workers have another working folder."""
    recording = replace(job.recording, files=tuple(file.absolute() for file in job.recording.files))
    grounding = job.settings.grounding
    paths = {name: Path(value) for name, value in grounding.grounder_options.items() if name in _PATHS}
    folders: dict[str, Any] = {name: str(path.absolute()) for name, path in paths.items() if path.exists()}
    settings = replace(job.settings, grounding=replace(grounding, **folders))
    return replace(job, recording=recording, settings=settings, objects=job.objects and job.objects.absolute())


@contextmanager
def _processes(count: int) -> Iterator[futures.Executor]:
    threads = max(1, (os.cpu_count() or 1) // count)
    others = set(multiprocessing.active_children())
    pool = futures.ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _limit_threads, (threads,))
    try:
        yield pool
    except BaseException:
        for process in set(multiprocessing.active_children()) - others:
            process.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _limit_threads(count: int) -> None:
    import numba
    import torch

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    torch.set_num_threads(min(count, torch.get_num_threads()))
    numba.set_num_threads(min(count, numba.get_num_threads()))


@contextmanager
def _cluster(address: str) -> Iterator[futures.Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise ModelError("--scheduler needs Dask. In vg3d's source folder, run: pip install '.[cluster]'") from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        yield client.get_executor(pure=False)
