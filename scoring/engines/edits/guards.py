"""What no edit may do, whatever the memory says for it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

from ....etl.writing.numerals.comparison import NUMERAL
from ....etl.writing.segmentation.protected import CODE, NUMBER, find_protected
from ...system.concordance import ClosePair, Concordance, words_of
from .evidence import Change, Testimony, has_phrase
from .linked_text import LinkedText, Word
from .proposals import Proposal, with_plain_marks

_ACRONYM = re.compile(r"[A-Z]{2,}")
_BRACKETS = [("(", ")"), ("[", "]"), ("{", "}"), ("（", "）")]
_LEAST_TERM_USES = 3
_VERY_CLOSE = 0.7
_LONG_WORD = 4  # in letters. A shorter one is mostly an article or a preposition.


def fits(engine: LinkedText, proposal: Proposal, change: Change, testimony: Testimony) -> bool:
    """Whether the memory shows that an edit's words mean the same, and fit in their place.

    Only a very close match that is taken as a whole may delete words. Any other edit that seems to
    drop or add a meaning needs a pair that has its source phrase, and its new words in context.
    """
    if _repeats_a_word(engine, proposal, testimony):
        return False
    if proposal.is_whole and testimony.closeness[testimony.supports].max() > _VERY_CLOSE:
        return True
    is_deletion = _has_words(proposal.lost) and not _has_words(proposal.gained)
    if is_deletion or _translates_again(engine, proposal):
        return False
    in_context = list(compress(testimony.pairs, testimony.supports_with(change.new_in_context)))
    is_fluent = testimony.attested_trigrams == 1
    if _is_substitution(proposal):
        return is_fluent or bool(in_context) or _is_term(proposal, change, testimony)
    positions = [position for word in proposal.old_words for position in word.positions]
    phrase = engine.source[min(positions) : max(positions) + 1] if positions else []
    return is_fluent and any(has_phrase(pair.source, phrase) for pair in in_context)


def means_the_same(concordance: Concordance, source: str, pair: ClosePair, change: Change) -> bool:
    """Whether a pair supports an edit for other reasons than that its source says something else.

    A pair with a "not" that the sentence lacks is no reason to gain a word that comes with "not",
    nor the other way round. This needs no links, which are often wrong for just such words.
    """
    own_words, pair_words = set(words_of(source)), set(words_of(pair.source))
    old, new = (set(words_of(" ".join(tokens))) for tokens in (change.old, change.new))
    foreign = _companions(concordance, pair_words - own_words)
    unmatched = _companions(concordance, own_words - pair_words)
    return foreign.isdisjoint(new - old) and unmatched.isdisjoint(old - new)


def _companions(concordance: Concordance, words: set[str]) -> frozenset[str]:
    """The target words that come with any of some source words."""
    return frozenset().union(*map(concordance.companions, words))


def is_balanced(engine: LinkedText, proposal: Proposal) -> bool:
    """Whether an edit changes no number, drops no source word, and translates none twice."""
    if _numbers(proposal.new_words) != _numbers(proposal.old_words):
        return False
    keeps_all = _translated(proposal.old_words) <= _translated(proposal.new_words)
    return keeps_all and not _translates_again(engine, proposal)


def _translates_again(engine: LinkedText, proposal: Proposal) -> bool:
    """Whether an edit translates a word that the source has once, and the rest of the text too."""
    added = _translated(proposal.gained) - _translated(proposal.old_words)
    return any(engine.source.count(word) == 1 for word in added & _translated(engine.words))


def _is_substitution(proposal: Proposal) -> bool:
    """Whether an edit puts words for words, or marks for marks, and drops no source word."""
    if _has_words(proposal.lost) != _has_words(proposal.gained):
        return False
    return _translated(proposal.lost) <= _translated(proposal.new_words)


def _is_term(proposal: Proposal, change: Change, testimony: Testimony) -> bool:
    """Whether the memory often has the new words for just these source words, and never the old."""
    return (
        proposal.differences == 1
        and all(word.positions for word in proposal.lost if word.text.isalpha())
        and _translated(proposal.gained) <= _translated(proposal.old_words)
        and testimony.supports_with(change.new).sum() >= _LEAST_TERM_USES
        and not testimony.opposes.any()
    )


def _repeats_a_word(engine: LinkedText, proposal: Proposal, testimony: Testimony) -> bool:
    """Whether an edit adds a long word that the text has elsewhere, as no supporting pair does."""
    counts = Counter(word.text.lower() for word in engine.words)
    targets = [pair.target.lower() for pair in compress(testimony.pairs, testimony.supports)]
    for word in (each.text.lower() for each in proposal.gained):
        is_repeated = len(word) >= _LONG_WORD and counts[word] > 0
        if is_repeated and all(target.count(word) <= counts[word] for target in targets):
            return True
    return False


def _translated(words: Sequence[Word]) -> frozenset[str]:
    """The source words that some words translate."""
    return frozenset().union(*(word.translates for word in words))


def _numbers(words: Sequence[Word]) -> list[str]:
    """Those of some words that are numbers."""
    return [word.text for word in words if word.text[0].isdigit()]


def _has_words(words: Sequence[Word]) -> bool:
    """Whether there are more than marks."""
    return any(word.text[0].isalnum() for word in words)


def is_safe(source: str, text: str, proposal: Proposal) -> bool:
    """Whether an edit keeps the text's numbers, acronyms, spans, brackets and quotations."""
    old = text[proposal.start : proposal.end]
    new = proposal.new
    if NUMERAL.findall(old) != NUMERAL.findall(new):
        return False
    if (_acronyms(old) & _acronyms(source)) - _acronyms(new):
        return False
    if any(with_plain_marks(side).count('"') % 2 for side in (old, new)):
        return False
    if _open_brackets(old) != _open_brackets(new):
        return False
    return _keeps_spans(source, text, proposal.applied_to(text))


def _acronyms(text: str) -> set[str]:
    """A text's runs of Latin capitals."""
    return set(_ACRONYM.findall(text))


def _open_brackets(text: str) -> list[int]:
    """How many more brackets of each kind a text opens than it closes."""
    return [text.count(opening) - text.count(closing) for opening, closing in _BRACKETS]


def _keeps_spans(source: str, text: str, edited: str) -> bool:
    """Whether an edit loses no protected span that the source has, and adds none that it lacks."""
    wanted, before, after = _spans(source), _spans(text), _spans(edited)
    lost = (before & wanted) - after
    added = after - (before | wanted)
    return not lost and all(kind == CODE for _, kind in added)


def _spans(text: str) -> Counter[tuple[str, str]]:
    """A text's protected spans with their classes, but for its numbers."""
    spans = find_protected(text)
    return Counter((text[start:end], kind) for start, end, kind in spans if kind != NUMBER)
