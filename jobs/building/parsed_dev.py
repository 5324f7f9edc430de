"""Splits a dev set of trees, so that a build with given trees is not scored on what it tuned on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from upath import UPath

from ...etl.parsing.conllu import format_trees
from ...etl.runtime.files.outputs import atomic_write
from ...schemas.errors import DbicsError
from ...schemas.ragged import Array
from ...schemas.sentences import Trees
from ...scoring.nbest.sources import SourceSentences
from ..experiments.sentence_sets import SentenceSet, SetText, lines_of

_HELD_BACK_EVERY = 3


class ParsedPairs(NamedTuple):
    """Source trees, and the translation of each."""

    trees: Trees
    references: list[str]


def split_parsed_dev(dev: SentenceSet, tuning_trees: UPath) -> tuple[SentenceSet, ParsedPairs]:
    """The part of a dev set that tunes, whose trees it writes, and the part that scores."""
    if dev.sentence_count < _HELD_BACK_EVERY:
        raise DbicsError(f"{dev.trees}: a dev set needs at least {_HELD_BACK_EVERY} trees")
    rows = np.arange(dev.sentence_count)
    test_rows = rows[_HELD_BACK_EVERY - 1 :: _HELD_BACK_EVERY]
    tuning_rows = np.setdiff1d(rows, test_rows)

    sentences = SourceSentences.read(dev.trees, None)
    with atomic_write(tuning_trees) as file:
        file.write(format_trees(sentences.trees(tuning_rows)).encode())
    tuning_set = replace(
        dev,
        trees=tuning_trees,
        references=[_lines_at(text, tuning_rows) for text in dev.references],
        sentence_count=len(tuning_rows),
    )
    test_references = _lines_at(dev.references[0], test_rows)
    return tuning_set, ParsedPairs(sentences.trees(test_rows), test_references)


def _lines_at(text: SetText, rows: Array) -> list[str]:
    """Some sentences of a set's text."""
    lines = lines_of(text)
    return [lines[row] for row in rows]
