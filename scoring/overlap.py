"""Finds test sentences that the training text holds too."""

import re
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ..etl.extraction.data_folder import SHARDS, DataFolder
from ..etl.text.spelling import unescape
from .references import read_parallel_lines
from .sources import SourceSentences


def count_overlap(data: UPath, trees: UPath, references: Sequence[UPath]) -> dict[str, int]:
    """How many sentences have their source there, and a reference. Spaces and case do not count."""
    dataset, words = DataFolder(data), SourceSentences.read(trees, None).table["source"].to_pylist()
    wanted = [_keys(lines) for lines in read_parallel_lines(references)]
    sides = {"source": [_keys(map(" ".join, words))], "target": wanted}
    seen = {side: pa.array([False] * len(words)) for side in sides}
    for pairs in map(dataset.reader(list(sides)), dataset.files(SHARDS)):
        for side, text in {"source": pairs.trees.words, "target": pairs.target}.items():
            lowered = text._replace(spellings=[word.lower() for word in text.spellings])
            known = pc.binary_join(lowered.to_arrow(), "")
            for keys in sides[side]:
                seen[side] = pc.or_(seen[side], pc.is_in(keys, known))
    return {"sentences": len(words)} | {side: found.true_count for side, found in seen.items()}


def _keys(lines: Iterable[str]) -> pa.Array:
    return pa.array([re.sub("[ \t]", "", unescape(line).lower()) for line in lines], pa.string())
