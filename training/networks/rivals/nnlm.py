"""The neural language model (Vaswani et al. 2013)."""

from ....schemas.network_settings import SampledSettings
from ....schemas.sentences import Hypotheses
from ..feedforward import PhraseLocal
from ..output_layers import NoiseContrastive
from ..predictor import TokenSequences, WindowShape

_HISTORY_WORDS = 4


class NNLM(PhraseLocal):
    """A model of each target word given the four before it."""

    names = ("NNLM",)
    settings: SampledSettings

    def shapes(self) -> list[WindowShape]:
        """One predictor, of target words without a context."""
        return [WindowShape(self.vocabularies.target.size, _HISTORY_WORDS)]

    def build_output(self, id_count: int) -> NoiseContrastive:
        """An output layer trained by noise-contrastive estimation."""
        return NoiseContrastive(id_count, self.settings.hidden_width, self.settings.samples)

    def tokens(self, hypotheses: Hypotheses) -> list[TokenSequences]:
        """The target words."""
        return [TokenSequences.without_context(self.vocabularies.target.encode(hypotheses.target))]
