import json
import math

import pytest

from vg3d_core import ops
from vg3d_core.benchmarks.ops import workloads
from vg3d_core.cli import bench, main


@pytest.fixture
def bench_ops(monkeypatch, capsys):
    monkeypatch.setitem(workloads.WORKLOADS, "objects", workloads.Workload(2, 300, 40, 0.2, 8, 0.08, 4))

    def run(*options):
        with pytest.raises(SystemExit) as stop:
            main(["bench", "ops", "--size", "objects", "--seconds", "0", *options])
        return stop.value.code, *capsys.readouterr()

    return run


def test_the_sizes_on_offer_exist():
    assert [size.value for size in bench.Size] == list(workloads.WORKLOADS)


def test_every_operation_races_peers_that_give_the_same_result(bench_ops):
    code, out, _ = bench_ops("--json")
    report = json.loads(out)
    assert code == 0
    assert {row["operation"].split()[0] for row in report["rows"]} == set(ops.__all__)
    for row in report["rows"]:
        assert min(row["agreement"].values()) > 0.99, row
        ours = row["milliseconds"].pop("vg3d")
        assert row["speedup"] == pytest.approx(min(row["milliseconds"].values()) / ours)
    speedups = [row["speedup"] for row in report["rows"]]
    assert report["summary"]["geometric_mean_speedup"] == pytest.approx(math.prod(speedups) ** (1 / len(speedups)))


def test_the_table_names_the_size_and_the_peers(bench_ops):
    code, out, _ = bench_ops("--device", "cpu")
    assert code == 0
    assert all(text in out for text in ("2 x 300 points", "SciPy", "ball_query", "geometric mean"))


def test_an_unknown_device_is_bad_input(bench_ops):
    code, _, err = bench_ops("--device", "abacus")
    assert (code, "Unknown device" in err) == (2, True)
