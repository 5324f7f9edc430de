"""Shares the candidates of a passage out among its sentences."""

from collections.abc import Sequence

from ...etl.writing.preprocessor import Preprocessor
from ..system.pieces import Piece, cut_into_paragraphs, cut_into_sentences, untranslated, whole_text
from ..system.recall import Recall
from .candidates import Candidate


def cut_passages(
    texts: Sequence[str], candidates: Sequence[list[Candidate]], recall: Recall
) -> tuple[list[list[Piece]], list[list[Candidate]]]:
    """Each text's pieces, and the candidates of each piece that the memory lacks."""
    whole_texts = [whole_text(text) for text in texts]
    recall.fill(untranslated(whole_texts))

    documents = []
    sentence_candidates = []
    for whole, of_text in zip(whole_texts, candidates, strict=True):
        pieces, of_pieces = _cut_with_candidates(whole, of_text, recall.system.preprocessor)
        documents.append(pieces)
        sentence_candidates += of_pieces

    sentences = untranslated(documents)
    recall.fill(sentences)
    paired = zip(sentences, sentence_candidates, strict=True)
    return documents, [own for sentence, own in paired if sentence.translation is None]


def _cut_with_candidates(
    pieces: list[Piece], candidates: list[Candidate], preprocessor: Preprocessor
) -> tuple[list[Piece], list[list[Candidate]]]:
    """A text's pieces, and the candidates of each one that is untranslated.

    The text is cut into its sentences if some candidates have as many, and then those alone count.
    Otherwise it stays whole.
    """
    sentences = _cut(pieces, preprocessor, preprocessor.source_language)
    sentence_count = len(untranslated([sentences]))
    if sentence_count <= 1:
        return sentences, [candidates] * sentence_count
    lists: list[list[Candidate]] = [[] for _ in range(sentence_count)]
    for text, score in candidates:
        parts = untranslated([_cut(whole_text(text), preprocessor, preprocessor.target_language)])
        if len(parts) == sentence_count:
            for own_list, part in zip(lists, parts, strict=True):
                own_list.append(Candidate(part.source, score))
    if lists[0] or not candidates:
        return sentences, lists
    return pieces, [candidates]


def _cut(pieces: list[Piece], preprocessor: Preprocessor, language: str) -> list[Piece]:
    """The pieces, cut at their line breaks and tabs and then into sentences."""
    return cut_into_sentences(cut_into_paragraphs(pieces), preprocessor, language)
