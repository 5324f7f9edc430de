"""`rerank` for an n-best list: each sentence's best hypothesis, under some feature weights."""

import logging
from functools import partial

import numpy as np
from upath import UPath

from ...etl.formats.lines.blocks import read_lines
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.parted_outputs import Part
from ...etl.runtime.files.workspace import file_workspace
from ...etl.runtime.runners.local import LocalRunner
from ...schemas.limits import MAX_SENTENCE_ID
from ...schemas.ragged import Array
from ..nbest.best_hypotheses import choose_best
from ..nbest.entries import Entries
from ..nbest.given_list import GivenList, passing_plan
from ..nbest.table_entries import TableEntries
from ..nbest.table_outputs import TableOutput, table_output, write_rows
from ..nbest.weights import read_weights

log = logging.getLogger(__name__)


def rerank_list(
    *, nbest: GivenList, weights: UPath, out: UPath, whole_words: bool, source: UPath | None = None
) -> dict[str, int]:
    """Write each sentence's best hypothesis. A sentence that is absent gets a blank line.

    Without `source`, the last sentence is the last that has a hypothesis. `whole_words` joins
    subword pieces; otherwise a hypothesis is written as it came.
    """
    with file_workspace(out, passing_plan(), [*nbest.paths, weights, source]) as workspace:
        feature_weights = read_weights(weights)
        opened = nbest.open(workspace.scratch / "list")
        if source:
            sentences = sum(1 for _ in read_lines(source))
            best = choose_best(opened, feature_weights, sentences, whole_words)
        else:
            best = choose_best(opened, feature_weights, MAX_SENTENCE_ID + 1, whole_words)
            sentences = max(best) + 1

        with text_output(out) as file:
            for sentence_id in range(sentences):
                text = best[sentence_id].text if sentence_id in best else ""
                file.write(f"{text}\n".encode())
    absent = sentences - len(best)
    if absent:
        log.warning(
            "%d of %d sentences have no hypothesis: their lines are blank", absent, sentences
        )
    return {"sentences": sentences, "absent": absent}


def rerank_table(*, nbest: GivenList, weights: UPath, out: UPath) -> dict[str, int]:
    """Write the best row of each id in a table, with all its columns and in the table's order."""
    output = table_output(out, passing_plan(), [*nbest.paths, weights], nbest.runner)
    with output.building() as scratch:
        feature_weights = read_weights(weights)
        opened = nbest.open(scratch / "list", every_column=True)
        best = choose_best(opened, feature_weights, sentences=None, whole_words=False)
        chosen = np.array([hypothesis.position for hypothesis in best.values()])
        written = opened.map(partial(_write_chosen, output, chosen))
        output.publish([part for parts in written for part in parts], nbest.runner or LocalRunner())
    return {"sentences": len(best), "absent": 0}


def _write_chosen(output: TableOutput, chosen: Array, entries: Entries) -> list[Part]:
    """Write those of a block's rows whose positions are among the chosen."""
    assert isinstance(entries, TableEntries)
    rows = entries.rows.take(np.flatnonzero(np.isin(entries.positions, chosen)))
    return write_rows(output, rows, rows.batch)
