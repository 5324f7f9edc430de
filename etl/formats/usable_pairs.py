"""Which of a tokenised corpus's pairs can be learnt from."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from upath import UPath

from ...schemas.errors import DbicsError, InputError
from ...schemas.ragged import Array
from ...schemas.sentences import Text
from .lines.blocks import LineBlock

log = logging.getLogger(__name__)


def reasons_to_drop(
    blocks: Iterable[LineBlock], sides: Sequence[Text], max_length: int, skip_bad: bool
) -> Array:
    """For each pair, the reason why it is left out, or "" if it is kept.

    Without `skip_bad`, the first fault that the blocks have noted is raised instead.
    """
    faults: dict[int, InputError] = {}
    for block in blocks:
        for pair, error in block.faults.items():
            faults.setdefault(pair, error)
    if faults and not skip_bad:
        raise faults[min(faults)]

    lengths = np.stack([side.codes.lengths for side in sides])  # [sides, pairs]
    is_empty = lengths.min(axis=0) == 0
    is_too_long = lengths.max(axis=0) > max_length
    reasons = np.select([is_empty, is_too_long], ["empty", "too long"], "").astype(object)
    for pair, error in faults.items():
        reasons[pair] = error.reason
    return reasons


def check_usable(pairs: int, dropped: Counter[str], path: UPath | str) -> None:
    """Report what is left out of training, and refuse a corpus of which nothing remains."""
    reasons = ", ".join(f"{reason}: {count}" for reason, count in sorted(dropped.items()))
    kept = pairs - dropped.total()
    if kept == 0:
        raise DbicsError(f"no usable pair among the {pairs} in {path} ({reasons or 'empty'})")
    if reasons:
        log.info("kept %d of %d pairs; left out %s", kept, pairs, reasons)
    else:
        log.info("kept %d of %d pairs", kept, pairs)
