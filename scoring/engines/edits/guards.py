"""Refuses the edits that may change a sentence's meaning, or break its grammar."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

from ...system.concordance import ClosePair, Concordance, words_of
from .evidence import Change, Testimony, has_phrase
from .linked_text import LinkedText, Word, spellings
from .proposals import Proposal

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
    is_fluent = testimony.attested_trigrams == 1
    is_very_close = testimony.closeness[testimony.supports].max() > _VERY_CLOSE
    if proposal.is_whole and is_very_close and is_fluent:
        return True
    is_deletion = _has_words(proposal.lost) and not _has_words(proposal.gained)
    if is_deletion or _translates_again(engine, proposal):
        return False
    in_context = list(compress(testimony.pairs, testimony.supports_with(change.new_in_context)))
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


def drops_a_word(concordance: Concordance, engine: LinkedText, proposal: Proposal) -> bool:
    """Whether an edit takes out the memory's usual word for something, and puts in none for it.

    One careless pair that leaves out "today" is no reason to leave it out again.
    """
    kept = [word for word in engine.words if word not in proposal.old_words]
    edited = [*kept, *proposal.new_words]
    gained = spellings(proposal.gained)
    for word in _long_words(proposal.lost):
        for source_word in word.translates - _translated(edited):
            companions = concordance.companions(source_word)
            if spellings([word]) <= companions and companions.isdisjoint(gained):
                return True
    return False


def splits_a_word(
    concordance: Concordance, engine: LinkedText, proposal: Proposal, support: Sequence[ClosePair]
) -> bool:
    """Whether an edit changes one part of a translation whose other part stands elsewhere.

    A verb's particle is such a part. It is left behind if no supporting pair has it, and it is
    missing if all of them have it and the edited text does not. The aligner often misses such a
    part, so any short word that comes with the edit's source words counts as one.
    """
    translated = _translated(proposal.lost + proposal.gained)
    companions = _companions(concordance, set(translated))
    particles = {word for word in companions if len(word) < _LONG_WORD and word.isalpha()}
    kept = [word for word in engine.words if word not in proposal.old_words]
    others = [word for word in proposal.version if word not in proposal.new_words]
    old_parts = _parts(kept, translated) | (particles & spellings(kept))
    new_parts = _parts(others, translated) | particles
    lacking = new_parts - spellings([*kept, *proposal.new_words])
    targets = [set(words_of(pair.target)) for pair in support]
    left_behind = old_parts - spellings(others) - set.union(*targets)
    return bool(left_behind or lacking & set.intersection(*targets))


def _parts(words: Sequence[Word], translated: frozenset[str]) -> set[str]:
    """Those of some words that translate only these source words."""
    return spellings([word for word in words if word.translates and word.translates <= translated])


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
    has_unlinked = any(not word.positions for word in _long_words(proposal.lost))
    if has_unlinked and len(_long_words(proposal.lost)) > len(_long_words(proposal.gained)):
        return False  # nothing shows that the word's meaning is kept
    return _translated(proposal.lost) <= _translated(proposal.new_words)


def _long_words(words: Sequence[Word]) -> list[Word]:
    """Those of some words that are long enough to have a meaning of their own."""
    return [word for word in words if len(word.text) >= _LONG_WORD]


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
