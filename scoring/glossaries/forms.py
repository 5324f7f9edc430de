"""A term's forms as forced options of the search."""

from collections.abc import Iterator, Sequence

from ...etl.writing.segmentation.segmenter import Token
from ...etl.writing.terms import CutTerm
from ..decoding.extra_options import ExtraOption

# What a form gets for each of a phrase pair's probabilities. It is low, so that where the table has
# the same pair, or a longer one with an article, the corpus's own figures decide.
_FORM_PROBABILITY = 0.05


def forced_options(
    sentence: int, source: Sequence[Token], terms: Sequence[CutTerm]
) -> Iterator[ExtraOption]:
    """An option for each form of each term of the sentence with this number in its batch."""
    for term, forms in terms:
        for form in forms:
            yield ExtraOption(
                sentence=sentence,
                start=term.start,
                end=term.end,
                words=[token.word for token in form],
                links=_links(source[term.start : term.end], form),
                probability=_FORM_PROBABILITY,
                is_forced=True,
            )


def _links(term: Sequence[Token], form: Sequence[Token]) -> list[tuple[int, int]]:
    """A link for each token of a form: to the term's token that it copies, or on the diagonal."""
    position_of = {(token.text, token.word): position for position, token in enumerate(term)}
    return [
        (position_of.get((token.text, token.word), position * len(term) // len(form)), position)
        for position, token in enumerate(form)
    ]
