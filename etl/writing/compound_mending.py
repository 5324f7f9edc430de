"""Mends the compounds of a translation, in which the search may leave or miss a modifier."""

from ..text.subwords import JOINER, is_modifier
from .morphology.compounds import Compounds
from .orthography.linked_pair import LinkedPair
from .orthography.orthography import Orthography
from .punctuation import LinkedWords
from .source_sentence import SourceSentence


def mend_compounds(
    sentence: SourceSentence,
    translation: LinkedWords,
    compounds: Compounds,
    orthography: Orthography,
) -> LinkedWords:
    """The translation in which a word is a modifier only if the next word can complete it.

    A noun becomes one before a noun that translates its source word's next, as in *Query name*.
    A glossary's term is no part of a compound, since it must stay as it is written.
    """
    if not compounds.modifiers:
        return translation
    pair = LinkedPair.from_links(sentence.tokens, *translation)
    is_term = [not sentence.term_positions.isdisjoint(each) for each in pair.linked_sources]
    words = list(translation.words)
    for position in reversed(range(len(words))):
        word = words[position]
        is_last = position + 1 == len(words) or is_term[position + 1]
        following = "" if is_last else words[position + 1]
        has_head = is_modifier(following) or following in compounds.heads
        if is_modifier(word):
            words[position] = word if has_head else compounds.standing_alone(word)
        elif has_head and not is_term[position] and _follows_in_source(pair, position):
            is_noun = orthography.has_capital(word)
            has_noun = is_modifier(following) or orthography.has_capital(following)
            if is_noun and has_noun and word in compounds.modifier_of:
                words[position] = compounds.modifier_of[word] + JOINER
    return translation._replace(words=words)


def _follows_in_source(pair: LinkedPair, position: int) -> bool:
    """Whether the next word translates the source word after that of the word at a position."""
    own_sources, next_sources = pair.linked_sources[position : position + 2]
    return bool(own_sources and next_sources) and own_sources[-1] + 1 == next_sources[0]
