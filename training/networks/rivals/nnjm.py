"""The neural network joint model (Devlin et al. 2014)."""

from ....schemas.sentences import Hypotheses
from ..feedforward import PhraseLocal
from ..outputs import SelfNormalised
from ..predictor import Shape, Tokens
from ..windows import affiliations, near

_HISTORY, _WINDOW = 3, range(-5, 6)


class NNJM(PhraseLocal):
    """A target word, from the three before it and the eleven source words around its own."""

    names, output = ("NNJM",), SelfNormalised

    def shapes(self) -> list[Shape]:
        return [Shape(self.words.target.size, _HISTORY, self.words.source.size, len(_WINDOW))]

    def tokens(self, hypotheses: Hypotheses) -> list[Tokens]:
        source = self.words.source.encode(hypotheses.trees.words)
        target = self.words.target.encode(hypotheses.target)
        sentence = hypotheses.sentence[target.row_ids()]
        positions = affiliations(target.offsets, hypotheses.links, hypotheses.phrases)
        windows = near(source, sentence, source.offsets[sentence] + positions, _WINDOW)
        return [Tokens(target, windows)]
