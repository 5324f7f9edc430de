"""The neural network joint model (Devlin et al. 2014)."""

from ....schemas.network_settings import SelfNormalisedSettings
from ....schemas.sentences import Hypotheses
from ..feedforward import PhraseLocal
from ..output_layers import SelfNormalised
from ..predictor import TokenSequences, WindowShape
from .nnjm_windows import HISTORY_WORDS, SOURCE_WINDOW, words_and_windows


class NNJM(PhraseLocal):
    """A model of each target word given the three before it and eleven source words."""

    names = ("NNJM",)
    settings: SelfNormalisedSettings

    def shapes(self) -> list[WindowShape]:
        """One predictor, of target words with source words as their context."""
        shape = WindowShape(
            id_count=self.vocabularies.target.size,
            history_size=HISTORY_WORDS,
            context_id_count=self.vocabularies.source.size,
            context_size=len(SOURCE_WINDOW),
        )
        return [shape]

    def build_output(self, id_count: int) -> SelfNormalised:
        """A self-normalised output layer."""
        settings = self.settings
        return SelfNormalised(id_count, settings.hidden_width, settings.samples, settings.alpha)

    def tokens(self, hypotheses: Hypotheses) -> list[TokenSequences]:
        """The target words, each with the window around its affiliated source word."""
        target, windows, window_rows = words_and_windows(hypotheses, self.vocabularies)
        return [TokenSequences(target, windows[window_rows])]
