"""Counts the test sentences that the training text holds too."""

import re
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ...etl.extraction.data_folder import SHARDS, DataFolder
from ...etl.formats.escapes import unescape
from ...schemas.sentences import Text
from ..nbest.sources import SourceSentences
from .references import read_parallel_lines


def count_overlap(
    data: UPath, trees: UPath | None, references: Sequence[UPath], source: UPath | None = None
) -> dict[str, int]:
    """How much of a test set is in a data folder's training text, regardless of spaces and case.

    The result counts the set's `sentences`, those whose `source` is in the training text, and
    those with a reference in its `target`. The set's source is `trees`, or else `source`.
    """
    sources = SourceSentences.read(trees, None if trees else source)
    source_lines = [" ".join(words) for words in sources.table["source"].to_pylist()]
    source_keys = _keys_of_lines(source_lines)
    keys_by_reference = [_keys_of_lines(lines) for lines in read_parallel_lines(references)]

    source_seen = pa.array([False] * sources.count)
    target_seen = source_seen
    folder = DataFolder(data)
    read_shard = folder.reader(["source", "target"])
    for shard in folder.files(SHARDS):
        pairs = read_shard(shard)
        source_seen = pc.or_(source_seen, pc.is_in(source_keys, _keys_of_text(pairs.trees.words)))
        training_targets = _keys_of_text(pairs.target)
        for reference_keys in keys_by_reference:
            target_seen = pc.or_(target_seen, pc.is_in(reference_keys, training_targets))
    return {
        "sentences": sources.count,
        "source": source_seen.true_count,
        "target": target_seen.true_count,
    }


def _keys_of_lines(lines: Iterable[str]) -> pa.Array:
    """Each line as it is compared: unescaped, in lower case and without spaces."""
    keys = [re.sub("[ \t]", "", unescape(line).lower()) for line in lines]
    return pa.array(keys, pa.string())


def _keys_of_text(text: Text) -> pa.Array:
    """Each sentence of unescaped tokens as it is compared: in lower case and without spaces."""
    lowered = text._replace(spellings=[word.lower() for word in text.spellings])
    return pc.binary_join(lowered.to_arrow(), "")
