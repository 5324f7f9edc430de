"""The stages that translate lines, trees or segments, and the blocks that those stages take."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from upath import UPath

from ...etl.formats.lines.blocks import LineBlock, arriving_blocks, read_blocks
from ...etl.formats.message_context import MessageContext
from ...etl.runtime.files.paths import STANDARD_INPUT
from ...etl.runtime.runners.text_blocks import text_batch
from ...schemas.sentences import Trees
from ..glossaries.glossary import Glossary
from ..nbest.sources import SourceSentences
from ..system.results import TranslatedText
from ..translator import Translator

_GROUP_LINES = 60_000  # of a file, which are read at once
_BLOCK_LINES = 150  # that one task translates: about one batch of the decoder


@dataclass(frozen=True)
class TranslationStages:
    """The stages from lines, trees or segments to their translations."""

    translator: Translator
    glossary: Glossary | None
    alternatives: int
    as_json: bool

    def translate_lines(self, block: pa.RecordBatch) -> pa.RecordBatch:
        """The stage for lines. Bytes that are not UTF-8 stay as they are."""
        lines = LineBlock.from_arrow("", block).texts()
        results = self.translator.translate_texts(
            lines, glossary=self.glossary, alternatives=self.alternatives
        )
        return self._as_block(results)

    def translate_trees(self, block: pa.RecordBatch) -> pa.RecordBatch:
        """The stage for trees."""
        results = self.translator.translate_parsed(
            Trees.from_arrow(block), glossary=self.glossary, alternatives=self.alternatives
        )
        return self._as_block(results)

    def translate_segments(self, block: pa.RecordBatch) -> pa.RecordBatch:
        """The stage for a document's segments, which may hold line breaks."""
        segments = block["segment"].to_pylist()
        contexts = list(map(MessageContext.from_json, block["context"].to_pylist()))
        results = self.translator.translate_texts(
            segments, glossary=self.glossary, contexts=contexts
        )
        columns = {
            "text": [result.text for result in results],
            "in_context": [any(each.in_context for each in result.sentences) for result in results],
            "report": list(map(_report, results)),
        }
        return pa.record_batch(columns)

    def _as_block(self, results: list[TranslatedText]) -> pa.RecordBatch:
        """A block with a line for each result, and a JSON column of each line's report."""
        text = b"".join(self._line(result) + b"\n" for result in results)
        reports = json.dumps(list(map(_report, results)))
        return text_batch(text).append_column("reports", [reports])

    def _line(self, result: TranslatedText) -> bytes:
        """A result as it is written. In JSON, a byte that was not UTF-8 becomes an escape."""
        if not self.as_json and not self.alternatives:
            return result.text.encode(errors="surrogateescape")
        value = result.to_json() if self.as_json else [result.text, *result.alternatives]
        return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def _report(result: TranslatedText) -> dict[str, Any]:
    """What the job logs and counts of a translation."""
    warning = "; ".join(dict.fromkeys(result.warnings))
    return {
        "warning": warning,
        "passed_through": result.is_passed_through,
        "edit_reasons": json.dumps(result.edit_reasons),
    }


def line_blocks(path: UPath) -> Iterator[list[pa.RecordBatch]]:
    """Groups of TEXT_BLOCKs. A group of standard input holds the lines that have arrived."""
    groups = arriving_blocks() if str(path) == STANDARD_INPUT else read_blocks(path, _GROUP_LINES)
    for group in groups:
        yield [block.to_arrow() for block in group.split(_BLOCK_LINES)]


def tree_blocks(path: UPath) -> Iterator[list[pa.RecordBatch]]:
    """One group with all of a file's trees, in batches as `Trees.to_arrow` gives them."""
    yield in_blocks(SourceSentences.read(path, None).table)


def in_blocks(rows: pa.RecordBatch) -> list[pa.RecordBatch]:
    """A batch of trees or of segments, cut into the blocks that one task each translates."""
    return [rows[start : start + _BLOCK_LINES] for start in range(0, len(rows), _BLOCK_LINES)]
