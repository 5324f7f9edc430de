"""Stages that cut an experiment's sets and texts, for a corpus that the Unicode segmenter cut."""

from itertools import islice

from upath import UPath

from ...etl.formats.lines.blocks import read_lines
from ...etl.parsing.conllu import format_trees
from ...etl.runtime.files.manifests import read_manifest
from ...etl.runtime.files.outputs import atomic_write
from ...etl.writing.segmentation.letter_case import QUOTE, with_plain_apostrophes
from ...etl.writing.segmentation.segmenter import Segmenter, Token, as_file_token
from ...etl.writing.segmentation.sentences import split_sentences
from ...etl.writing.segmentation.tags import strip_tags
from ...schemas.manifest import Preprocessing
from ...schemas.sentences import Text
from ...scoring.system.source import load_source_preparer
from .stage_functions import write_lines

_LINES_AT_ONCE = 1_000


def segment_source(data: UPath, source: UPath, out: UPath) -> None:
    """Write a set's source as a translator would decode it: as trees, or else as tokens."""
    preprocessing = Preprocessing.of(read_manifest(data, "data"))
    preparer = load_source_preparer(data, preprocessing)
    lines = read_lines(source)
    with atomic_write(out) as file:
        for block in iter(lambda: list(islice(lines, _LINES_AT_ONCE)), []):
            sentences = preparer.split(block)
            tokens = [_file_tokens(sentence.tokens) for sentence in sentences]
            if preprocessing.has_trees:
                trees = preparer.parse(sentences)._replace(words=Text.from_lists(tokens))
                file.write(format_trees(trees).encode())
            else:
                file.writelines(f"{' '.join(words)}\n".encode() for words in tokens)


def segment_reference(reference: UPath, language: str, out: UPath) -> None:
    """Write a reference in the tokens that the decoder writes."""
    segmenter = Segmenter(language)
    sentences = (_tokens_without_tags(segmenter, line) for line in read_lines(reference))
    write_lines((" ".join(_file_tokens(tokens)) for tokens in sentences), out)


def segment_text(text: UPath, language: str, out: UPath) -> None:
    """Write monolingual text with a sentence on each line, in the words that models see."""
    segmenter = Segmenter(language)
    with atomic_write(out) as file:
        for line in read_lines(text):
            for sentence in split_sentences(line, language):
                tokens = _tokens_without_tags(segmenter, sentence)
                file.write(f"{' '.join(as_file_token(token.word) for token in tokens)}\n".encode())


def _tokens_without_tags(segmenter: Segmenter, line: str) -> list[Token]:
    """A line's tokens, less its paired tags."""
    tokens, _ = strip_tags(segmenter.split(line).tokens)
    return tokens


def _file_tokens(tokens: list[Token]) -> list[str]:
    """Tokens as they are written, but with the plain quotation marks that models see."""
    texts = [token.word if token.word == QUOTE else token.text for token in tokens]
    return [as_file_token(with_plain_apostrophes(text)) for text in texts]
