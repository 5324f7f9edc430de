"""A counted model and a network, as a newcomer would write each: one class."""

from dbics.schemas.sentences import Text
from dbics.training.networks.feedforward import PhraseLocal
from dbics.training.networks.output_layers import NoiseContrastive
from dbics.training.networks.predictor import TokenSequences, WindowShape
from dbics.training.sequences.sequencer import Sequencer, Sequences


class Initials(Sequencer):
    """A token is the first letter of a target word. It also counts the words."""

    name = "Initials"
    measure_names = ("Words",)

    def __call__(self, hypotheses):
        codes, spellings = hypotheses.target
        initials = Sequences.from_text(Text(codes, [word[:1] for word in spellings]))
        return initials._replace(measures=codes.lengths[:, None])


class Bigrams(PhraseLocal):
    """A network that predicts each target word from the one before it."""

    names = ("Bigrams",)

    def shapes(self):
        return [WindowShape(self.vocabularies.target.size, history_size=1)]

    def build_output(self, id_count):
        return NoiseContrastive(id_count, self.settings.hidden_width, self.settings.samples)

    def tokens(self, hypotheses):
        return [TokenSequences.without_context(self.vocabularies.target.encode(hypotheses.target))]
