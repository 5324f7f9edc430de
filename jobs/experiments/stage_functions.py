"""The functions behind those stages of an experiment that are not simply a command's job."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from upath import UPath

from ...etl.runtime.files.outputs import atomic_write
from ...schemas.models import MODELS
from ...schemas.protocols import Runner
from ...scoring.evaluation.references import read_parallel_lines
from ...scoring.nbest.best_hypotheses import choose_best
from ...scoring.nbest.weights import read_weights
from ...scoring.reports.changes import find_changes
from ...training import train
from ..launching.deepspeed_launch import train_with_deepspeed

_CHOSEN_LINES = "chosen.nbest"  # beside a file of translations: their lines of the n-best list


def write_lines(lines: Iterable[str], out: UPath) -> None:
    """Write strings as the lines of a UTF-8 file."""
    with atomic_write(out) as file:
        file.writelines(f"{line}\n".encode() for line in lines)


def write_json_result(function: Callable[..., Any], /, out: UPath, **arguments: Any) -> None:
    """Call a function with the arguments, and write what it returns as JSON."""
    write_lines([json.dumps(function(**arguments))], out)


def choose_translations(nbest: UPath, weights: UPath | None, reference: UPath, out: UPath) -> None:
    """Write each sentence's best translation in whole words, and beside that file its n-best line.

    Without weights the list's own ranking stands. The reference only gives the number of
    sentences, and one that the list lacks gets an empty line.
    """
    (reference_lines,) = read_parallel_lines([reference])
    sentence_count = len(reference_lines)
    feature_weights = read_weights(weights) if weights else None
    best = choose_best(nbest, feature_weights, sentence_count, whole_words=True)
    translations = [""] * sentence_count
    nbest_lines = []
    for sentence in sorted(best):
        translations[sentence] = best[sentence].text
        nbest_lines.append(best[sentence].line)
    write_lines(nbest_lines, out.with_name(_CHOSEN_LINES))
    write_lines(translations, out)


def compare_translations(translations: list[UPath], **arguments: Any) -> dict[str, Any]:
    """The sentences that differ most between a baseline's and a system's translations.

    Both files come from `choose_translations`. Other keywords are those of `find_changes`.
    """
    lists = [path.with_name(_CHOSEN_LINES) for path in translations]
    return find_changes(translations=translations, lists=lists, **arguments)


def train_model(runner: Runner | None, ranks: int, /, **options: Any) -> None:
    """Call `train` with these keywords, in the place that suits the model.

    A counted model trains on the runner. A network trains on so many DeepSpeed ranks, or in this
    process if `ranks` is 0.
    """
    if MODELS[options["model"]].counted:
        train(**options, runner=runner)
    elif ranks:
        train_with_deepspeed(ranks, options)
    else:
        train(**options)
