"""What each rank does in `test_deepspeed.py`. One launch serves all its tests, as it is slow."""

import json
import os
import sys
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import torch

from dbics.training import train
from dbics.training.trainer.checkpoints import Checkpoint
from dbics.training.trainer.deepspeed_back_ends import DeepSpeedBackEnd
from dbics.training.trainer.deepspeed_config import DeepSpeedConfig


def train_until_a_checkpoint(**options):
    def save_and_stop(checkpoint, steps):
        save(checkpoint, steps)
        raise KeyboardInterrupt

    save = Checkpoint.save
    with patch.object(Checkpoint, "save", save_and_stop), suppress(KeyboardInterrupt):
        train(**options, checkpoint_steps=3)


def described(back_end):
    """What DeepSpeed's engine really does."""
    states = back_end._optimizer.state.values()
    return {
        "stage": back_end._engine.zero_optimization_stage(),
        "micro-batches": back_end._engine.micro_steps // back_end._engine.global_steps,
        "moments": sum(state["mean"].numel() for state in states),
    }


def main(folder):
    seen = {"visible": os.environ["CUDA_VISIBLE_DEVICES"]}
    for name, options in json.loads((folder / "runs.json").read_text()).items():
        options |= {"out": folder / name, "deepspeed_config": folder / f"{name}.json"}
        spy = patch.object(
            DeepSpeedBackEnd, "_initialize", autospec=True, side_effect=DeepSpeedBackEnd._initialize
        )
        with spy as initialize:
            (train_until_a_checkpoint if name.startswith("stopped") else train)(**options)
        seen[name] = described(initialize.call_args.args[0])

    back_end = DeepSpeedBackEnd("cpu", DeepSpeedConfig())
    torch.distributed.distributed_c10d._set_pg_timeout(timedelta(seconds=0.2))
    seen["waited"] = back_end.on_first_rank(lambda: time.sleep(1) or True)
    (folder / f"rank{back_end.rank}.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    main(Path(sys.argv[-1]))
