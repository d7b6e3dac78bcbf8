"""What all training shares: stored names, export, and the choice of device.

No test here needs a GPU. Those of the CUDA path mock `torch.cuda`.
"""

import warnings
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")

from motivic.papers.chord2vec.models import Encoder
from motivic.papers.chord2vec.presets import ModelSettings
from motivic.papers.chord2vec.temporal import Temporal
from motivic.training.checkpoint import ValidationMetrics, checkpoint_path
from motivic.training.chords.harmonizer import HarmonizerNetwork
from motivic.training.chords.network import ChordConfig
from motivic.training.distributed import Distributed, process_group
from motivic.training.melody.config import VaeConfig
from motivic.training.melody.fit import VaeSettings

METRICS = ValidationMetrics(0, 0, None, 1.5, 0.5, 0.25)


def test_a_checkpoint_has_the_name_that_version_0_1_gave_it():
    melody = (VaeConfig(50, 3, "pitch"), VaeSettings(), None)
    path = checkpoint_path(Path(), "run", melody, ChordConfig(), ModelSettings(), [METRICS])
    assert path.name == "run-e7a84b420458.safetensors"


def test_weights_are_saved_and_loaded_under_the_names_of_version_0_1():
    saved, loaded = (Temporal(Encoder(4, 8, 1), 8, 1, 0, 0) for _ in range(2))
    assert {name.rpartition(".")[0] for name in saved.state_dict()} == {
        *("encoder.lstm.loops.0", "encoder.lstm.token_table", "lstm", "plan"),
        *("writer.layers.0", "writer.near", "writer.note_table", "writer.score_table"),
    }
    loaded.load_state_dict(saved.state_dict())
    assert all(map(torch.equal, saved.parameters(), loaded.parameters()))


def test_the_json_report_has_the_keys_of_version_0_1():
    assert [*METRICS.as_json()] == "step seconds train_loss loss divergence accuracy".split()


@pytest.mark.filterwarnings("error")
def test_exporting_an_lstm_neither_warns_nor_touches_the_warning_filters(tmp_path, monkeypatch):
    network = HarmonizerNetwork()
    with monkeypatch.context() as patch:
        for name in ("simplefilter", "filterwarnings", "catch_warnings"):
            patch.delattr(warnings, name)
        network.export(tmp_path)
    assert list(tmp_path.glob("*.onnx"))


@pytest.mark.parametrize(
    ("gpus", "others_have_gpus", "index", "group"),
    [(1, True, 0, None), (2, True, 1, "nccl"), (2, False, 1, None)],
)
def test_a_second_process_gets_its_own_gpu_or_shares_the_only_one(
    gpus, others_have_gpus, index, group, monkeypatch
):
    for name, value in {"WORLD_SIZE": "4", "LOCAL_WORLD_SIZE": "2", "LOCAL_RANK": "1"}.items():
        monkeypatch.setenv(name, value)
    calls = []
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.device_count", lambda: gpus)
    monkeypatch.setattr("torch.cuda.set_device", calls.append)
    monkeypatch.setattr("torch.distributed.init_process_group", lambda b, **_: calls.append(b))
    monkeypatch.setattr("torch.distributed.all_reduce", lambda t, _: t.mul_(others_have_gpus))
    monkeypatch.setattr("torch.distributed.new_group", lambda backend, **_: backend)
    monkeypatch.setattr("torch.distributed.get_rank", lambda: 1)
    monkeypatch.setattr("torch.distributed.destroy_process_group", lambda: None)
    with process_group() as distributed:
        assert calls == [distributed.device, "gloo"]
        assert (distributed.device, distributed.group) == (torch.device("cuda", index), group)


def test_on_a_gpu_only_networks_without_an_lstm_use_mixed_precision(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_bf16_supported", lambda **_: True)
    monkeypatch.setattr("torch.autocast", lambda device, dtype, enabled: enabled)
    gpu = Distributed(device=torch.device("cuda", 0))
    assert gpu.autocast(torch.nn.Linear(1, 1))
    assert not gpu.autocast(HarmonizerNetwork())
