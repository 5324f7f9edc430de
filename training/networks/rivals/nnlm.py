"""The neural language model (Vaswani et al. 2013)."""

from ....schemas.sentences import Hypotheses
from ..feedforward import PhraseLocal
from ..outputs import NoiseContrastive
from ..predictor import Shape, Tokens

_HISTORY = 4


class NNLM(PhraseLocal):
    """A target word, from the four before it."""

    names, output = ("NNLM",), NoiseContrastive

    def shapes(self) -> list[Shape]:
        return [Shape(self.words.target.size, _HISTORY)]

    def tokens(self, hypotheses: Hypotheses) -> list[Tokens]:
        return [Tokens.alone(self.words.target.encode(hypotheses.target))]
