"""The stages from a block of lines to their trees, tokens or tags. Each line gives one result."""

from collections.abc import Iterable
from functools import cache

import pyarrow as pa

from ...schemas.settings import ParseSettings, TagSettings
from ..formats.escapes import escape
from ..formats.lines.blocks import LineBlock
from ..runtime.runners.text_blocks import text_batch
from .analyser import Analyser
from .conllu import format_conllu, format_label
from .raw_lines import split_raw_lines


def parse_lines(settings: ParseSettings, batch: pa.RecordBatch) -> pa.RecordBatch:
    """The CoNLL-U trees of a block of lines. A tree's `sent_id` is its line's number."""
    block = LineBlock.from_arrow("", batch)
    sentences, analyses = worker_analyser(settings, trees=True).analyse_lines(block.lines.strings())
    line_numbers = range(block.first_line, block.first_line + len(block))
    paragraphs = map(format_conllu, line_numbers, sentences, analyses)
    return text_batch("".join(paragraphs).encode())


def tokenise_lines(settings: TagSettings, batch: pa.RecordBatch) -> pa.RecordBatch:
    """A block of raw lines in tokens, with Moses's escapes."""
    lines = LineBlock.from_arrow("", batch).lines.strings()
    return _lines_batch(escape(" ".join(tokens)) for tokens in split_raw_lines(lines, settings))


def tag_lines(settings: ParseSettings, batch: pa.RecordBatch) -> pa.RecordBatch:
    """A line of part-of-speech tags for each tokenised line of a block.

    The tags are the language's own if the tagger has those, or else the universal ones.
    """
    sentences = LineBlock.from_arrow("", batch).lines.tokenised().to_lists()
    lines = []
    for words in worker_analyser(settings, trees=False).analyse_tokens(sentences):
        lines.append(" ".join(format_label(word.tag or word.coarse_tag) for word in words))
    return _lines_batch(lines)


@cache
def worker_analyser(settings: ParseSettings, *, trees: bool) -> Analyser:
    """This process's analyser, which is loaded for the first block and kept for the rest."""
    return Analyser(settings, trees)


def _lines_batch(lines: Iterable[str]) -> pa.RecordBatch:
    """These lines, each ended by a line feed, as a stage's result."""
    return text_batch("".join(f"{line}\n" for line in lines).encode())
