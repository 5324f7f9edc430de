"""The stages from a block of lines to their trees, tokens or tags. Each line gives one result."""

import textwrap
from collections.abc import Iterator

import pyarrow as pa

from ...schemas.sentences import TokenAnalysis
from ...schemas.settings import ParseSettings
from ..readers.blocks import LineBlock
from ..runtime.runners.text_blocks import text_batch
from ..text.spelling import escape, unescape
from ..text.tokenisation import moses_tokens
from .parsers import load_parser

_BREAKS = frozenset(".!?;:,。！？；：，、؟؛،")
_RAW_LETTERS = 5_000  # a tokeniser gets no more at once


def parse_lines(settings: ParseSettings, batch: pa.RecordBatch) -> pa.RecordBatch:
    """CoNLL-U. An empty line gives a comment without words."""
    block = LineBlock.from_arrow("", batch)
    if settings.raw:
        sentences = plain = _tokenise_raw(block.lines.strings(), settings)
    else:
        sentences = block.lines.tokenised().to_lists()
        plain = [[unescape(token) for token in sentence] for sentence in sentences]
    lines = []
    trees = zip(sentences, _analyse(plain, settings, trees=True), strict=True)
    for number, (forms, words) in enumerate(trees, block.first_line):
        lines.append(f"# sent_id = {number}\n")
        lines += map(_conllu_line, range(1, len(forms) + 1), forms, words)
        lines.append("\n")
    return text_batch("".join(lines).encode())


def tokenise_lines(language: str, batch: pa.RecordBatch) -> pa.RecordBatch:
    """Moses's tokens, with its escapes."""
    lines = LineBlock.from_arrow("", batch).lines.strings()
    return _as_lines([[escape(token) for token in moses_tokens(line, language)] for line in lines])


def tag_lines(settings: ParseSettings, batch: pa.RecordBatch) -> pa.RecordBatch:
    """A tag for each token: the language's own if the tagger has those, or else the universal."""
    text = LineBlock.from_arrow("", batch).lines.tokenised().to_lists()
    tagged = _analyse([[unescape(token) for token in row] for row in text], settings, trees=False)
    return _as_lines([[_field(w.tag or w.coarse_tag) for w in words] for words in tagged])


def _as_lines(sentences: list[list[str]]) -> pa.RecordBatch:
    return text_batch("".join(" ".join(tokens) + "\n" for tokens in sentences).encode())


def _conllu_line(number: int, form: str, word: TokenAnalysis) -> str:
    relation = _field(word.relation) if word.head else "root"
    tags = f"{_field(word.coarse_tag)}\t{_field(word.tag)}"
    return f"{number}\t{form}\t_\t{tags}\t_\t{word.head}\t{relation}\t_\t_\n"


def _field(label: str | None) -> str:
    return label.replace(" ", "_") if label else "_"


def _tokenise_raw(lines: list[str], settings: ParseSettings) -> list[list[str]]:
    """No token holds a space, so the words joined by spaces are text that a decoder can read."""
    pieces = [
        textwrap.wrap(line, _RAW_LETTERS) if len(line) > _RAW_LETTERS else [line][: len(line)]
        for line in (" ".join(line.split()) for line in lines)
    ]
    found = iter(load_parser(settings, True).tokenise([p for line in pieces for p in line]))
    return [" ".join(token for _ in line for token in next(found)).split() for line in pieces]


def _analyse(
    sentences: list[list[str]], settings: ParseSettings, trees: bool
) -> list[list[TokenAnalysis]]:
    """A long sentence is analysed in pieces, whose roots attach to its first."""
    pieces = [list(_cut(sentence, settings.parse_length)) for sentence in sentences]
    found = iter(load_parser(settings, trees).analyse([p for row in pieces for p in row]))
    analyses = []
    for row in pieces:
        words: list[TokenAnalysis] = []
        root = 0
        for _ in row:
            start = len(words)
            for word in next(found):
                if word.head:
                    words.append(word._replace(head=start + word.head))
                else:
                    words.append(word._replace(head=root, relation="parataxis"))
                    root = root or len(words)
        analyses.append(words)
    return analyses


def _cut(tokens: list[str], most: int) -> Iterator[list[str]]:
    """Pieces of at most so many tokens, which end at punctuation if their second half has any."""
    start = 0
    while len(tokens) - start > most:
        ends = range(start + most, start + most // 2, -1)
        end = next((end for end in ends if tokens[end - 1] in _BREAKS), start + most)
        yield tokens[start:end]
        start = end
    if tokens:
        yield tokens[start:]
