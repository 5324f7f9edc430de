"""Units spelt out, for people to read."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from ...schemas.ragged import Ragged
from ...schemas.settings import UnitSettings
from ..readers.annotated_corpus import CorpusFiles, read_corpus
from ..runtime.files.paths import PathLike, given_paths
from .units import find_contexts, find_units


def units(
    *,
    trees: PathLike,
    target: PathLike,
    alignment: PathLike,
    source: PathLike | None = None,
    **settings: Any,
) -> Iterator[dict[str, Any]]:
    """`{"id": ..., "units": [...]}` for each pair. One that `extract` leaves out has no units.

    Other keywords are fields of `UnitSettings`.
    """
    paths = given_paths(trees=trees, target=target, alignment=alignment, source=source)
    for part in read_corpus(CorpusFiles(**paths), UnitSettings().with_overrides(settings)):
        found = dict(zip(part.pairs["id"].to_pylist(), _spell(part.pairs), strict=True))
        for pair in part.ids:
            yield {"id": pair, "units": found.get(pair, [])}


def _spell(pairs: pa.RecordBatch) -> Iterator[list[dict[str, list[str]]]]:
    heads, links = Ragged.from_arrow(pairs["heads"]), Ragged.from_arrow(pairs["links"], width=2)
    source, target = (pairs[side].flatten().to_pylist() for side in ("source", "target"))
    offsets = pairs["target"].offsets.to_numpy().astype("int64")
    found, contexts = find_units(offsets - offsets[0], links), find_contexts(heads)

    def spell(pair: int, unit: int) -> dict[str, list[str]]:
        token, start = heads.offsets[pair] + found.source.values[unit], found.start[unit]
        slots, own = contexts.tokens[token].tolist(), contexts.own_slot[token]
        before = [source[at] for at in slots[:own] if at >= 0]  # the parent, then the siblings
        return {
            "target": target[start : start + found.length[unit]],
            "parent": before[:1],
            "siblings": before[1:],
            "source": [source[token]],
            "children": [source[at] for at in slots[own + 1 :] if at >= 0],
        }

    for pair in range(heads.row_count):
        yield [spell(pair, unit) for unit in range(*found.source.offsets[pair : pair + 2])]
