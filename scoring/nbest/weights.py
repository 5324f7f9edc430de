"""Feature weights, in the form of the `[weight]` section of a moses.ini."""

import logging
import math
import re
from collections.abc import Sequence

import numpy as np
from upath import UPath

from ...etl.formats.lines.blocks import read_lines
from ...etl.runtime.files.outputs import text_output
from ...schemas.errors import DbicsError, InputError
from ...schemas.ragged import Array
from .values import Column

log = logging.getLogger(__name__)

Weights = dict[str, list[float]]  # by feature name: a weight for each of the feature's values

UNKNOWN_WORD_NAME = "UnknownWordPenalty0"  # never tuned. dbics's lists have it, and Moses's do not

_SECTION = "[weight]"
# Moses and dbics number a model's features. Others may be sparse, and so be absent by chance.
_MODEL_FEATURE = re.compile(r"[A-Za-z]+\d+")
# Those that a system can do without: Moses's costs, and the counts beside a model's own score.
_OPTIONAL_FEATURE = re.compile(r".*(Penalty|Distortion|Reordering|Unknown|Units|Backoffs)\d+")
_MAX_WEIGHT = 1e30  # times any feature value, it must fit the 32 bits of the search's scores
_MAX_NAMES_SHOWN = 10  # in a message


def read_weights(path: UPath) -> Weights:
    """Read the weights from a whole moses.ini, its `[weight]` section, or that section's lines."""
    lines = [line.strip() for line in read_lines(path)]
    in_section = _SECTION not in lines
    weights: Weights = {}
    for line_number, line in enumerate(lines, 1):
        if line.startswith("[") and line.endswith("]"):
            in_section = line == _SECTION
        elif in_section and line and not line.startswith("#"):
            name, values = _parse_line(line)
            if not values or not all(map(math.isfinite, values)):
                detail = "expected a name and finite numbers, as in LM0= 0.5"
                raise InputError(str(path), line_number, "malformed weights", detail)
            if max(map(abs, values)) > _MAX_WEIGHT:
                detail = f"{name} is beyond {_MAX_WEIGHT:g}; scale all the weights down"
                raise InputError(str(path), line_number, "malformed weights", detail)
            if name in weights:
                detail = f"{name} is given twice"
                raise InputError(str(path), line_number, "malformed weights", detail)
            weights[name] = values
    if not weights:
        raise DbicsError(f"{path} holds no weights")
    return weights


def write_weights(path: UPath, weights: Weights) -> None:
    """Write a `[weight]` section, with enough digits to read each weight back exactly."""
    lines = [f"{_SECTION}\n"]
    for name, values in weights.items():
        lines.append(f"{name}= {' '.join(map(repr, values))}\n")
    with text_output(path) as file:
        file.write("".join(lines).encode())


def weights_to_vector(weights: Weights, columns: Sequence[Column], sizes: dict[str, int]) -> Array:
    """The weight of each column, which is 0 for a feature that the weights do not name.

    `sizes` says how many values each feature has. Another number of weights is refused.
    """
    for name, size in sizes.items():
        if name in weights and len(weights[name]) != size:
            raise DbicsError(
                f"{name} has {size} values in the list, but {len(weights[name])} weights"
            )
    return np.array([weights[name][index] if name in weights else 0.0 for name, index in columns])


def vector_to_weights(vector: Array, columns: Sequence[Column]) -> Weights:
    """The weights by name, from one for each column. A feature's columns must come in order."""
    weights: Weights = {}
    for (name, _), weight in zip(columns, vector.tolist(), strict=True):
        weights.setdefault(name, []).append(weight)
    return weights


def check_weights_match(weights: Weights, names: set[str]) -> None:
    """Refuse weights that name none of these features, which are a list's."""
    if names.isdisjoint(weights):
        raise DbicsError(f"the weights name none of the list's features ({_list_names(names)})")


def check_weights_fit(weights: Weights, names: set[str]) -> None:
    """Refuse weights that were made for other models than those which give these features.

    A sparse or an optional feature may lack a weight, and is then logged.
    """
    unweighted = names - set(weights) - {UNKNOWN_WORD_NAME}
    needed = {name for name in unweighted if not _OPTIONAL_FEATURE.fullmatch(name)}
    if ignored := set(filter(_MODEL_FEATURE.fullmatch, needed)):
        raise DbicsError(
            f"the weights lack {_list_names(ignored)}: tune with the same models, "
            f"or add a line such as `{min(ignored)}= 0` to leave a feature out"
        )
    used = {name for name, values in weights.items() if any(values)}
    if absent := set(filter(_MODEL_FEATURE.fullmatch, used - names - {UNKNOWN_WORD_NAME})):
        raise DbicsError(
            f"the weights are for {_list_names(absent)} too, which nothing here scores: "
            "use the models that they were tuned with, or tune again"
        )
    if unweighted:
        log.warning(
            "these features have no weight, and count for nothing: %s", _list_names(unweighted)
        )


def _list_names(names: set[str]) -> str:
    """The first few names in alphabetical order, for a message."""
    shown = sorted(names)[:_MAX_NAMES_SHOWN]
    if len(names) > _MAX_NAMES_SHOWN:
        shown.append("...")
    return ", ".join(shown)


def _parse_line(line: str) -> tuple[str, list[float]]:
    """The name and the weights on a line, with no weights if any of them is not a number.

    It takes `Name= 1 2`, `name=1`, `name: 1 2`, `name = 1` and `name 1`, and a comment after them.
    """
    content, _, _comment = line.partition(" #")
    name, *tokens = content.replace("\t", " ").split(" ")
    if "=" in name:
        name, _, attached_number = name.rpartition("=")
        tokens.insert(0, attached_number)
    try:
        values = [float(token) for token in tokens if token not in ("", "=")]
    except ValueError:
        return name, []
    return name.removesuffix(":"), values
