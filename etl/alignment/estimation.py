"""Estimates an aligner: by EM from text alone, or by counting the links a corpus came with."""

import logging
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import ENCODED_BITEXT, KEYED_COUNTS, WORD_COUNTS
from ...schemas.protocols import Runner
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text
from ...schemas.settings import AlignSettings
from ...schemas.symbols import EMPTY
from ..runtime.files.parquet import as_batch
from ..runtime.runners.sums import sum_batches
from ..text.vocabulary import Vocabulary, cap_ids
from .aligner import Aligner, Parameters, encode_stems, stemmed
from .cells import grids
from .hmm import JUMPS, STAY
from .lexicon import ONE, SOURCE_SHIFT, Lexicon

log = logging.getLogger(__name__)

_LEAST_SHARE = 1e-3  # of the rarer word's total; a smaller count is dropped
_JUMP_KEYS = np.arange(-2 * JUMPS, 0)  # jumps are summed beside the words, under these keys
_FIRST_JUMPS = np.tile(1 / (2 + np.abs(np.arange(JUMPS, dtype=np.float32) - STAY - 1)), (2, 1))


def train_aligner(
    runner: Runner, shards: Sequence[UPath], scratch: UPath, settings: AlignSettings
) -> Aligner:
    """IBM-1 and then the HMMs, from shards of BITEXT."""
    stems = _count_stems(runner, shards, settings)
    encoded = runner.map(partial(_encode_usable, stems, settings), shards, scratch / "stems")
    counts = Lexicon.from_counts(KEYED_COUNTS.empty_table(), stems.size, stems.size)
    parameters = Parameters(counts, _FIRST_JUMPS[:, :0].copy())
    rounds = settings.ibm1_iterations + settings.hmm_iterations
    for done in range(rounds):
        log.info("aligner: round %d of %d", done + 1, rounds)
        if done == settings.ibm1_iterations:
            parameters = Parameters(parameters.counts, _FIRST_JUMPS)
        sums = runner.sum_by_key(partial(_expected_counts, parameters), encoded, KEYED_COUNTS)
        parameters = _maximise(sums, stems.size, with_jumps=parameters.jumps.size > 0)
    return Aligner(stems, settings.stem, parameters)


def aligner_from_links(runner: Runner, shards: Sequence[UPath]) -> Aligner:
    """The model that the links in shards of STRING_PAIRS imply."""
    settings = AlignSettings()
    stems = _count_stems(runner, shards, settings)
    sums = runner.sum_by_key(partial(_link_counts, stems, settings), shards, KEYED_COUNTS)
    return Aligner(stems, settings.stem, _maximise(sums, stems.size, with_jumps=True))


def _maximise(sums: pa.Table, ids: int, with_jumps: bool) -> Parameters:
    jumps = sums["count"][: 2 * JUMPS].to_numpy().reshape(2, JUMPS) / ONE + 1
    jumps = (jumps / jumps.sum(axis=1, keepdims=True)).astype(np.float32)
    counts = Lexicon.from_counts(sums.slice(2 * JUMPS), ids, ids)
    rarer = counts.spread(counts.source_totals())
    np.minimum(rarer, counts.target_totals()[counts.targets], out=rarer)
    counts = counts.filter(counts.weights >= rarer * _LEAST_SHARE)
    return Parameters(counts, jumps if with_jumps else jumps[:, :0].copy())


def _stemmed_sides(batch: pa.RecordBatch, settings: AlignSettings) -> list[Text]:
    return [stemmed(Text.from_arrow(batch[side]), settings.stem) for side in ("source", "target")]


def _count_stems(runner: Runner, shards: Sequence[UPath], settings: AlignSettings) -> Vocabulary:
    counts = runner.sum_by_key(partial(_stem_counts, settings), shards, WORD_COUNTS)
    return Vocabulary.from_counts(counts).commonest(settings.vocabulary)


def _stem_counts(settings: AlignSettings, batch: pa.RecordBatch) -> pa.RecordBatch:
    sides = _stemmed_sides(batch, settings)
    stems = [stem for side in sides for stem in side.spellings]
    counts = np.concatenate([np.bincount(side.codes.values) for side in sides])
    return pa.record_batch([pa.repeat("stem", len(stems)), stems, counts], WORD_COUNTS)


def _encode_usable(
    stems: Vocabulary, settings: AlignSettings, batch: pa.RecordBatch
) -> pa.RecordBatch:
    sides = encode_stems(stems, *_stemmed_sides(batch, settings))
    lengths = np.stack([side.lengths for side in sides])
    usable = (lengths.min(0) > 0) & (lengths.max(0) <= settings.max_length)
    return pa.record_batch([side.to_arrow() for side in sides], ENCODED_BITEXT).filter(usable)


def _expected_counts(parameters: Parameters, batch: pa.RecordBatch) -> pa.RecordBatch:
    parts = []
    for grid in grids(Ragged.from_arrow(batch["source"]), Ragged.from_arrow(batch["target"])):
        cells, expectation = parameters.expect(grid)
        parts += [_jump_counts(expectation.jump_counts), cells.counts()]
    return as_batch(sum_batches(parts, KEYED_COUNTS))


def _jump_counts(counts: Array) -> pa.RecordBatch:
    return pa.record_batch([_JUMP_KEYS, counts.reshape(-1)], KEYED_COUNTS)


def _link_counts(
    stems: Vocabulary, settings: AlignSettings, batch: pa.RecordBatch
) -> pa.RecordBatch:
    sides = encode_stems(stems, *_stemmed_sides(batch, settings))
    links = Ragged.from_arrow(batch["links"], width=2)
    pair = links.row_ids()
    # For each side: the ids, each link's token, and the ids of the tokens without a link.
    ids = [cap_ids(side.values, stems.size).astype(np.int64) for side in sides]
    tokens = [side.offsets[pair] + links.values[:, at] for at, side in enumerate(sides)]
    source, target = (np.delete(words, at) for words, at in zip(ids, tokens, strict=True))
    keys = [
        ids[0][tokens[0]] << SOURCE_SHIFT | ids[1][tokens[1]],
        source << SOURCE_SHIFT | EMPTY,
        EMPTY << SOURCE_SHIFT | target,
    ]
    distinct, counts = np.unique(np.concatenate(keys), return_counts=True)
    jumps = [_jumps_between(links.values[:, at], tokens[1 - at], pair) for at in range(2)]
    words = pa.record_batch([distinct, counts * ONE], KEYED_COUNTS)
    return pa.concat_batches([_jump_counts(np.stack(jumps) * ONE), words])


def _jumps_between(positions: Array, emitted: Array, pair: Array) -> Array:
    """How often each distance lies between the first links of consecutive emitted tokens."""
    _, first = np.unique(emitted, return_index=True)
    distances = np.diff(positions[first])[np.diff(pair[first]) == 0]
    return np.bincount(distances + STAY, minlength=JUMPS)
