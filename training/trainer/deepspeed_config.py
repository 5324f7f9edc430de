"""A user's DeepSpeed configuration. Each of its keys is honoured, or refused by name.

A key is written here with dots, as in `bf16.enabled`. One that is "auto" counts as absent, so the
flags and the preset decide it. What DeepSpeed calls a sample is a unit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

import torch
from upath import UPath

from ...etl.runtime.files.paths import as_path, open_input
from ...schemas.errors import DbicsError
from ...schemas.network_settings import NetworkSettings
from ..networks.precision import has_bfloat16
from .sparse_updates import BETA1, BETA2, EPSILON

_AUTO = "auto"
_BATCH = "train_batch_size"
_MICRO_BATCH = "train_micro_batch_size_per_gpu"
_MICRO_BATCHES = "gradient_accumulation_steps"
_ZERO = "zero_optimization."
_OPTIMIZERS = {"adam": "adam", "adamw": "adam", "fusedadam": "adam", "sgd": "sgd"}
_TENSORBOARD_JOB = "DeepSpeedJobName"  # DeepSpeed's own default


class _Rule(NamedTuple):
    """The values of a key that can be honoured."""

    allows: Callable[[Any], bool]
    description: str


def _one_of(*values: Any) -> _Rule:
    """The rule for a key that may have only these values."""
    return _Rule(lambda value: value in values, " or ".join(map(str, values)).lower())


_COUNT = _Rule(lambda value: type(value) is int and value > 0, "a whole number above 0")
_NUMBER = _Rule(lambda value: type(value) in (int, float) and value >= 0, "a number from 0 up")
_TEXT = _Rule(lambda value: isinstance(value, str), "text")
_SWITCH = _one_of(True, False)

_RULES = {
    _BATCH: _COUNT,
    _MICRO_BATCH: _COUNT,
    _MICRO_BATCHES: _COUNT,
    "gradient_clipping": _NUMBER,
    "steps_per_print": _COUNT,
    "bf16.enabled": _SWITCH,
    "optimizer.type": _Rule(lambda value: str(value).lower() in _OPTIMIZERS, "Adam, AdamW or SGD"),
    "optimizer.params.lr": _NUMBER,
    "tensorboard.enabled": _SWITCH,
    "tensorboard.output_path": _TEXT,
    "tensorboard.job_name": _TEXT,
    # DeepSpeed reads these itself.
    "zero_optimization.stage": _one_of(0, 1, 2),
    "zero_optimization.allgather_bucket_size": _COUNT,
    "zero_optimization.allgather_partitions": _SWITCH,
    "zero_optimization.contiguous_gradients": _SWITCH,
    "zero_optimization.overlap_comm": _SWITCH,
    "zero_optimization.reduce_bucket_size": _COUNT,
    "zero_optimization.reduce_scatter": _SWITCH,
    "zero_optimization.round_robin_gradients": _one_of(False),
    "zero_optimization.offload_optimizer.device": _one_of("none"),
    "zero_optimization.offload_optimizer.pin_memory": _SWITCH,
    "zero_optimization.offload_param.device": _one_of("none"),
    "zero_optimization.offload_param.pin_memory": _SWITCH,
    # These may only say what training does anyway.
    "optimizer.params.betas": _one_of([BETA1, BETA2]),
    "optimizer.params.eps": _one_of(EPSILON),
    "optimizer.params.momentum": _one_of(0),
    "optimizer.params.weight_decay": _one_of(0),
    "communication_data_type": _one_of("fp32"),
    "dump_state": _one_of(False),
    "gradient_predivide_factor": _one_of(1),
    "memory_breakdown": _one_of(False),
    "prescale_gradients": _one_of(False),
    "wall_clock_breakdown": _one_of(False),
    "zero_allow_untested_optimizer": _one_of(True),
}
# Sections that may be present as long as they are not enabled.
_UNUSED_SECTIONS = (
    "amp",
    "autotuning",
    "comet",
    "comms_logger",
    "csv_monitor",
    "flops_profiler",
    "fp16",
    "torch_autocast",
    "wandb",
)
_ADVICE = {
    "amp": "use bf16",
    "fp16": "use bf16",
    "torch_autocast": "use bf16",
    "scheduler": "--decay-share sets the schedule",
}


@dataclass(frozen=True)
class DeepSpeedConfig:
    """The keys that a file sets. Without a file there are none."""

    path: UPath | None = None
    values: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, path: UPath) -> DeepSpeedConfig:
        """Read a file as DeepSpeed does, which allows comments, and check each key."""
        config = cls(path)
        for key, value in _dotted_keys(_read_sections(path)):
            if key not in _RULES:
                config._refuse(key, _ADVICE.get(key.split(".")[0], "dbics has no such setting"))
            if value == _AUTO:
                continue
            if not _RULES[key].allows(value):
                config._refuse(key, f"it must be {_RULES[key].description}, not {value!r}")
            config.values[key] = value
        return config

    @property
    def micro_batches(self) -> int:
        """The number of micro-batches whose gradients a rank accumulates in a step."""
        return self.values.get(_MICRO_BATCHES, 1)

    @property
    def zero_optimization(self) -> dict[str, Any]:
        """The section on ZeRO, for DeepSpeed. It is empty if ZeRO is off."""
        if not self.values.get(f"{_ZERO}stage"):
            return {}
        section = {
            key.removeprefix(_ZERO): value
            for key, value in self.values.items()
            if key.startswith(_ZERO)
        }
        return {key: value for key, value in section.items() if not key.startswith("offload")}

    @property
    def steps_per_print(self) -> int | None:
        """The steps between lines of progress, if the file sets them."""
        return self.values.get("steps_per_print")

    def with_batch_sizes(self, ranks: int, batch_units: int | None) -> DeepSpeedConfig:
        """A copy with the sizes that follow from a micro-batch's, as DeepSpeed derives them.

        `batch_units` is the user's flag, if that was given.
        """
        if _MICRO_BATCH not in self.values:
            return self
        micro_batch = self.values[_MICRO_BATCH]
        batch = self.values.get(_BATCH, batch_units or micro_batch * ranks * self.micro_batches)
        micro_batches = self.values.get(_MICRO_BATCHES, max(1, batch // (micro_batch * ranks)))
        if batch != micro_batch * micro_batches * ranks:
            self._refuse(
                _MICRO_BATCH,
                f"{micro_batch} units × {micro_batches} micro-batches × {ranks} ranks "
                f"is no batch of {batch}",
            )
        return DeepSpeedConfig(
            self.path, self.values | {_BATCH: batch, _MICRO_BATCHES: micro_batches}
        )

    def overrides(self, flags: dict[str, Any]) -> dict[str, Any]:
        """The user's flags, with the network's settings that the file gives. They must agree."""
        setting_of_key = {
            _BATCH: "batch_units",
            "gradient_clipping": "clip_norm",
            "bf16.enabled": "bfloat16",
            "optimizer.type": "optimizer",
            "optimizer.params.lr": "learning_rate",
        }
        overrides = dict(flags)
        for key, setting in setting_of_key.items():
            if key not in self.values:
                continue
            value = self.values[key]
            if setting == "optimizer":
                value = _OPTIMIZERS[value.lower()]
            if overrides.setdefault(setting, value) != value:
                self._refuse(key, f"--{setting.replace('_', '-')} is {flags[setting]}")
        if "optimizer.params.lr" in self.values:
            overrides.setdefault("embedding_rate", overrides["learning_rate"])
        return overrides

    def tensorboard_folder(self, flag: UPath | None) -> UPath | None:
        """The folder for event files that the file or the user's flag names, if either does."""
        if not self.values.get("tensorboard.enabled"):
            return flag
        if flag and "tensorboard.output_path" not in self.values:
            return flag
        parent = as_path(self.values.get("tensorboard.output_path") or ".")
        folder = parent / self.values.get("tensorboard.job_name", _TENSORBOARD_JOB)
        if flag and flag != folder:
            self._refuse("tensorboard.output_path", f"--tensorboard is {flag}")
        return folder

    def check_fits(self, settings: NetworkSettings, device: torch.device, ranks: int) -> None:
        """Refuse what cannot be honoured with these settings, or on this device."""
        if self.values.get("bf16.enabled") and not has_bfloat16(device):
            self._refuse("bf16.enabled", f'this {device.type} has no bfloat16; "auto" suits any')
        if _MICRO_BATCHES in self.values and settings.batch_units < self.micro_batches * ranks:
            self._refuse(
                _MICRO_BATCHES, f"a batch has only {settings.batch_units} units for all ranks"
            )

    def _refuse(self, key: str, reason: str) -> NoReturn:
        """Stop with a message that names the file and the key."""
        raise DbicsError(f"{self.path}: {key} cannot be honoured: {reason}")


def _read_sections(path: UPath) -> dict[str, Any]:
    """The file's object, without the sections that are switched off."""
    import hjson

    with open_input(path) as file:
        data = file.read()
    try:
        sections = hjson.loads(data.decode("utf-8-sig"), object_pairs_hook=_without_repeats)
    except ValueError as error:
        raise DbicsError(f"{path} is not a DeepSpeed configuration: {error}") from error
    if not isinstance(sections, dict):
        raise DbicsError(f"{path} is not a DeepSpeed configuration: it holds no JSON object")
    for name in _UNUSED_SECTIONS:
        section = sections.get(name)
        if isinstance(section, dict) and section.get("enabled", False) in (False, _AUTO):
            del sections[name]
    return sections


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object as a dictionary. A key that stands twice is an error."""
    values = {}
    for key, value in pairs:
        if key in values:
            raise ValueError(f"{key} stands twice")
        values[key] = value
    return values


def _dotted_keys(section: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value within a section, with the whole path of its key."""
    for key, value in section.items():
        if isinstance(value, dict):
            yield from _dotted_keys(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
