"""Training on a GPU, and on two DeepSpeed ranks, beside one process on the CPU.

Each must reach the CPU's held-back loss. The corpus is generated, so no data is needed. `speed`
then runs a GPU's presets on the benchmark's corpus, and shows how busy they keep the GPU.
"""

import json
import shutil
import time
from functools import partial

import numpy as np
import torch
from torch.profiler import ProfilerActivity, profile
from upath import UPath

from benchmarks import corpus
from benchmarks.measuring import row, timed, work_and_names
from benchmarks.speed.feeding import RUNS, MarkedTrainer
from dbics.etl import extract
from dbics.etl.extraction.data_folder import DataFolder
from dbics.jobs.experiments.job_functions import train_model
from dbics.scoring.features.loading import load_feature
from dbics.training.data.row_ranges import sample_pairs
from tests.writing import generated, write

PAIRS = 2000  # few enough that one epoch ends while the loss still falls, and so shows any fault
MODELS = ("dbicsnnlm", "best")
# Each way's DeepSpeed ranks, its device and its stage of ZeRO.
WAYS = {
    "cuda": (0, "cuda", 0),
    "two-cpu-ranks": (2, "cpu", 0),
    "two-cuda-ranks": (2, "cuda", 0),
    "two-cuda-ranks-zero": (2, "cuda", 2),
}
WARM_STEPS, STEPS, PROFILED_STEPS = 100, 1000, 200
# Ranks set their words against other samples, and Adam magnifies rounding.
MOST_LOSS_DIFFERENCE = 0.05  # as a share
MOST_SCORE_DIFFERENCE = 0.02


def trained(folder, model, ranks, device, stage):
    """The held-back loss, and the seconds with the start."""
    out = folder / f"{model}-{ranks}-{device}-{stage}"
    options = {"model": model, "preset": "cpu", "epochs": 1, "bfloat16": False, "device": device}
    if stage:
        config = json.dumps({"zero_optimization": {"stage": stage}})
        options["deepspeed_config"] = write(folder / "deepspeed.json", config)
    _, seconds = timed(partial(train_model, None, ranks, data=folder / "data", out=out, **options))
    return json.loads((out / "manifest.json").read_text())["counts"]["held_back_loss"], seconds


def scoring_agrees(folder):
    pairs = sample_pairs(DataFolder(UPath(folder / "data")))
    features = [load_feature(UPath(folder / "best-0-cpu-0"), device) for device in ("cpu", "cuda")]
    (expected, cpu_seconds), (found, seconds) = (timed(partial(x.score, pairs)) for x in features)
    difference = np.abs(found - expected).max()
    row("Scoring with best", "cuda", f"off by {difference:.4f}", f"{cpu_seconds / seconds:.1f}×")
    return difference <= MOST_SCORE_DIFFERENCE


def results_agree(folder, ways):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    made = generated(folder, PAIRS, seed=0)
    extract(trees=made["conllu"], target=made["en"], alignment=made["align"], out=folder / "data")
    agreements = []
    row("Model", "Way", "Held-back loss, and the CPU's", "Speed beside the CPU's")
    for model in MODELS:
        expected, cpu_seconds = trained(folder, model, 0, "cpu", 0)
        for name in ways:
            loss, seconds = trained(folder, model, *WAYS[name])
            row(model, name, f"{loss:.4f}, {expected:.4f}", f"{cpu_seconds / seconds:.1f}×")
            agreements.append(abs(loss - expected) <= MOST_LOSS_DIFFERENCE * expected)
    if "cuda" in ways:
        agreements.append(scoring_agrees(folder))
    return all(agreements)


def clock():
    torch.cuda.synchronize()
    return {"seconds": time.perf_counter()}


def busy_seconds(trainer):
    """The time of the GPU's kernels and copies in a step, as PyTorch's profiler adds it up."""
    profiler = profile(activities=[ProfilerActivity.CUDA])
    switches = iter([profiler.start, profiler.stop])

    def switch():
        torch.cuda.synchronize()
        next(switches)()
        return {}

    trainer.for_each_step(switch, WARM_STEPS, PROFILED_STEPS)
    microseconds = sum(event.self_device_time_total for event in profiler.key_averages())
    return microseconds / 1e6 / PROFILED_STEPS


def speed(data):
    """The profiler slows the host, so the steps are timed in a run without it."""
    row("Model", "Preset", "Units a second", "A step", "The GPU is busy")
    for name, preset in RUNS:
        new_trainer = partial(MarkedTrainer, data, name, preset, "cuda")
        step = new_trainer().for_each_step(clock, WARM_STEPS, STEPS)
        rate = step["units"] / step["seconds"]
        busy_share = busy_seconds(new_trainer()) / step["seconds"]
        row(name, preset, f"{rate:,.0f}", f"{1e3 * step['seconds']:.1f} ms", f"{busy_share:.0%}")


if __name__ == "__main__":
    work, names = work_and_names(__doc__, [*WAYS, "speed"])
    gpus = torch.cuda.device_count()
    usable = [x for x, way in WAYS.items() if way[1] == "cpu" or gpus >= max(way[0], 1)]
    usable += ["speed"] if gpus else []
    for name in set(names).difference(usable):
        raise SystemExit(f"{name} needs more GPUs than the {gpus} here")
    chosen = names or usable
    ways = [name for name in chosen if name in WAYS]
    if ways and not results_agree(work / "devices", ways):
        raise SystemExit("a result differs from the CPU's")
    if "speed" in chosen:
        speed(corpus.data(work))
