import pytest
import torch

from vg3d_core import InputError, team
from vg3d_core.training import loop
from vg3d_core.training.loop import Schedule, fit


def train(checkpoint, seed=0, interrupt_at=None):
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(32, 32), torch.nn.Dropout(0.1), torch.nn.Linear(32, 1))
    seen = []

    def losses(random):
        if len(seen) == interrupt_at:
            raise KeyboardInterrupt
        inputs = torch.from_numpy(random.normal(size=(64, 32))).float()
        seen.append((network(inputs).float() - inputs[:, :1]).square().mean())
        return {"error": seen[-1]}

    fit(network, losses, Schedule(60, 0.05, seed), checkpoint)
    return torch.nn.utils.parameters_to_vector(network.parameters()), seen


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_SAVE_INTERVAL_SEC", 0)
    unbroken, losses = train(tmp_path / "a.checkpoint")
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "b.checkpoint", interrupt_at=25)
    resumed, remaining = train(tmp_path / "b.checkpoint")
    assert losses[-1] < 0.1 * losses[0]
    assert len(remaining) == 35
    assert torch.equal(unbroken, resumed)
    assert not torch.equal(unbroken, train(tmp_path / "c.checkpoint", seed=1)[0])


def test_another_runs_checkpoint_is_left_alone(tmp_path):
    checkpoint = tmp_path / "a.checkpoint"
    train(checkpoint)
    before = checkpoint.read_bytes()
    with pytest.raises(InputError, match="new folder"):
        train(checkpoint, seed=1)
    assert checkpoint.read_bytes() == before


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / "a.checkpoint").write_bytes(b"PK cut short")
    with pytest.raises(InputError, match="damaged"):
        train(tmp_path / "a.checkpoint")


def train_in_a_team(rank, folder):
    torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
    weights, losses = train(folder / f"{rank}.checkpoint")
    squares = team.share_out(lambda number: (rank, number**2), range(3), "")
    torch.save((weights, losses[0], squares), folder / f"{rank}.result")


def test_two_processes_see_different_batches_and_end_with_the_same_weights(tmp_path):
    torch.multiprocessing.spawn(train_in_a_team, (tmp_path,), 2)
    first, second = (torch.load(tmp_path / f"{rank}.result") for rank in range(2))
    assert torch.equal(first[0], second[0])
    assert first[1] != second[1]
    assert first[2] == second[2] == [(0, 0), (1, 1), (0, 4)]
    assert [path.name for path in tmp_path.glob("*.checkpoint")] == ["0.checkpoint"]
