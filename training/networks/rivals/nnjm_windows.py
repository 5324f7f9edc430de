"""What the neural network joint model predicts each target word from. It needs no torch."""

from typing import NamedTuple

import numpy as np

from ....etl.runtime.distinct import distinct_rows
from ....schemas.ragged import Array, Ragged
from ....schemas.sentences import Hypotheses
from ...data.vocabularies import Vocabularies
from ..windows import affiliations, windows_around

HISTORY_WORDS = 3
SOURCE_WINDOW = range(-5, 6)  # distances from the affiliated source word


class WindowedWords(NamedTuple):
    """Target words, each with the source words around its affiliation. Many share a window."""

    target: Ragged  # the words' ids, with a row for each hypothesis
    windows: Array  # [windows, len(SOURCE_WINDOW)]: source ids
    window_rows: Array  # [words]: each one's row of `windows`


def words_and_windows(hypotheses: Hypotheses, vocabularies: Vocabularies) -> WindowedWords:
    """The hypotheses' target words with their windows."""
    source = vocabularies.source.encode(hypotheses.trees.words)
    target = vocabularies.target.encode(hypotheses.target)
    sentence = hypotheses.sentence[target.row_ids()]  # [words]
    positions = affiliations(target.offsets, hypotheses.links, hypotheses.phrases)
    window_rows, first_words = distinct_rows(np.column_stack([sentence, positions]))
    window_sentences = sentence[first_words]
    centres = source.offsets[window_sentences] + positions[first_words]
    windows = windows_around(source, window_sentences, centres, SOURCE_WINDOW)
    return WindowedWords(target, windows, window_rows)
