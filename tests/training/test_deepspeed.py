"""`--deepspeed_config`: what real DeepSpeed makes of it on two ranks, and what is refused."""

import json
import os
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from upath import UPath

from dbics.jobs.launching.deepspeed_launch import launcher_command
from dbics.schemas import DbicsError
from dbics.schemas.network_settings import NetworkSettings
from dbics.training import train
from dbics.training.trainer import deepspeed_config
from dbics.training.trainer.deepspeed_config import DeepSpeedConfig
from tests.processes import succeed
from tests.training import deepspeed_ranks
from tests.writing import write

GPUS = "GPU-8932f937,GPU-0a1b2c3d"  # no machine has these
SHARED = {"train_batch_size": 3000, "gradient_clipping": 0.1, "bf16": {"enabled": False}}
AS_FLAGS = {"batch_units": 3000, "clip_norm": 0.1, "bfloat16": False}
CONFIGS = {
    "accumulated": {"train_micro_batch_size_per_gpu": 500},
    "zero1": {"zero_optimization": {"stage": 1}},
    "zero2": {
        "zero_optimization": {"stage": 2, "overlap_comm": True, "reduce_bucket_size": "auto"},
        "gradient_accumulation_steps": 2,
    },
    "begun_plainly": {"zero_optimization": {"stage": 2}},
    "stopped": {"zero_optimization": {"stage": 1}},
}


@pytest.fixture(scope="module")
def options(toy_data, small):
    sizes = {name: size for name, size in small.items() if name != "batch_units"}
    return sizes | {"data": str(toy_data), "device": "cpu", "epochs": 1}


@pytest.fixture(scope="module")
def runs(options, tmp_path_factory):
    """A folder with a model for each configuration, and `plain`, which DeepSpeed had no part in."""
    folder = tmp_path_factory.mktemp("ranks")
    train(out=folder / "plain", **options, **AS_FLAGS)
    deepspeed_ranks.train_until_a_checkpoint(out=folder / "begun_plainly", **options, **AS_FLAGS)
    for name, config in CONFIGS.items():
        write(folder / f"{name}.json", json.dumps(SHARED | config))
    write(folder / "runs.json", json.dumps(dict.fromkeys(CONFIGS, options)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", GPUS)
        succeed(*launcher_command(2, "auto"), Path(deepspeed_ranks.__file__), folder)
    assert (folder / "stopped.partial/.scratch/checkpoint.safetensors").exists()
    train(out=folder / "stopped", **options, **AS_FLAGS)
    return folder


@pytest.mark.parametrize("name", CONFIGS)
def test_every_configuration_learns_what_one_process_does(runs, name):
    """Adam magnifies the rounding of a few gradients near 0, so the mean difference is held."""
    found, expected = (load_file(runs / each / "weights.safetensors") for each in (name, "plain"))
    for key, weights in expected.items():
        assert (found[key] - weights).abs().float().mean() < 1e-6, key


def test_deepspeed_accumulates_and_shares_out_the_moments(runs):
    seen = json.loads((runs / "rank1.json").read_text())
    whole = seen["accumulated"]["moments"]
    half = pytest.approx(whole / 2, abs=8)
    assert seen["accumulated"] == {"stage": 0, "micro-batches": 3, "moments": whole}
    assert seen["zero1"] == {"stage": 1, "micro-batches": 1, "moments": half}
    assert seen["zero2"] == {"stage": 2, "micro-batches": 2, "moments": half}


def test_ranks_get_their_gpus_by_uuid_and_outwait_deepspeeds_timeout(runs):
    seen = json.loads((runs / "rank1.json").read_text())
    assert seen["visible"] == GPUS and seen["waited"]


def overrides(tmp_path, text, ranks=2, **flags):
    config = DeepSpeedConfig.read(UPath(write(tmp_path / "ds.json", text)))
    config = config.with_batch_sizes(ranks, flags.get("batch_units"))
    found = config.overrides(flags)
    config.check_fits(NetworkSettings().with_overrides(found), torch.device("cpu"), ranks)
    return found, config.micro_batches


@pytest.mark.parametrize(
    ("config", "flags", "expected", "micro_batches"),
    [
        ({"train_micro_batch_size_per_gpu": 50}, {}, {"batch_units": 100}, 1),
        ({"train_micro_batch_size_per_gpu": 50}, {"batch_units": 400}, {"batch_units": 400}, 4),
        (
            {"train_micro_batch_size_per_gpu": 50, "gradient_accumulation_steps": 3},
            {},
            {"batch_units": 300},
            3,
        ),
        ({"train_batch_size": "auto", "gradient_accumulation_steps": 4}, {}, {}, 4),
        ({"fp16": {"enabled": "auto", "loss_scale": 0}, "bf16": {"enabled": "auto"}}, {}, {}, 1),
        ({"gradient_clipping": 0}, {"clip_norm": 0.0}, {"clip_norm": 0}, 1),
        (
            {"optimizer": {"type": "AdamW", "params": {"lr": 0.1, "weight_decay": "auto"}}},
            {},
            {"optimizer": "adam", "learning_rate": 0.1, "embedding_rate": 0.1},
            1,
        ),
    ],
)
def test_keys_become_settings(tmp_path, config, flags, expected, micro_batches):
    assert overrides(tmp_path, json.dumps(config), **flags) == (expected, micro_batches)


def test_a_file_may_have_comments_and_a_byte_order_mark(tmp_path):
    text = '\ufeff{\r\n// ours\r\n"train_batch_size": 5e2,\r\n}'
    assert overrides(tmp_path, text) == ({"batch_units": 500}, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"zero_optimization": {"stage": 3}}', "zero_optimization.stage cannot .* not 3"),
        ('{"zero_optimization": {"offload_optimizer": {"device": "cpu"}}}', "offload_optimizer"),
        ('{"fp16": {"enabled": true}}', "fp16.enabled cannot be honoured: use bf16"),
        ('{"bf16": {"enabled": true}}', "bf16.enabled cannot be honoured: this cpu has no"),
        ('{"scheduler": {"type": "WarmupLR"}}', "scheduler.type cannot be honoured: --decay"),
        ('{"optimizer": {"type": "Lamb"}}', "optimizer.type"),
        ('{"optimizer": {"params": {"weight_decay": 0.01}}}', "weight_decay .* must be 0"),
        ('{"gradient_clippng": "auto"}', "gradient_clippng cannot be honoured"),
        ('{"gradient_clipping": 2}', "gradient_clipping cannot be honoured: --clip-norm is 1"),
        ('{"train_batch_size": true}', "train_batch_size .* whole number"),
        ('{"train_batch_size": 90, "train_micro_batch_size_per_gpu": 20}', "no batch of 90"),
        ('{"gradient_accumulation_steps": 300}', "accumulation_steps .* only 512 units"),
        ('{"train_batch_size": 8, "train_batch_size": 9}', "train_batch_size stands twice"),
        ('{"train_batch_size": 8', "ds.json is not a DeepSpeed configuration.*line 1"),
        ("[1]", "holds no JSON object"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_its_key(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr(deepspeed_config, "has_bfloat16", lambda device: False)
    with pytest.raises(DbicsError, match=message):
        overrides(tmp_path, text, clip_norm=1)


def test_a_configuration_needs_the_launcher(options, tmp_path):
    assert "LOCAL_RANK" not in os.environ
    with pytest.raises(DbicsError, match="start the script with `deepspeed`"):
        train(**options, out=tmp_path / "model", deepspeed_config=write(tmp_path / "ds", "{}"))
