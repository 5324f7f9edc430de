"""Writes a translation's words out: their case and spacing, protected spans, terms and tags."""

from collections.abc import Sequence

from ..formats.placeholder_syntax import is_sequential
from .morphology.compounds import joined_parts
from .orthography.casing import capitalised_openings
from .orthography.linked_pair import LinkedPair
from .orthography.orthography import Orthography
from .segmentation.accelerators import place_accelerator
from .segmentation.segmenter import Token
from .segmentation.tags import restore_tags
from .source_sentence import SourceSentence
from .terms import PlacedTerm


def written_tokens(
    pair: LinkedPair, terms: Sequence[PlacedTerm], orthography: Orthography
) -> list[Token]:
    """A translation's tokens without paired tags. A term is spelt as its glossary has it."""
    tokens = orthography.finish(pair)
    openings = capitalised_openings(pair, orthography.choices) if terms else set()
    for term in terms:
        start = term.target_start
        form = term.tokens(tokens[start].space, start in openings, orthography.language)
        tokens[start : term.target_end] = form
    return _with_placeholders_in_order(pair.source, joined_parts(tokens, orthography.language))


def with_markup(tokens: list[Token], source: SourceSentence, pair: LinkedPair) -> list[Token]:
    """A translation's tokens, with the source's accelerator and its paired tags."""
    if source.accelerator:
        translating = [
            position
            for position, sources in enumerate(pair.linked_sources)
            if any(each in source.marked_word for each in sources)
        ]
        tokens = place_accelerator(tokens, source.accelerator, translating)
    if not source.tag_pairs:
        return tokens
    return restore_tags(tokens, source.tag_pairs, pair.linked_sources, len(source.tokens))


def _with_placeholders_in_order(source: Sequence[Token], target: list[Token]) -> list[Token]:
    """The target, with its sequential placeholders in the source's order. `%d … %s` would crash."""
    texts = iter([token.text for token in source if _is_sequential(token)])
    return [
        token._replace(text=next(texts)) if _is_sequential(token) else token for token in target
    ]


def _is_sequential(token: Token) -> bool:
    """Whether a token is a placeholder whose place among its like decides its value."""
    return token.is_protected and is_sequential(token.text)
