"""`endlm`: a language model over the endings of target words.

Agreement in number, gender and tense shows in short function words and in the last letters of the
others. With the rest of each word left out, n-grams recur that a model of words never sees twice.
"""

from ...schemas.sentences import Hypotheses, Text
from .sequencer import Sequencer, Sequences

_WHOLE_WORD_LETTERS = 4  # a word that is no longer than this stays whole
_ENDING_LETTERS = 2


class WordEndings(Sequencer):
    """The sequencer of `endlm`: a token is a short target word, or the ending of a longer one."""

    name = "EndLM"
    columns = ("target",)

    def __call__(self, hypotheses: Hypotheses) -> Sequences:
        """The ending of each target word of each hypothesis."""
        codes, spellings = hypotheses.target
        return Sequences.from_text(Text(codes, [_ending(word) for word in spellings]))


def _ending(word: str) -> str:
    """A short word itself, or a hyphen and the last letters of a longer one."""
    return word if len(word) <= _WHOLE_WORD_LETTERS else f"-{word[-_ENDING_LETTERS:]}"
