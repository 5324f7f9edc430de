"""What `build` measures of a corpus, in order to choose its models and its search limits."""

from typing import NamedTuple

import numpy as np
from upath import UPath

from ...etl.extraction.data_folder import DataFolder
from ...schemas.protocols import Runner
from ...scoring import perplexity
from ...training import train
from ...training.data.row_ranges import sample_pairs
from ...training.networks.windows import affiliations

_USUAL_JUMPS = 0.998  # the share of target words whose jump the distortion limit should allow
PRUNED_NGRAMS = "0 0 1"  # as --prune: drops what occurs once, from order 3 up
_LEAST_PRUNED_PAIRS = 25_000  # a smaller corpus has little but what is rare, and little to save
# Pruning raises the perplexity of the English-French dev set by 7%, and costs no BLEU there. For
# Chinese-English, whose dev set repeats more of the corpus, that is 17% and nearly 2 BLEU.
_BEARABLE_PERPLEXITY_RATIO = 1.1


class CorpusTraits(NamedTuple):
    """The facts about a corpus on which the defaults depend."""

    pair_count: int
    has_domain: bool = False  # whether the dev set is like only a part of the corpus
    long_jump: int = 0  # few target words translate a source word so far behind the last one
    bears_pruning: bool = False  # whether the dev set needs little of what occurs once


def long_jump(dataset: DataFolder) -> int:
    """The length that few of an aligned corpus's backward jumps in the source pass."""
    pairs = sample_pairs(dataset)
    target = pairs.target.codes
    positions = affiliations(target.offsets, pairs.links)
    backward_jumps = np.where(target.positions() > 0, np.roll(positions, 1) - positions, 0)
    return int(np.quantile(backward_jumps, _USUAL_JUMPS))


def bears_pruning(
    dataset: DataFolder, dev_target: UPath, scratch: UPath, runner: Runner | None
) -> bool:
    """Whether a language model of the corpus predicts the dev set nearly as well once pruned."""
    if dataset.manifest.counts["kept"] < _LEAST_PRUNED_PAIRS:
        return False
    perplexities = []
    for name, prune in (("whole", "0"), ("pruned", PRUNED_NGRAMS)):
        train(data=dataset.folder, model="lm", prune=prune, out=scratch / name, runner=runner)
        perplexities.append(perplexity(model=scratch / name, text=dev_target)["perplexity"])
    whole, pruned = perplexities
    return pruned < _BEARABLE_PERPLEXITY_RATIO * whole
