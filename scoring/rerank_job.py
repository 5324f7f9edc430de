"""`rerank`: each sentence's best hypothesis under some weights."""

import logging
from functools import partial
from typing import NamedTuple

import numpy as np
from upath import UPath

from ..etl.readers.blocks import LineBlock, read_lines
from ..etl.runtime.files.outputs import text_output
from ..etl.runtime.files.paths import PathLike, as_path, check_not_an_input
from ..etl.runtime.runners.threads import ordered_map
from ..etl.text.subwords import join_subwords
from ..schemas.limits import MAX_SENTENCE_ID
from ..schemas.sentences import Text
from .nbest.layout import Layout
from .nbest.lists import NbestBlock, open_nbest
from .nbest.values import read_totals, read_values
from .nbest.weights import (
    Weights,
    as_vector,
    check_weights_match,
    read_weights,
    warn_of_unmatched_weights,
)

log = logging.getLogger(__name__)


class Choice(NamedTuple):
    rank: tuple[bool, float]  # any text beats none; then the score
    text: str
    line: str  # of the list


def rerank(
    *,
    nbest: PathLike,
    weights: PathLike,
    out: PathLike,
    source: PathLike | None = None,
    whole_words: bool = False,
) -> dict[str, int]:
    """Write a line for each source sentence, in order. Returns the counts.

    Without `source`, the last sentence is the last that has a hypothesis. `whole_words` joins
    subword pieces; otherwise a hypothesis is written as it came.
    """
    nbest, weights, out = as_path(nbest), as_path(weights), as_path(out)
    text = as_path(source) if source else None
    check_not_an_input(out, [nbest, weights, text])
    chosen = read_weights(weights)
    sentences = sum(1 for _ in read_lines(text)) if text else MAX_SENTENCE_ID + 1
    best = choose_best(nbest, chosen, sentences, whole_words)
    sentences = sentences if text else max(best) + 1
    with text_output(out) as file:
        file.writelines(f"{best[k].text if k in best else ''}\n".encode() for k in range(sentences))
    if absent := sentences - len(best):
        log.warning(
            "%d of %d sentences have no hypothesis: their lines are blank", absent, sentences
        )
    return {"sentences": sentences, "absent": absent}


def choose_best(
    nbest: UPath, weights: Weights | None, sentences: int, whole_words: bool
) -> dict[int, Choice]:
    """For each sentence that has a hypothesis. Without weights, the list's own totals decide."""
    first, blocks = open_nbest(nbest)
    best: dict[int, Choice] = {}
    names: set[str] = set()
    choose = partial(_choose, first.layout, weights, sentences, whole_words)
    for choices, seen in ordered_map(choose, blocks):
        names |= seen
        best |= {k: c for k, c in choices.items() if k not in best or c.rank > best[k].rank}
    if weights:
        check_weights_match(weights, names)
        warn_of_unmatched_weights(weights, names)
    return best


def _choose(
    layout: Layout, weights: Weights | None, sentences: int, whole_words: bool, block: LineBlock
) -> tuple[dict[int, Choice], set[str]]:
    """The block's best for each sentence, the earliest on a tie, and its features' names."""
    entries = NbestBlock(block, layout)
    entries.refuse(
        entries.ids >= sentences, "no such sentence", f"the source has {sentences} lines"
    )
    found = read_values(entries)
    if weights:
        vector = as_vector(weights, found.columns, found.sizes())
        scores = np.bincount(found.rows, found.values * vector[found.cells], len(entries))
    else:
        scores = read_totals(entries)
    fields = entries.field("text")
    filled = fields.lengths > 0
    order = np.lexsort((-scores, ~filled, entries.ids))
    rows = order[np.unique(entries.ids[order], return_index=True)[1]]

    texts = fields.take(rows).strings()
    if layout.has_phrase_markers or whole_words:
        tokens: Text = entries.text()[0].take(rows)
        tokens = join_subwords(tokens)[0] if whole_words else tokens
        texts = [" ".join(words) for words in tokens.to_lists()]
    choices = {
        int(entries.ids[row]): Choice((filled[row], scores[row]), text, entries.lines.string(row))
        for row, text in zip(rows, texts, strict=True)
    }
    return choices, set(found.sizes())
