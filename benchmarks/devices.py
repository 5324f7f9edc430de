"""Training on a GPU, and on two DeepSpeed ranks, beside one process on the CPU.

Each must reach the CPU's held-back loss. The corpus is generated, so no data is needed.
"""

import json
import shutil
from functools import partial

import numpy as np
import torch
from upath import UPath

from benchmarks.measuring import row, timed, work_and_names
from dbics.etl import extract
from dbics.etl.extraction.data_folder import DataFolder
from dbics.jobs.experiments.job_functions import train_model
from dbics.scoring.features.loading import load_feature
from dbics.training.data.row_ranges import sample_pairs
from tests.writing import generated

PAIRS = 2000  # few enough that one epoch ends while the loss still falls, and so shows any fault
MODELS = ("dbicsnnlm", "best")
# Each way's DeepSpeed ranks and its device.
WAYS = {"cuda": (0, "cuda"), "two-cpu-ranks": (2, "cpu"), "two-cuda-ranks": (2, "cuda")}
# Samples and dropout are drawn otherwise on another device or rank, and Adam magnifies rounding.
MOST_LOSS_DIFFERENCE = 0.05  # as a share
MOST_SCORE_DIFFERENCE = 0.02


def trained(folder, model, ranks, device):
    """The held-back loss, and the seconds with the start."""
    out = folder / f"{model}-{ranks}-{device}"
    options = {"model": model, "preset": "cpu", "epochs": 1, "bfloat16": False, "device": device}
    _, seconds = timed(partial(train_model, None, ranks, data=folder / "data", out=out, **options))
    return json.loads((out / "manifest.json").read_text())["counts"]["held_back_loss"], seconds


def scoring_agrees(folder):
    pairs = sample_pairs(DataFolder(UPath(folder / "data")))
    features = [load_feature(UPath(folder / "best-0-cpu"), device) for device in ("cpu", "cuda")]
    (expected, cpu_seconds), (found, seconds) = (timed(partial(x.score, pairs)) for x in features)
    difference = np.abs(found - expected).max()
    row("Scoring with best", "cuda", f"off by {difference:.4f}", f"{cpu_seconds / seconds:.1f}×")
    return difference <= MOST_SCORE_DIFFERENCE


if __name__ == "__main__":
    work, names = work_and_names(__doc__, WAYS)
    gpus = torch.cuda.device_count()
    usable = [x for x, (ranks, device) in WAYS.items() if device == "cpu" or gpus >= max(ranks, 1)]
    folder = work / "devices"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    made = generated(folder, PAIRS, seed=0)
    extract(trees=made["conllu"], target=made["en"], alignment=made["align"], out=folder / "data")
    agreements = []
    row("Model", "Way", "Held-back loss, and the CPU's", "Speed beside the CPU's")
    for model in MODELS:
        expected, cpu_seconds = trained(folder, model, 0, "cpu")
        for name in names or usable:
            loss, seconds = trained(folder, model, *WAYS[name])
            row(model, name, f"{loss:.4f}, {expected:.4f}", f"{cpu_seconds / seconds:.1f}×")
            agreements.append(abs(loss - expected) <= MOST_LOSS_DIFFERENCE * expected)
    if "cuda" in (names or usable):
        agreements.append(scoring_agrees(folder))
    if not all(agreements):
        raise SystemExit("a result differs from the CPU's")
