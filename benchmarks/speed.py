"""Unit extraction, training and rescoring, each beside the plain reading that tests hold it to."""

from itertools import islice

import numpy as np
import pyarrow.parquet as pq
import torch
from upath import UPath

from benchmarks import corpus
from benchmarks.measuring import dbics, row, timed, work_folder
from dbics.etl.extraction.dataset import Dataset
from dbics.etl.extraction.units import find_contexts, find_units, unit_words
from dbics.schemas.ragged import Ragged
from dbics.training.networks.dbics.model import DBiCSNNLM
from dbics.training.optimizers import build_optimizer
from dbics.training.stream import Stream
from dbics.training.words import Words
from tests.plain import files, network, rescoring, units

SIDES = ("source", "heads", "target")
STEPS = 100
SAMPLE = 10  # the plain model scores one line in so many; its cost is the same for each unit


def extraction(data):
    """From the corpus in memory to both sides of every unit, on one thread."""
    shards = [pq.read_table(path).combine_chunks() for path in sorted(data.glob("shards/*"))]

    def fast(shard):
        source, heads, target = (Ragged.from_arrow(shard[c].chunk(0)) for c in SIDES)
        found = find_units(target.offsets, Ragged.from_arrow(shard["links"].chunk(0), width=2))
        tokens = source.offsets[found.source.owners()] + found.source.values
        contexts = find_contexts(heads).ids(source.values)[tokens]
        return contexts, unit_words(target.values, found.start, found.length)

    def plain(pairs):
        return [units.slots(unit, int, int) for pair in pairs for unit in units.units(*pair)]

    fast(shards[0])
    ours = theirs = 0
    for shard in shards:
        rows = shard.select([*SIDES, "links"]).to_pydict()
        rows["links"] = [list(zip(x[::2], x[1::2], strict=True)) for x in rows["links"]]
        found, seconds = timed(lambda shard=shard: fast(shard))
        wanted, plain_seconds = timed(lambda rows=rows: plain(zip(*rows.values(), strict=True)))
        assert (np.stack(found, axis=1) == wanted).all()
        ours, theirs = ours + seconds, theirs + plain_seconds
    row("Unit extraction", f"{ours:.2f} s", f"{theirs:.1f} s", f"{theirs / ours:.0f}×")


def training(data):
    """Whole steps on the same batches. The plain model has PyTorch's Adam and SparseAdam."""
    dataset, settings = Dataset(UPath(data)), DBiCSNNLM.presets["cpu"]
    model = DBiCSNNLM(Words.chosen(dataset, settings), settings)
    steps = list(islice(Stream(dataset, model.table, settings).batches(), STEPS + 5))
    weights = dict(model.named_parameters())

    def speed(loss_of, *optimizers):
        def learn(part):
            for step in part:
                (loss_of(step.examples) / step.units).backward()
                for optimizer in optimizers:
                    optimizer.step()
                    optimizer.zero_grad()
            return sum(step.units for step in part)

        learn(steps[:5])
        count, seconds = timed(lambda: learn(steps[5:]))
        return count / seconds

    ours = speed(lambda batch: model(batch).loss, build_optimizer(model, settings))
    theirs = speed(
        lambda batch: network.loss(weights, batch, model.source_ids, settings.alpha),
        torch.optim.SparseAdam([p for name, p in weights.items() if "embedding" in name]),
        torch.optim.Adam([p for name, p in weights.items() if "embedding" not in name]),
    )
    row("Training", f"{ours:,.0f} units/s", f"{theirs:,.0f} units/s", f"{ours / theirs:.1f}×")


def rescoring_the_test_list(model, out):
    nbest, trees = corpus.file("test.nbest"), corpus.file("test.conllu")
    for _ in range(2):  # the first run may compile kernels
        ours = dbics("rescore", nbest=nbest, trees=trees, model=model, out=out)
    lines = list(islice(files.lines(out), 0, None, SAMPLE))
    scores, seconds = timed(lambda: list(rescoring.scores(lines, trees, model)))
    written = [line.split("DBiCSNNLM0=")[1].split()[0:3:2] for line in lines]
    np.testing.assert_allclose(np.array(written, float), scores, atol=5e-3)
    theirs = seconds * SAMPLE
    row("Rescoring", ours, f"{theirs:.0f} s", f"{theirs / ours.seconds:.0f}×")


def tuning(out):
    task = {"nbest": corpus.file("dev.nbest"), "reference": corpus.file("dev.en")}
    row("One run of MERT", dbics("tune", **task, runs=1, out=out))


if __name__ == "__main__":
    work = work_folder(__doc__)
    rescoring_the_test_list(corpus.model(work), work / "speed.nbest")
    tuning(work / "speed.weights")
    training(corpus.data(work))
    extraction(corpus.data(work))
