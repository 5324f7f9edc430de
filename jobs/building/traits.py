"""What `build` measures of a corpus, in order to choose its models and its search limits."""

from typing import NamedTuple

import numpy as np

from ...etl.extraction.data_folder import DataFolder
from ...training.data.row_ranges import sample_pairs
from ...training.networks.windows import affiliations

_USUAL_JUMPS = 0.998  # the share of target words whose jump the distortion limit should allow


class CorpusTraits(NamedTuple):
    """The facts about a corpus on which the defaults depend."""

    pair_count: int
    has_domain: bool = False  # whether the dev set is like only a part of the corpus
    long_jump: int = 0  # few target words translate a source word so far behind the last one


def long_jump(dataset: DataFolder) -> int:
    """The length that few of an aligned corpus's backward jumps in the source pass."""
    pairs = sample_pairs(dataset)
    target = pairs.target.codes
    positions = affiliations(target.offsets, pairs.links)
    backward_jumps = np.where(target.positions() > 0, np.roll(positions, 1) - positions, 0)
    return int(np.quantile(backward_jumps, _USUAL_JUMPS))
