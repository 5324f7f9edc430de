import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from safetensors.torch import load_file

from dbics.etl import extract
from dbics.jobs.experiments.job_functions import train_model
from dbics.schemas import DbicsError
from dbics.training import train
from dbics.training.data.batch_stream import step_seed
from dbics.training.trainer.checkpoints import Checkpoint
from tests import settings
from tests.processes import free_ports, running, succeed, wait_for
from tests.writing import conllu, contents, corpus, flags


def weights(model):
    return load_file(model / "weights.safetensors")


def test_the_model_learns_and_nearly_normalises(toy_model):
    counts = json.loads((toy_model / "manifest.json").read_text())["counts"]
    assert counts["held_back_loss"] < 0.6
    assert counts["held_back_abs_log_z"] < 0.6


@pytest.mark.parametrize(
    ("model", "width"), [("dbicsnnlm", "history_width"), ("best", "embedding_width")]
)
def test_killed_and_resumed_it_ends_with_the_same_weights(toy_data, tmp_path, dbics, model, width):
    options = {"data": toy_data, "model": model, width: 16, "hidden_width": 32}
    options |= {"batch_units": 256, "epochs": 2}
    command = ["train", *flags(out=tmp_path / "resumed", checkpoint_steps=30, **options)]
    with running(settings.installed("dbics"), *command):
        wait_for((tmp_path / "resumed.partial/.scratch/checkpoint.safetensors").exists)
    assert not (tmp_path / "resumed").exists()
    assert "resuming after step" in dbics(*command).stderr
    train(out=tmp_path / "straight", **options)
    assert contents(tmp_path / "resumed") == contents(tmp_path / "straight")


def test_a_run_begun_on_a_gpu_resumes_on_a_cpu(toy_data, small, tmp_path, monkeypatch, caplog):
    def save_and_stop(checkpoint, steps):
        save(checkpoint, steps)
        raise KeyboardInterrupt

    options = small | {"data": toy_data, "out": tmp_path / "model", "epochs": 1}
    options["batch_units"] = 4000
    save = Checkpoint.save
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoint, "save", save_and_stop)
        train(**options, preset="gpu", checkpoint_steps=2)  # as `auto` is where there is a GPU
    made = train(**options, device="cpu")
    assert "resuming after step 2" in caplog.text and made.settings["noise"] == 10
    assert train(**options, device="cpu") == made


@pytest.fixture(scope="module")
def lean_data(toy, tmp_path_factory):
    """`toy_data` without its units."""
    out = tmp_path_factory.mktemp("lean") / "data"
    extract(**toy, out=out, shard_pairs=1100, no_units=True)
    return out


@pytest.fixture(scope="module")
def plain_data(toy, tmp_path_factory):
    """`toy_data` without its trees."""
    out = tmp_path_factory.mktemp("plain") / "data"
    extract(**toy | {"trees": None}, parser="none", out=out, shard_pairs=1100)
    return out


@pytest.mark.parametrize(("folder", "context"), [("lean_data", "tree"), ("plain_data", "window")])
def test_without_stored_units_dbicsnnlm_learns_what_fresh_noise_teaches(
    request, toy_data, small, tmp_path, folder, context
):
    options = small | {"context": context, "epochs": 1}
    made = train(data=request.getfixturevalue(folder), out=tmp_path / "without", **options)
    train(data=toy_data, out=tmp_path / "with", fresh_noise=True, **options)
    exactly = {"rtol": 0, "atol": 0}
    torch.testing.assert_close(weights(tmp_path / "without"), weights(tmp_path / "with"), **exactly)
    assert "ibm1.parquet" not in made.files
    assert made.preprocessing["parser"] == ("given" if context == "tree" else "none")


def test_a_resumed_run_keeps_its_own_ibm1(lean_data, small, tmp_path, dbics):
    options = small | {"data": lean_data}
    command = ["train", *flags(out=tmp_path / "resumed", checkpoint_steps=30, **options)]
    with running(settings.installed("dbics"), *command):
        wait_for((tmp_path / "resumed.partial/.scratch/checkpoint.safetensors").exists)
    assert "IBM-1: already done" in dbics(*command).stderr
    train(out=tmp_path / "straight", **options)
    assert contents(tmp_path / "resumed") == contents(tmp_path / "straight")


def test_nan_stops_training_and_keeps_the_earlier_model(toy_data, toy_model, small, tmp_path):
    out = shutil.copytree(toy_model, tmp_path / "model")
    with pytest.raises(DbicsError, match=r"stopped at step \d+: the loss or a weight is NaN"):
        train(data=toy_data, out=out, optimizer="sgd", learning_rate=1e20, overwrite=True, **small)
    assert contents(out) == contents(toy_model)


def test_the_paper_preset_has_its_sizes_and_learns(toy_data, tmp_path, caplog):
    made = train(data=toy_data, out=tmp_path / "model", preset="paper", epochs=1, batch_units=100)
    tables = [
        weights(tmp_path / "model")[f"{e}.embedding.weight"] for e in ("history", "predicted")
    ]
    assert [table.shape[1] for table in tables] == [100, 500]
    assert "word2vec" in caplog.text
    assert made.counts["held_back_loss"] < 1.5


def test_each_seed_has_its_own_dropout():
    def dropped(seed, step):
        torch.manual_seed(step_seed(seed, step))
        return tuple(torch.dropout(torch.ones(64), 0.5, train=True).tolist())

    assert len({dropped(seed, step) for seed in range(4) for step in range(4)}) == 16


def test_runs_in_threads_equal_lone_ones(tmp_path):
    def trained(name, seed):
        options = {"model": "best", "embedding_width": 8, "hidden_width": 8, "dropout": 0.3}
        train(data=tmp_path / "data", out=tmp_path / f"{name}{seed}", seed=seed, **options)
        return contents(tmp_path / f"{name}{seed}")

    extract(**corpus(tmp_path, conllu("a b") * 9, "x y\n" * 9, "0-0\n" * 9), out=tmp_path / "data")
    alone = [trained("alone", seed) for seed in (1, 2)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(trained, ["beside"] * 2, (1, 2))) == alone


def test_a_counted_model_refuses_an_unknown_device_too(toy_data, tmp_path):
    with pytest.raises(DbicsError, match="unknown device 'nonsense'"):
        train(data=toy_data, model="lm", device="nonsense", out=tmp_path / "model")


def test_one_pair_is_enough(small, tmp_path):
    extract(**corpus(tmp_path, conllu("a"), "x\n", "0-0\n"), out=tmp_path / "data")
    assert train(data=tmp_path / "data", out=tmp_path / "model", epochs=2, **small).counts == {
        "steps": 2
    }


def test_a_damaged_shard_is_named(toy_data, small, tmp_path):
    data = shutil.copytree(toy_data, tmp_path / "data")
    shard = data / "shards/part-000001.parquet"
    shard.write_bytes(bytes(2000) + shard.read_bytes()[2000:])
    with pytest.raises(DbicsError, match=r"part-000001\.parquet is damaged"):
        train(data=data, out=tmp_path / "model", **small)


@pytest.mark.parametrize(
    "device",
    [
        "cpu",
        pytest.param(
            "cuda", marks=pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
        ),
    ],
)
def test_two_deepspeed_ranks_equal_one_on_uneven_shards(toy_data, small, tmp_path, dbics, device):
    """By SGD, since Adam magnifies the rounding of a sum taken in another order."""
    options = small | {"data": toy_data, "device": device, "epochs": 1, "batch_units": 501}
    options |= {"optimizer": "sgd", "learning_rate": 0.2, "embedding_rate": 0.2, "clip_norm": 0.5}
    script = dbics("script", "train").stdout.strip()
    launcher = settings.installed("deepspeed"), "--num_gpus", 2, "--master_port", *free_ports(1)
    succeed(*launcher, script, *flags(out=tmp_path / "2", **options), "--no-bfloat16")
    train(out=tmp_path / "plain", **options, bfloat16=False)
    tolerance = {"rtol": 0, "atol": 1e-4 if device == "cpu" else 2e-3}
    torch.testing.assert_close(weights(tmp_path / "2"), weights(tmp_path / "plain"), **tolerance)


def test_two_deepspeed_ranks_share_one_ibm1(lean_data, small, tmp_path):
    options = small | {"data": lean_data, "model": "dbicsnnlm", "epochs": 1}
    options["bfloat16"] = False  # its rounding depends on how a batch is split between ranks
    train_model(None, 2, out=tmp_path / "two", **options)
    two = json.loads((tmp_path / "two/manifest.json").read_text())["counts"]
    assert two == pytest.approx(train(out=tmp_path / "one", **options).counts, rel=0.01)


def test_an_experiment_trains_best_on_two_deepspeed_ranks(toy_data, tmp_path):
    options = {"data": toy_data, "model": "best", "embedding_width": 16, "hidden_width": 32}
    train_model(None, 2, out=tmp_path / "two", epochs=1, **options)
    two = json.loads((tmp_path / "two/manifest.json").read_text())["counts"]
    one = train(out=tmp_path / "one", epochs=1, **options).counts
    assert two == pytest.approx(one, rel=0.05)
