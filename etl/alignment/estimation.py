"""The steps that estimate an alignment model: by EM from text alone, or from given links.

Either way some pairs' counts are given as KEYED_COUNTS, multiplied by COUNT_SCALE: first the
jumps under negative keys, then the pairs of stems. The M-step makes a model of their sums.
"""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from ...schemas.arrow import KEYED_COUNTS
from ...schemas.ragged import Array, Ragged
from ...schemas.settings import AlignSettings
from ...schemas.symbols import EMPTY
from ..runtime.files.parquet import as_batch
from ..runtime.runners.sums import sum_batches
from ..text.vocabulary import cap_ids
from .aligner import AlignmentModel
from .forward_backward import JUMP_DISTANCES, ZERO_JUMP
from .grid import AlignmentGrid, alignment_grids
from .hmm import DIRECTIONS
from .lexicon import COUNT_SCALE, Lexicon, word_pair_keys

# A link is not counted if its expected count is less than this share of what it would be were all
# its pair's links equally likely. Most have less, and their word pairs would fill the sums.
_MIN_LINK_SHARE = 0.5
_MIN_COUNT_SHARE = 1e-3  # of the rarer stem's total; a pair with a smaller count is dropped
_JUMP_PRIOR = 1  # added to every distance's count, so that no jump is impossible
_JUMP_KEYS = np.arange(-DIRECTIONS * JUMP_DISTANCES, 0)  # these sort before all pairs of stems
NO_JUMPS = np.empty((DIRECTIONS, 0), np.float32)  # the jump weights that make the model IBM-1


def run_em(
    sum_counts: Callable[[AlignmentModel], pa.Table], id_count: int, settings: AlignSettings
) -> AlignmentModel:
    """Estimate a model in memory, given the E-step that sums `expected_counts` over the corpus."""
    counts = Lexicon.from_counts(KEYED_COUNTS.empty_table(), id_count, id_count)
    for _ in range(settings.ibm1_iterations):
        counts = estimate_model(sum_counts(AlignmentModel(counts, NO_JUMPS)), id_count).counts
    model = AlignmentModel(counts, initial_jump_weights())
    for _ in range(settings.hmm_iterations):
        model = estimate_model(sum_counts(model), id_count)
    return model


def estimate_model(sums: pa.Table, id_count: int) -> AlignmentModel:
    """The M-step: the model of some summed counts of jumps and of links."""
    counts = without_negligible(link_counts(sums, id_count))
    return AlignmentModel(counts, estimate_jump_weights(summed_jumps(sums)))


def initial_jump_weights() -> Array:
    """The jump weights that the HMMs start from, which favour a step to the next word."""
    distances = np.arange(JUMP_DISTANCES, dtype=np.float32) - ZERO_JUMP
    weights = 1 / (2 + np.abs(distances - 1))
    return np.tile(weights, (DIRECTIONS, 1))


def link_counts(sums: pa.Table, id_count: int) -> Lexicon:
    """The counts of pairs of stems among some sums."""
    first_link = np.searchsorted(sums["key"].to_numpy(), 0)
    return Lexicon.from_counts(sums.slice(first_link), id_count, id_count)


def summed_jumps(sums: pa.Table) -> Array:
    """The counts of jumps among some sums, [DIRECTIONS, JUMP_DISTANCES]; or [DIRECTIONS, 0]."""
    first_link = np.searchsorted(sums["key"].to_numpy(), 0)
    return (
        sums["count"][:first_link].to_numpy().reshape(DIRECTIONS, first_link // DIRECTIONS).copy()
    )


def add_lexicons(one: Lexicon, other: Lexicon) -> Lexicon:
    """The sum of two tables of counts over the same stems."""
    terms = []
    for counts in (one, other):
        keys = word_pair_keys(counts.repeat_by_source(np.arange(counts.source_ids)), counts.targets)
        scaled = (counts.weights * COUNT_SCALE).astype(np.int64)
        terms.append(pa.record_batch([keys, scaled], KEYED_COUNTS))
    return Lexicon.from_counts(sum_batches(terms, KEYED_COUNTS), one.source_ids, one.target_ids)


def without_negligible(counts: Lexicon) -> Lexicon:
    """The M-step for emissions, which only drops the negligible counts: the HMMs normalise them."""
    rarer_totals = counts.repeat_by_source(counts.source_totals())  # [entries]
    np.minimum(rarer_totals, counts.target_totals()[counts.targets], out=rarer_totals)
    return counts.filter(counts.weights >= rarer_totals * _MIN_COUNT_SHARE)


def estimate_jump_weights(scaled_counts: Array) -> Array:
    """The M-step for transitions: each distance's share of the jumps, for each direction."""
    counts = scaled_counts / COUNT_SCALE + _JUMP_PRIOR
    return (counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)


def expected_counts(model: AlignmentModel, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The E-step for a shard of ENCODED_BITEXT: the expected counts of jumps and of all links."""
    source = Ragged.from_arrow(pairs["source"])
    target = Ragged.from_arrow(pairs["target"])
    return _sum_over_grids(model, source, target, min_link_share=0.0)


def likely_counts(model: AlignmentModel, source: Ragged, target: Ragged) -> pa.RecordBatch:
    """The E-step for sentence pairs of ids, without the links below _MIN_LINK_SHARE."""
    return _sum_over_grids(model, source, target, _MIN_LINK_SHARE)


def _sum_over_grids(
    model: AlignmentModel, source: Ragged, target: Ragged, min_link_share: float
) -> pa.RecordBatch:
    """The E-step for sentence pairs of ids, as KEYED_COUNTS."""
    grids = alignment_grids(source, target)
    counts = (_expected_counts_in_grid(model, grid, min_link_share) for grid in grids)
    return as_batch(sum_batches(counts, KEYED_COUNTS))


def _expected_counts_in_grid(
    model: AlignmentModel, grid: AlignmentGrid, min_link_share: float
) -> pa.RecordBatch:
    """The E-step for one grid, as KEYED_COUNTS."""
    cells, jump_counts = model.expect(grid)
    cells.drop_below(min_link_share)
    return pa.concat_batches([_keyed_jump_counts(jump_counts), cells.counts()])


def _keyed_jump_counts(jump_counts: Array) -> pa.RecordBatch:
    """Counts of jumps, [DIRECTIONS, JUMP_DISTANCES], as KEYED_COUNTS."""
    return pa.record_batch([_JUMP_KEYS, jump_counts.reshape(-1)], KEYED_COUNTS)


def observed_counts(source: Ragged, target: Ragged, links: Ragged, id_count: int) -> pa.RecordBatch:
    """The counts of jumps and of links in pairs of ids that came with links, as KEYED_COUNTS."""
    pair_of_link = links.row_ids()
    source_positions, target_positions = links.values.T
    source_tokens = source.offsets[pair_of_link] + source_positions  # among all the shard's
    target_tokens = target.offsets[pair_of_link] + target_positions

    forward_jumps = _count_jumps(source_positions, target_tokens, pair_of_link)
    reverse_jumps = _count_jumps(target_positions, source_tokens, pair_of_link)
    jump_counts = _keyed_jump_counts(np.stack([forward_jumps, reverse_jumps]) * COUNT_SCALE)

    source_stems = cap_ids(source.values, id_count)
    target_stems = cap_ids(target.values, id_count)
    stem_counts = _count_links(source_stems, target_stems, source_tokens, target_tokens)
    return pa.concat_batches([jump_counts, stem_counts])


def _count_links(
    source_stems: Array, target_stems: Array, source_tokens: Array, target_tokens: Array
) -> pa.RecordBatch:
    """How often each two stems are linked, as KEYED_COUNTS. An unaligned token links to NULL.

    The stems are [tokens]. The tokens are [links], and index them.
    """
    null = np.array([EMPTY])
    links = word_pair_keys(source_stems[source_tokens], target_stems[target_tokens])
    unaligned_source = word_pair_keys(np.delete(source_stems, source_tokens), null)
    unaligned_target = word_pair_keys(null, np.delete(target_stems, target_tokens))
    all_links = np.concatenate([links, unaligned_source, unaligned_target])
    keys, counts = np.unique(all_links, return_counts=True)
    return pa.record_batch([keys, counts * COUNT_SCALE], KEYED_COUNTS)


def _count_jumps(emitting_positions: Array, emitted_tokens: Array, pair_of_link: Array) -> Array:
    """How often one direction's HMM would jump each distance, as [JUMP_DISTANCES].

    The arguments are [links]. A jump leads from the first link of one emitted token to the first
    link of the next aligned one in its sentence.
    """
    _, first_links = np.unique(emitted_tokens, return_index=True)
    in_one_pair = np.diff(pair_of_link[first_links]) == 0
    distances = np.diff(emitting_positions[first_links])[in_one_pair]
    return np.bincount(distances + ZERO_JUMP, minlength=JUMP_DISTANCES)
