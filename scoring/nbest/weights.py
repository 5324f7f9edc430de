"""Feature weights, in the form of the `[weight]` section of a moses.ini."""

import logging
import math
from collections.abc import Sequence

import numpy as np
from upath import UPath

from ...etl.readers.blocks import read_lines
from ...etl.runtime.files.outputs import text_output
from ...schemas.errors import DbicsError, InputError
from ...schemas.ragged import Array
from .values import Column

log = logging.getLogger(__name__)

Weights = dict[str, list[float]]


def read_weights(path: UPath) -> Weights:
    """Reads a whole moses.ini, its `[weight]` section, or that section's lines alone."""
    weights: Weights = {}
    lines = [line.strip() for line in read_lines(path)]
    inside = "[weight]" not in lines
    for number, line in enumerate(lines, 1):
        if line.startswith("[") and line.endswith("]"):
            inside = line == "[weight]"
        elif inside and line and not line.startswith("#"):
            name, values = _parse(line)
            if not values or not all(map(math.isfinite, values)):
                detail = "expected a name and finite numbers, as in LM0= 0.5"
                raise InputError(str(path), number, "malformed weights", detail)
            if weights.setdefault(name, values) is not values:
                raise InputError(str(path), number, "malformed weights", f"{name} is given twice")
    if not weights:
        raise DbicsError(f"{path} holds no weights")
    return weights


def write_weights(path: UPath, weights: Weights) -> None:
    lines = [f"{name}= {' '.join(map(repr, values))}\n" for name, values in weights.items()]
    with text_output(path) as file:
        file.write("".join(["[weight]\n", *lines]).encode())


def as_vector(weights: Weights, columns: Sequence[Column], sizes: dict[str, int]) -> Array:
    """The weight of each column, which is 0 for a feature that the weights do not name."""
    for name, size in sizes.items():
        if name in weights and len(weights[name]) != size:
            raise DbicsError(
                f"{name} has {size} values in the list, but {len(weights[name])} weights"
            )
    return np.array([weights[name][at] if name in weights else 0.0 for name, at in columns])


def from_vector(vector: Array, columns: Sequence[Column]) -> Weights:
    """Each feature's columns must come in order."""
    weights: Weights = {}
    for (name, _), value in zip(columns, vector.tolist(), strict=True):
        weights.setdefault(name, []).append(value)
    return weights


def check_weights_match(weights: Weights, names: set[str]) -> None:
    """Refuse weights that have nothing to do with the list."""
    if names.isdisjoint(weights):
        raise DbicsError(f"the weights name none of the list's features ({_some(names)})")


def warn_of_unmatched_weights(weights: Weights, names: set[str]) -> None:
    if missing := names - set(weights):
        log.warning("these features have no weight, and count for nothing: %s", _some(missing))
    if unused := set(weights) - names - {"UnknownWordPenalty0"}:  # Moses lists leave that out
        log.warning("these weights have no feature in the list: %s", _some(unused))


def _some(names: set[str]) -> str:
    return ", ".join(sorted(names)[:10]) + (", ..." if len(names) > 10 else "")


def _parse(line: str) -> tuple[str, list[float]]:
    name, *numbers = line.partition(" #")[0].replace("\t", " ").split(" ")
    if "=" in name:
        name, _, first = name.rpartition("=")
        numbers.insert(0, first)
    try:
        return name.removesuffix(":"), [float(number) for number in numbers if number not in "="]
    except ValueError:
        return name, []
