"""The spellings of tokens: between blanks, as models see them, and cut into parts."""

from collections.abc import Callable, Sequence

from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Hypotheses, Text
from ..formats.escapes import unescape

_ASCII_BLANKS = str.maketrans("\t\n", "  ")


def split_at_blanks(line: str) -> list[str]:
    """The tokens between spaces, tabs and line feeds. Other white space belongs to a token."""
    return [token for token in line.translate(_ASCII_BLANKS).split(" ") if token]


def normalised(text: Text, keep_case: bool) -> Text:
    """The text as models see it: unescaped, and in lower case unless `keep_case`."""
    spellings = text.spellings if keep_case else map(str.lower, text.spellings)
    return Text(text.codes, [unescape(word) for word in spellings])


def normalised_hypotheses(hypotheses: Hypotheses, keep_case: bool) -> Hypotheses:
    """The hypotheses with their source words and their target words `normalised`."""
    source = normalised(hypotheses.trees.words, keep_case)
    target = normalised(hypotheses.target, keep_case)
    return hypotheses._replace(trees=hypotheses.trees._replace(words=source), target=target)


def retokenised(text: Text, split: Callable[[str], Sequence[str]]) -> tuple[Text, Array]:
    """The text with each token replaced by its parts, and how many parts each token became.

    `split` gives a token's parts, and is called once for each spelling.
    """
    parts_by_spelling = Text.from_lists([split(word) for word in text.spellings])
    parts_by_token = parts_by_spelling.codes.take(text.codes.values)
    part_counts = parts_by_token.lengths  # [tokens]
    sentence_offsets = offsets_of(part_counts)[text.codes.offsets]
    codes = Ragged(parts_by_token.values, sentence_offsets)
    return Text(codes, parts_by_spelling.spellings), part_counts
