"""A third-party parser made fit for any input: empty lines, endless lines and several threads."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from threading import Lock

from ...schemas.sentences import TokenAnalysis
from ...schemas.settings import ParseSettings
from ..formats.escapes import unescape
from ..text.spelling import split_at_blanks
from .pipelines import load_pipeline

_CLAUSE_ENDS = frozenset(".!?;:,。！？；：，、؟؛،")  # Latin, Chinese and Arabic punctuation
_MAX_PIECE_CHARACTERS = 5_000  # the most raw text that a tokeniser is given at once
_PIECE_RELATION = "parataxis"  # Universal Dependencies' name for clauses that stand side by side


class Parser:
    """Tokenises, tags and parses lines of any length with the pipeline that the settings name.

    Without `trees` it only tags, and the heads and relations that it gives mean nothing. The
    model must be on disk already. Threads take turns at the pipeline, which keeps state.
    """

    def __init__(self, settings: ParseSettings, trees: bool) -> None:
        self._settings = settings
        self._pipeline = load_pipeline(settings, trees)
        self._lock = Lock()

    def analyse_lines(
        self, lines: Sequence[str]
    ) -> tuple[list[list[str]], list[list[TokenAnalysis]]]:
        """The tokens of each line, and their analyses.

        The pipeline tokenises raw text. Other text is split at blanks, and keeps its escapes.
        """
        if self._settings.raw:
            sentences = self.tokenise(lines)
            return sentences, self._analyse(sentences)
        sentences = [split_at_blanks(line) for line in lines]
        return sentences, self.analyse_tokens(sentences)

    def analyse_tokens(self, sentences: Sequence[Sequence[str]]) -> list[list[TokenAnalysis]]:
        """An analysis for each token. The pipeline sees the tokens without Moses's escapes."""
        return self._analyse([list(map(unescape, tokens)) for tokens in sentences])

    def tokenise(self, lines: Sequence[str]) -> list[list[str]]:
        """The tokens of each raw line.

        No token holds a space, so the tokens joined by spaces are text that a decoder can read.
        """
        pieces_by_line = [_cut_raw_line(line) for line in lines]
        with self._lock:
            tokenised = iter(self._pipeline.tokenise(list(chain.from_iterable(pieces_by_line))))
        sentences = []
        for pieces in pieces_by_line:
            tokens = chain.from_iterable(islice(tokenised, len(pieces)))
            sentences.append(" ".join(tokens).split())
        return sentences

    def _analyse(self, sentences: list[list[str]]) -> list[list[TokenAnalysis]]:
        """An analysis for each unescaped token. A long sentence is analysed in pieces."""
        max_tokens = self._settings.parse_length
        pieces_by_sentence = [list(_cut_sentence(tokens, max_tokens)) for tokens in sentences]
        with self._lock:
            analysed = iter(self._pipeline.analyse(list(chain.from_iterable(pieces_by_sentence))))
        return [_join_pieces(islice(analysed, len(pieces))) for pieces in pieces_by_sentence]


@cache
def worker_parser(settings: ParseSettings, *, trees: bool) -> Parser:
    """This process's parser, which is loaded for a job's first block and kept for the rest."""
    return Parser(settings, trees)


def _cut_raw_line(line: str) -> list[str]:
    """A raw line in pieces short enough to tokenise, with single spaces. A blank one has none."""
    line = " ".join(line.split())
    if len(line) > _MAX_PIECE_CHARACTERS:
        return textwrap.wrap(line, _MAX_PIECE_CHARACTERS)
    return [line] if line else []


def _cut_sentence(tokens: list[str], max_tokens: int) -> Iterator[list[str]]:
    """A sentence in pieces of at most `max_tokens`. An empty sentence has none.

    A piece ends at the last punctuation in its second half, or at full length if there is none.
    """
    start = 0
    while len(tokens) - start > max_tokens:
        latest_end = start + max_tokens
        ends = range(latest_end, start + max_tokens // 2, -1)
        end = next((end for end in ends if tokens[end - 1] in _CLAUSE_ENDS), latest_end)
        yield tokens[start:end]
        start = end
    if tokens:
        yield tokens[start:]


def _join_pieces(pieces: Iterable[list[TokenAnalysis]]) -> list[TokenAnalysis]:
    """One tree from the trees of a sentence's pieces: later roots attach to the first root."""
    sentence: list[TokenAnalysis] = []
    root = 0  # counts from 1, as heads do, and is 0 until the first root is met
    for piece in pieces:
        piece_start = len(sentence)
        for word in piece:
            if word.head:
                sentence.append(word._replace(head=piece_start + word.head))
            elif root:
                sentence.append(word._replace(head=root, relation=_PIECE_RELATION))
            else:
                sentence.append(word._replace(relation="root"))
                root = len(sentence)
    return sentence
