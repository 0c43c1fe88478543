import pytest
import torch

from vg3d_core.models.device import OnDevice


@pytest.mark.parametrize("failing_stage", ["load", "job"])
def test_a_full_gpu_moves_the_model_to_the_cpu_for_good(failing_stage, caplog):
    loaded_on = []

    def use(device, stage):
        if device.type == "cuda" and stage == failing_stage:
            raise torch.cuda.OutOfMemoryError
        return device

    def load(device):
        loaded_on.append(device.type)
        return use(device, "load")

    model = OnDevice(load, torch.device("cuda"))
    assert [model.run(lambda device: use(device, "job").type) for _ in range(3)] == ["cpu"] * 3
    assert loaded_on == ["cuda", "cpu"]
    assert caplog.text.count("out of memory") == 1
