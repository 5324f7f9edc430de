"""`perplexity`: how well a language model predicts a text."""

import math
from functools import partial
from typing import NamedTuple

from upath import UPath

from ...etl.formats.lines.blocks import LineBlock, read_blocks
from ...etl.runtime.files.manifests import verify_folder
from ...etl.runtime.files.paths import PathLike, as_path
from ...etl.runtime.threads import ordered_map
from ...etl.text.spelling import normalised
from ...schemas.errors import DbicsError
from ...training.sequences.sequencer import Sequences
from .counted import CountedFeature

_BLOCK_LINES = 20_000  # that one thread scores at a time


class _BlockTotals(NamedTuple):
    """The sums over a block of lines from which perplexity is computed."""

    log_p: float
    tokens: int  # the words, and an </s> for each line
    unknown: int


def perplexity(*, model: PathLike, text: PathLike) -> dict[str, float]:
    """The `perplexity` of an `lm` on tokenised text, with its `tokens` and `unknown` words.

    The tokens include the unknown words and the end of each line.
    """
    folder = as_path(model)
    manifest = verify_folder(folder, "model")
    if manifest.settings["model"] != "lm":
        raise DbicsError(f"{folder} holds {manifest.settings['model']}, and perplexity needs an lm")
    return text_perplexity(CountedFeature(folder, manifest), as_path(text))


def text_perplexity(feature: CountedFeature, text: UPath) -> dict[str, float]:
    """What `perplexity` gives, for an `lm` that is loaded already."""
    blocks = read_blocks(text, _BLOCK_LINES)
    block_totals = list(ordered_map(partial(_score_block, feature), blocks))
    if not block_totals:
        raise DbicsError(f"{text} is empty")
    log_p = sum(totals.log_p for totals in block_totals)
    tokens = sum(totals.tokens for totals in block_totals)
    unknown = sum(totals.unknown for totals in block_totals)
    return {"perplexity": math.exp(-log_p / tokens), "tokens": tokens, "unknown": unknown}


def _score_block(feature: CountedFeature, block: LineBlock) -> _BlockTotals:
    """Score each line of a block as a sentence, with the one table of an `lm`."""
    block.require_utf8()
    language_model = feature.models[0]
    words = normalised(block.lines.tokenised(), feature.keep_case)
    ids, unknown_counts = language_model.encode(Sequences.from_text(words))
    return _BlockTotals(
        log_p=language_model.table.score(ids).sum(),
        tokens=len(ids.values) + ids.row_count,
        unknown=int(unknown_counts.sum()),
    )
