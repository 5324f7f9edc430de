"""What the neural network joint model predicts each target word from. It needs no torch."""

from ....schemas.ragged import Array, Ragged
from ....schemas.sentences import Hypotheses
from ...data.vocabularies import Vocabularies
from ..windows import affiliations, windows_around

HISTORY_WORDS = 3
SOURCE_WINDOW = range(-5, 6)  # distances from the affiliated source word


def words_and_windows(hypotheses: Hypotheses, vocabularies: Vocabularies) -> tuple[Ragged, Array]:
    """The target words' ids, and the source ids around each one's affiliation: [words, window]."""
    source = vocabularies.source.encode(hypotheses.trees.words)
    target = vocabularies.target.encode(hypotheses.target)
    sentence = hypotheses.sentence[target.row_ids()]
    positions = affiliations(target.offsets, hypotheses.links, hypotheses.phrases)
    centres = source.offsets[sentence] + positions
    return target, windows_around(source, sentence, centres, SOURCE_WINDOW)
