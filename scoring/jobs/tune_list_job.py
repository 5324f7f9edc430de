"""`tune` for a fixed n-best list."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from upath import UPath

from ...etl.formats.tables.opening import as_table
from ...etl.runtime.files.workspace import file_workspace
from ...schemas.errors import DbicsError
from ...schemas.settings import TuneSettings
from ..evaluation.bleu import References
from ..nbest.given_list import GivenList, passing_plan
from ..nbest.table_references import read_references
from ..nbest.weights import Weights, read_weights, write_weights
from ..tuning.list_pool import read_pool
from ..tuning.optimising import tune_pool
from .tuning_input import TuningInput


def tune_list(
    *,
    nbest: GivenList,
    references: Sequence[UPath],
    init: UPath | None,
    out: UPath,
    overrides: dict[str, Any],
) -> Weights:
    """Write and return the weights under which a list's best hypotheses have the highest BLEU."""
    settings = TuneSettings().with_overrides(overrides)
    initial_weights = read_weights(init) if init else {}
    with file_workspace(out, passing_plan(), [*nbest.paths, *references, init]) as workspace:
        texts, numbering = _read_references(nbest, references, workspace.scratch / "references")
        opened = nbest.open(workspace.scratch / "list", numbering=numbering)
        read_here = opened._replace(runner=None)  # since the pool is held here
        pool = read_pool(nbest.name, read_here, References(texts, settings.tokenize))
    weights = tune_pool(pool, initial_weights, settings, origin=nbest.name)
    write_weights(out, weights)
    return weights


def _read_references(
    nbest: GivenList, paths: Sequence[UPath], spool: UPath
) -> tuple[Sequence[Sequence[str]], pa.Array | None]:
    """Each sentence's references and, if those are a table, the ids by which it knows them."""
    tables = list(filter(None, map(as_table, paths)))
    if not tables:
        return TuningInput.read(paths, init=None).references, None
    if len(paths) > 1 or not nbest.table:
        raise DbicsError(f"{tables[0].name} is a table: give it alone, and for a list that is one")
    return read_references(tables[0], spool)
