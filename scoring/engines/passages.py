"""Shares the candidates of a passage out among its sentences."""

from collections.abc import Sequence
from dataclasses import replace

from ...etl.writing.preprocessor import Preprocessor
from ..system.pieces import Piece, cut_into_paragraphs, cut_into_sentences, untranslated, whole_text
from ..system.recall import Recall
from ..system.results import EXACT_MATCH, MEMORY, Edit
from .candidates import Candidate, in_engine_order


def cut_passages(
    texts: Sequence[str], candidates: Sequence[list[Candidate]], recall: Recall
) -> tuple[list[list[Piece]], list[list[Candidate]]]:
    """Each text's pieces, and the candidates of each piece that the memory lacks."""
    lists = [in_engine_order(each) for each in candidates]
    whole_texts = [whole_text(text) for text in texts]
    _recall([pieces[-1] for pieces in whole_texts], lists, recall)

    documents = []
    sentence_candidates = []
    for whole, of_text in zip(whole_texts, lists, strict=True):
        pieces, of_pieces = _cut_with_candidates(whole, of_text, recall.system.preprocessor)
        documents.append(pieces)
        sentence_candidates += of_pieces

    sentences = untranslated(documents)
    _recall(sentences, sentence_candidates, recall)
    paired = zip(sentences, sentence_candidates, strict=True)
    return documents, [own for sentence, own in paired if sentence.translation is None]


def _recall(pieces: list[Piece], lists: list[list[Candidate]], recall: Recall) -> None:
    """Give each piece any translation that the memory has, as an edit to its best candidate."""
    recall.fill(untranslated([pieces]))
    for piece, candidates in zip(pieces, lists, strict=True):
        if piece.translation and piece.translation.origin == MEMORY and candidates:
            text = piece.translation.text
            old = candidates[0].text.strip()
            edits = Edit.of_whole(old, text, EXACT_MATCH, [(piece.source, text)])
            piece.translation = replace(piece.translation, edits=edits)


def _cut_with_candidates(
    pieces: list[Piece], candidates: list[Candidate], preprocessor: Preprocessor
) -> tuple[list[Piece], list[list[Candidate]]]:
    """A text's pieces, and the candidates of each one that is untranslated.

    The text is cut into its sentences if the best candidate has as many, and then only such
    candidates count. Otherwise it stays whole. The white space is that of the best candidate.
    """
    sentences = _cut(pieces, preprocessor, preprocessor.source_language)
    sentence_count = len(untranslated([sentences]))
    if not sentence_count or not any(each.text.strip() for each in candidates[:1]):
        return sentences, [candidates if sentence_count == 1 else []] * sentence_count

    language = preprocessor.target_language
    cuts = [_cut(whole_text(text), preprocessor, language) for text, _ in candidates]
    if sentence_count == 1 or len(untranslated(cuts[:1])) != sentence_count:
        return _laid_out_like(whole_text(candidates[0].text), pieces), [candidates]
    lists: list[list[Candidate]] = [[] for _ in range(sentence_count)]
    for cut, (_, score) in zip(cuts, candidates, strict=True):
        parts = untranslated([cut])
        if len(parts) == sentence_count:
            for own_list, part in zip(lists, parts, strict=True):
                own_list.append(Candidate(part.source, score))
    return _laid_out_like(cuts[0], sentences), lists


def _laid_out_like(candidate: list[Piece], pieces: list[Piece]) -> list[Piece]:
    """The untranslated pieces of a text, with the white space of a candidate that has as many."""
    sources = (piece.source for piece in untranslated([pieces]))
    return [Piece(next(sources) if each.source else "", each.space) for each in candidate]


def _cut(pieces: list[Piece], preprocessor: Preprocessor, language: str) -> list[Piece]:
    """The pieces, cut at their line breaks and tabs and then into sentences."""
    return cut_into_sentences(cut_into_paragraphs(pieces), preprocessor, language)
