import json
from typing import NamedTuple

import numpy as np
import pytest

from vg3d_core import Answer, Box, Scene, SceneObject
from vg3d_core.cli import main
from vg3d_core.replay import job


class OneBox:
    """A grounder whose answer is the bounds of the cloud, so that it shows which cloud it got, and in which frame."""

    def __init__(self):
        self.clouds, self.viewpoints, self.count, self.fail_at = [], [], 0, None
        self.had_previous = []

    def perceive(self, cloud, up=None, previous=None, *_, **__):
        self.count, self.up = self.count + 1, up
        self.had_previous.append(previous is not None)
        if self.count == self.fail_at:
            raise KeyboardInterrupt
        self.clouds[:] = [cloud]
        valid = np.flatnonzero(np.isfinite(cloud.xyz).all(1))
        low, high = cloud.xyz[valid].min(0).astype(float), cloud.xyz[valid].max(0).astype(float)
        box = Box((low + high) / 2, high - low)
        thing = SceneObject(0, "thing", box, valid, None, 1.0, {"thing": 1.0})
        return Scene([thing], viewpoint=cloud.views[0].position if cloud.views else None, cloud=cloud)

    def ground(self, scene, sentence, viewpoint=None, previous=None):
        self.viewpoints.append(viewpoint)
        (thing,), status = scene.objects, {"nothing": "not_found", "something": "ambiguous"}.get(sentence, "found")
        return Answer(status, None if status == "not_found" else thing, [(thing, 1.0)], [], None, "An answer.")


@pytest.fixture
def one_box(monkeypatch):
    monkeypatch.setattr(job, "_load", lambda *_: grounder)
    return (grounder := OneBox())


@pytest.fixture
def real_models(monkeypatch, grounder):
    """Spares loading them again."""
    monkeypatch.setattr(job, "_load", lambda *_: grounder)


class Ended(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def results(self):
        return self.json["results"]

    @property
    def centers(self):
        return [result["target"] and np.round(result["target"]["center"], 2).tolist() for result in self.results]


@pytest.fixture
def vg3d(capsys, tmp_path, monkeypatch):
    """Runs the command in a folder of the test's own."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Ended(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def replay(vg3d, tmp_path):
    """`queries` are rows; a number stands for "the thing" at that time, and None for it at the end."""

    def run(bag, queries, *options):
        rows = [row if isinstance(row, dict) else {"text": "the thing", "time": row} for row in queries]
        (tmp_path / "queries.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return vg3d("replay", bag, "--queries", "queries.jsonl", "--json", *options)

    return run
