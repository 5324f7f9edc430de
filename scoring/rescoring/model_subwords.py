"""Whether a model was trained on subword pieces, told from its vocabularies."""

from typing import NamedTuple

import numpy as np
from upath import UPath

from ...etl.alignment.aligner import ALIGNER_FOLDER
from ...etl.text.subwords import vocabulary_scheme
from ...etl.text.vocabulary import Vocabulary
from ...training.counted.table import NgramTable
from ...training.sequences.sequencer import TargetWords


class ModelSubwords(NamedTuple):
    """The subword scheme of each side of a model's training text, or None for whole words."""

    source: str | None = None
    target: str | None = None


def read_model_subwords(folder: UPath) -> ModelSubwords:
    """The schemes of the text that the model in a folder was trained on."""
    if (folder / ALIGNER_FOLDER).is_dir():
        return ModelSubwords(_side_scheme(folder, "source"), _side_scheme(folder, "target"))
    # An imported language model has no source side, and no counts.
    spellings = NgramTable(folder / TargetWords.name).spellings()
    return ModelSubwords(target=vocabulary_scheme(spellings, np.ones(len(spellings))))


def _side_scheme(folder: UPath, side: str) -> str | None:
    """The scheme of one side of a model's parallel text."""
    entries = Vocabulary.load(folder, side).entries
    return vocabulary_scheme(entries["word"], entries["count"].to_numpy())
