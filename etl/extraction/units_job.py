"""`units`: a corpus's DBiCS units in words, for people to read."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from ...schemas.ragged import Ragged
from ...schemas.settings import UnitSettings
from ..runtime.files.paths import PathLike, given_paths
from .annotated_corpus import CorpusFiles, read_corpus
from .units import Contexts, find_contexts, find_pair_units

# A unit's words, under "target", "parent", "siblings", "source" and "children".
UnitInWords = dict[str, list[str]]


def units(
    *,
    trees: PathLike,
    target: PathLike,
    alignment: PathLike,
    source: PathLike | None = None,
    **settings: Any,
) -> Iterator[dict[str, Any]]:
    """Yield `{"id": ..., "units": [...]}` for each pair. One that `extract` leaves out has none.

    Other keywords are fields of `UnitSettings`.
    """
    paths = given_paths(trees=trees, target=target, alignment=alignment, source=source)
    unit_settings = UnitSettings().with_overrides(settings)
    for part in read_corpus(CorpusFiles(**paths), unit_settings):
        kept_ids = part.pairs["id"].to_pylist()
        units_by_id = dict(zip(kept_ids, _units_in_words(part.pairs), strict=True))
        for pair_id in part.ids:
            yield {"id": pair_id, "units": units_by_id.get(pair_id, [])}


def _units_in_words(pairs: pa.RecordBatch) -> Iterator[list[UnitInWords]]:
    """Yield the list of units of each pair in a batch of STRING_PAIRS."""
    source_words = pairs["source"].flatten().to_pylist()
    target_words = pairs["target"].flatten().to_pylist()
    heads = Ragged.from_arrow(pairs["heads"])
    contexts = find_contexts(heads)
    batch_units = find_pair_units(pairs)
    source_tokens = batch_units.source_tokens(heads)  # [units]

    unit_offsets = batch_units.source.offsets
    for pair in range(len(pairs)):
        pair_units = []
        for unit in range(unit_offsets[pair], unit_offsets[pair + 1]):
            start = batch_units.start[unit]
            target = target_words[start : start + batch_units.length[unit]]
            context = _context_in_words(source_tokens[unit], contexts, source_words)
            pair_units.append({"target": target} | context)
        yield pair_units


def _context_in_words(token: int, contexts: Contexts, source_words: list[str]) -> UnitInWords:
    """The source side of a unit whose word is this token, without its padding and ε."""
    slots = contexts.tokens[token].tolist()
    word_slot = contexts.word_slot[token]
    # A root has no siblings, so the first word before the token is always its parent.
    before = [source_words[relative] for relative in slots[:word_slot] if relative >= 0]
    after = [source_words[relative] for relative in slots[word_slot + 1 :] if relative >= 0]
    return {
        "parent": before[:1],
        "siblings": before[1:],
        "source": [source_words[token]],
        "children": after,
    }
