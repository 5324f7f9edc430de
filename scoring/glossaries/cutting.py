"""Cuts the tokens in which a term starts or ends, where words have no sure boundaries."""

import re
import unicodedata
from collections.abc import Container, Sequence
from itertools import chain, pairwise

from ...etl.text.languages import UNSPACED_LETTERS
from ...etl.writing.segmentation.letter_case import fold
from ...etl.writing.segmentation.segmenter import Token
from .glossary import Glossary
from .matching import find_terms

_KATAKANA = "[\u30a0-\u30ff]"  # a run of it spells one loanword, so ログ is not in プログラム
_UNSPACED = f"[{UNSPACED_LETTERS}]"
_BESIDE_UNSPACED_LETTER = re.compile(
    rf"(?<=.)(?=.)(?:(?<={_UNSPACED})|(?={_UNSPACED}))(?!(?<={_KATAKANA}){_KATAKANA})"
)
_BESIDE_HYPHEN = re.compile(r"(?<=\w)(?=-\w)|(?<=\w-)(?=\w)")


def cut_at_terms(
    tokens: Sequence[Token], glossaries: Sequence[Glossary], known_words: Container[str]
) -> list[list[Token]]:
    """The parts of each token. Most tokens are their own only part.

    A term may end anywhere in a script without spaces. It may also end at a hyphen of a word that
    the system does not know, since such a word is translated part by part in any case.
    """
    pieces_by_token = [_smallest_pieces(token, known_words) for token in tokens]
    pieces = list(chain.from_iterable(pieces_by_token))
    if len(pieces) == len(tokens):
        return pieces_by_token
    terms = find_terms(pieces, glossaries)
    edges = {edge for term in terms for edge in (term.start, term.end)}

    parts_by_token = []
    start = 0
    for token, own_pieces in zip(tokens, pieces_by_token, strict=True):
        end = start + len(own_pieces)
        cuts = [place for place in range(start + 1, end) if place in edges]
        runs = [pieces[first:last] for first, last in pairwise([start, *cuts, end])]
        parts_by_token.append(_as_parts(runs, glossaries[0].source_language) if cuts else [token])
        start = end
    return parts_by_token


def _smallest_pieces(token: Token, known_words: Container[str]) -> list[Token]:
    """A token cut wherever a term could end. The pieces have no words for models yet."""
    text = token.text
    cuts = []
    if "-" in text and token.word not in known_words:
        cuts += [match.start() for match in _BESIDE_HYPHEN.finditer(text)]
    if not text.isascii():
        places = (match.start() for match in _BESIDE_UNSPACED_LETTER.finditer(text))
        cuts += [place for place in places if not unicodedata.category(text[place]).startswith("M")]
    if not cuts or token.is_protected:
        return [token]
    bounds = pairwise([0, *sorted(set(cuts)), len(text)])
    return [Token(text[start:end], "" if start else token.space, "") for start, end in bounds]


def _as_parts(runs: list[list[Token]], language: str) -> list[Token]:
    """A token for each run of one token's pieces. A hyphen at a cut becomes a space."""
    parts = []
    space = runs[0][0].space
    for run in runs:
        joined = "".join(piece.text for piece in run)
        text = joined.strip("-")
        if joined.startswith("-"):
            space = " "
        if text:
            parts.append(Token(text, space, fold(text, language)))
        space = " " if joined.endswith("-") else ""
    return parts
