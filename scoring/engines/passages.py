"""Shares the candidates of a passage out among its sentences."""

from ..system.pieces import Piece, cut_into_paragraphs, cut_into_sentences, untranslated, whole_text
from .candidates import Candidate


def cut_with_candidates(
    pieces: list[Piece], candidates: list[Candidate], source_language: str, target_language: str
) -> tuple[list[Piece], list[list[Candidate]]]:
    """A text's pieces, and the candidates of each one that is untranslated.

    The text is cut into its sentences if some candidates have as many, and then those alone count.
    Otherwise it stays whole.
    """
    sentences = _cut(pieces, source_language)
    sentence_count = len(untranslated([sentences]))
    if sentence_count <= 1:
        return sentences, [candidates] * sentence_count
    lists: list[list[Candidate]] = [[] for _ in range(sentence_count)]
    for text, score in candidates:
        parts = untranslated([_cut(whole_text(text), target_language)])
        if len(parts) == sentence_count:
            for own_list, part in zip(lists, parts, strict=True):
                own_list.append(Candidate(part.source, score))
    if lists[0] or not candidates:
        return sentences, lists
    return pieces, [candidates]


def _cut(pieces: list[Piece], language: str) -> list[Piece]:
    """The pieces, cut at their line breaks and tabs and then into sentences."""
    return cut_into_sentences(cut_into_paragraphs(pieces), language)
