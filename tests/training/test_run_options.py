"""`--max-steps`, `--init` and `--tensorboard`."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from upath import UPath

from dbics.etl import extract
from dbics.etl.extraction.data_folder import DataFolder
from dbics.schemas import DbicsError
from dbics.scoring.features.loading import load_feature
from dbics.training import train
from dbics.training.data.row_ranges import sample_pairs
from dbics.training.data.vocabularies import Vocabularies
from dbics.training.trainer.checkpoints import Checkpoint
from tests.training.deepspeed_ranks import train_until_a_checkpoint
from tests.writing import conllu, contents, corpus

FROZEN = {"learning_rate": 0, "embedding_rate": 0, "max_steps": 1}


def scalars(folder):
    """Each tag's values by step, as TensorBoard shows them."""
    events = EventAccumulator(str(folder)).Reload()
    series = {tag: events.Scalars(tag) for tag in events.Tags()["scalars"]}
    return {tag: [(point.step, point.value) for point in points] for tag, points in series.items()}


def test_a_shortened_run_fits_its_rates_and_shows_them_in_tensorboard(toy_data, small, tmp_path):
    options = small | {"data": toy_data, "learning_rate": 0.01, "decay_share": 0.5}
    made = train(**options, out=tmp_path / "model", max_steps=40, tensorboard=tmp_path / "events")
    shown = scalars(tmp_path / "events")
    assert made.counts["steps"] == 40
    rates = {10: 0.01, 20: 0.01, 30: 0.01 * 11 / 20, 40: 0.01 / 20}
    assert dict(shown["train/learning_rate"]) == pytest.approx(rates)
    assert all(speed > 0 for _, speed in shown["train/units_per_second"])
    assert dict(shown["held_back/loss"]) == {40: pytest.approx(made.counts["held_back_loss"])}
    epochs, losses = zip(*json.loads((tmp_path / "model/curve.json").read_text()), strict=True)
    assert dict(shown["train/loss"]) == pytest.approx(dict(enumerate(losses, 1)))
    steps_in_an_epoch = DataFolder(UPath(toy_data)).manifest.counts["units"] / small["batch_units"]
    assert epochs[-1] == pytest.approx(40 / steps_in_an_epoch, rel=0.1)


def test_a_resumed_run_shows_each_step_once(toy_data, small, tmp_path, monkeypatch):
    def stop(checkpoint, steps):
        raise KeyboardInterrupt

    options = small | {"data": toy_data, "max_steps": 12}
    resumed = options | {"out": tmp_path / "resumed", "tensorboard": tmp_path / "events"}
    train_until_a_checkpoint(**resumed)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoint, "save", stop)
        train(**resumed, checkpoint_steps=8)  # its steps after the third are lost
    with pytest.raises(DbicsError, match=r"stopped job with max-steps 12 \(now 13\)"):
        train(**resumed | {"max_steps": 13})
    train(**resumed)
    assert [step for step, _ in scalars(tmp_path / "events")["train/loss"]] == list(range(1, 13))
    train(**options, out=tmp_path / "straight")
    assert contents(tmp_path / "resumed") == contents(tmp_path / "straight")


@pytest.fixture(scope="module")
def other_data(toy_data, tmp_path_factory):
    """Its commonest words are new, and the others are the rarest of `toy_data`, in reverse."""
    folder = tmp_path_factory.mktemp("other")
    known = DataFolder(UPath(toy_data))
    source, target = (known.vocabulary(x).entries["word"].to_pylist() for x in ("source", "target"))
    trees = conllu(f"newer {source[-1]} newer {source[-2]}") * 40
    lines = f"fresh {target[-1]} fresh {target[-2]}\n" * 40
    extract(**corpus(folder, trees, lines, "0-0 1-1 2-2 3-3\n" * 40), out=folder / "data")
    return folder / "data"


def test_best_takes_new_source_words_once_it_has_all_its_affixes(real_data, other_data, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    train(data=real_data, model="best", embedding_width=8, hidden_width=8, out=first, **FROZEN)
    train(data=other_data, model="best", init=first, out=second, **FROZEN)
    assert "newer" in Vocabularies.load(UPath(second)).source.entries["word"].to_pylist()
    tables = [
        load_file(x / "weights.safetensors")["encoder.embedding.weight"] for x in (first, second)
    ]
    assert (
        len(tables[1]) > len(tables[0]) and (tables[1][-(2**15) :] == tables[0][-(2**15) :]).all()
    )


def scores(model, data):
    pairs = sample_pairs(DataFolder(UPath(data)))
    return load_feature(UPath(model)).score(pairs)


@pytest.mark.parametrize(
    "model", ["dbicsnnlm", "literal", "best", "swaps", "nnjm", "dbicsffnn", "soul"]
)
def test_every_word_keeps_its_weights_on_other_data(toy_data, other_data, tmp_path, model):
    sizes = {"hidden_width": 8, "vocabulary": 3000, "min_count": 1, "batch_units": 128}
    if model == "literal":
        model, sizes["literal"] = "dbicsnnlm", True
    sizes |= {"history_width" if model == "dbicsnnlm" else "embedding_width": 8}
    first, second = tmp_path / "first", tmp_path / "second"
    train(data=toy_data, model=model, out=first, max_steps=5, **sizes)
    made = train(data=other_data, model=model, init=first, out=second, **FROZEN)
    assert made.settings["hidden_width"] == 8
    words = Vocabularies.load(UPath(second)).target.entries["word"].to_pylist()
    assert ("fresh" in words) == (model != "soul")
    np.testing.assert_allclose(scores(second, toy_data), scores(first, toy_data), atol=1e-4)


def test_going_on_learns_the_new_words_and_starts_from_the_old_loss(
    toy_data, toy_model, other_data, tmp_path
):
    def first_loss(model):
        return json.loads((tmp_path / model / "curve.json").read_text())[0][1]

    train(data=toy_data, init=toy_model, out=tmp_path / "same", max_steps=1)
    assert first_loss("same") < 0.8  # an untrained model's is over 2
    train(data=other_data, init=toy_model, out=tmp_path / "before", **FROZEN)
    train(data=other_data, init=toy_model, out=tmp_path / "after", epochs=20)
    train(data=other_data, init=tmp_path / "after", out=tmp_path / "again", **FROZEN)
    assert first_loss("again") < first_loss("before") / 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "best"}, "holds dbicsnnlm, but --model is best"),
        ({"hidden_width": 33}, "has other layers: it had hidden-width 32"),
        ({"model": "lm"}, "init is for best, .* not for lm"),
        ({"word2vec": True}, "give --word2vec or --init"),
        ({"max_steps": 0}, "max-steps must be at least 1"),
        ({"tensorboard": "model/events"}, "inside the model's folder"),
    ],
)
def test_refusals_leave_nothing(toy_data, toy_model, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DbicsError, match=message):
        train(data=toy_data, init=toy_model, out="model", **options)
    assert not list(tmp_path.iterdir())


def test_a_model_is_not_trained_over_its_own_start(toy_data, toy_model):
    before = contents(toy_model)
    with pytest.raises(DbicsError, match="input"):
        train(data=toy_data, init=toy_model, out=toy_model, overwrite=True)
    assert contents(toy_model) == before
