"""Makes a corpus's aligner on a runner: by EM from its text, or from the links that it came with.

The workers sum each round's counts in parts, and the next round reads those files. So no table of
word pairs passes through the caller, and a stopped job goes on from its last round.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import KEYED_COUNTS
from ...schemas.protocols import Runner, Stage
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text
from ...schemas.settings import AlignSettings
from ..runtime.files.workspace import Workspace
from ..runtime.runners.loading import LoadingStage
from ..text.vocabulary import Vocabulary
from ..text.word_counts import save_vocabularies
from .aligner import STEMS, Aligner, AlignmentModel
from .cooccurrence import count_cooccurrences
from .estimation import (
    NO_JUMPS,
    estimate_jump_weights,
    initial_jump_weights,
    likely_counts,
    link_counts,
    observed_counts,
    without_negligible,
)
from .free_memory import release_free_memory
from .lexicon import SOURCE_SHIFT
from .lexicon_parts import LexiconParts, save_part
from .packed_pairs import pack_pairs, unpack_pairs
from .stems import count_stems, encode_stems

_PACKED = "ids"  # the folder of the pairs that every round reads, in the scratch


@dataclass(frozen=True)
class StoredModel:
    """An `AlignmentModel` whose counts are in files."""

    counts: LexiconParts
    jump_weights: Array
    is_pruned: bool = False  # pruning needs the totals of all the parts, so `load` usually does it

    def load(self) -> AlignmentModel:
        """Read the model, without its negligible counts."""
        release_free_memory()
        counts = self.counts.load()
        if not self.is_pruned:
            counts = without_negligible(counts)
        return AlignmentModel(counts, self.jump_weights)


@dataclass(frozen=True)
class StoredAligner:
    """An `Aligner` as files in a job's scratch, which the workers read for themselves."""

    stems_folder: UPath
    stem_length: int
    model: StoredModel

    def load(self) -> Aligner:
        """Read the aligner."""
        stems = Vocabulary.load(self.stems_folder, STEMS)
        return Aligner(stems, self.stem_length, self.model.load())

    def save_aligner(self, folder: UPath) -> None:
        """Write the aligner to a folder, as `Aligner.load` reads it."""
        self.load().save(folder)


def train_aligner(
    runner: Runner, shards: Sequence[UPath], workspace: Workspace, settings: AlignSettings
) -> StoredAligner:
    """Train an aligner by EM on shards of BITEXT: first as IBM-1, and then as HMMs."""
    scratch = workspace.scratch
    sizes = workspace.run_once("stems", partial(_save_stems, runner, shards, scratch, settings))
    id_count = sizes["ids"]
    workspace.run_once("encoding stems", partial(_pack_shards, runner, shards, scratch, settings))
    encoded = [scratch / _PACKED / shard.name for shard in shards]

    def run_round(number: int, folder: UPath, last_folder: UPath, last: Any) -> dict[str, Any]:
        """One round of EM, from the files and the result of the last."""
        release_free_memory()
        if number == 1:
            return {
                "parts": count_cooccurrences(runner, encoded, id_count, sizes["tokens"], folder)
            }
        model = _stored_model(last_folder, last, id_count)
        if number <= settings.ibm1_iterations:
            model = replace(model, jump_weights=NO_JUMPS)
        elif number == settings.ibm1_iterations + 1:
            model = replace(model, jump_weights=initial_jump_weights())
        stage = LoadingStage(_likely_counts, model.load)
        return _sum_counts(runner, stage, encoded, id_count, folder)

    rounds = settings.ibm1_iterations + settings.hmm_iterations
    folder, result = workspace.run_rounds("aligner", rounds, run_round)
    return StoredAligner(scratch, settings.stem, _stored_model(folder, result, id_count))


def aligner_from_links(
    runner: Runner, shards: Sequence[UPath], workspace: Workspace
) -> StoredAligner:
    """Estimate an aligner, without EM, from the links in shards of STRING_PAIRS."""
    settings = AlignSettings()
    scratch = workspace.scratch
    sizes = workspace.run_once("stems", partial(_save_stems, runner, shards, scratch, settings))
    load_stems = partial(Vocabulary.load, scratch, STEMS)
    stage = LoadingStage(partial(_observed_counts, settings.stem), load_stems)
    folder = scratch / "link-counts"
    count = partial(_sum_counts, runner, stage, shards, sizes["ids"], folder)
    result = workspace.run_once("counting links", count)
    return StoredAligner(scratch, settings.stem, _stored_model(folder, result, sizes["ids"]))


def _save_stems(
    runner: Runner, shards: Sequence[UPath], folder: UPath, settings: AlignSettings
) -> dict[str, int]:
    """Save the vocabulary of the shards' commonest stems. Returns its `ids` and its `tokens`."""
    stage = partial(count_stems, STEMS, settings.stem)
    return save_vocabularies(runner, stage, shards, [STEMS], folder, settings.vocabulary)[STEMS]


def _pack_shards(
    runner: Runner, shards: Sequence[UPath], scratch: UPath, settings: AlignSettings
) -> None:
    """Write shards of BITEXT into the scratch as PACKED_PAIRS, with the stems that are there."""
    load_stems = partial(Vocabulary.load, scratch, STEMS)
    stage = LoadingStage(partial(_encode_usable_pairs, settings), load_stems)
    runner.map(stage, shards, scratch / _PACKED)


def _sum_counts(
    runner: Runner, stage: Stage, shards: Sequence[UPath], id_count: int, folder: UPath
) -> dict[str, Any]:
    """Sum a stage's counts into a folder. Returns the number of `parts`, and the `jump_weights`."""
    finish = partial(_save_counts, id_count, folder)
    found = runner.sum_in_parts(stage, shards, KEYED_COUNTS, finish, SOURCE_SHIFT)
    (jump_weights,) = [weights for weights in found if weights is not None]
    return {"parts": len(found), "jump_weights": jump_weights.tolist()}


def _save_counts(id_count: int, folder: UPath, part: int, sums: pa.Table) -> Array | None:
    """Write one part's counts of links. The part that has the jumps returns their weights."""
    save_part(folder, part, link_counts(sums, id_count))
    has_jumps = len(sums) > 0 and sums["key"][0].as_py() < 0
    return estimate_jump_weights(sums) if has_jumps else None


def _stored_model(folder: UPath, result: dict[str, Any], id_count: int) -> StoredModel:
    """The model that a round left in a folder. The first has no jumps, and is pruned."""
    counts = LexiconParts(folder, result["parts"], id_count, id_count)
    if "jump_weights" not in result:
        return StoredModel(counts, NO_JUMPS, is_pruned=True)
    return StoredModel(counts, np.array(result["jump_weights"], np.float32))


def _encode_pairs(
    stems: Vocabulary, stem_length: int, pairs: pa.RecordBatch
) -> tuple[Ragged, Ragged]:
    """A shard's source and target sentences as the ids of their stems."""
    source = Text.from_arrow(pairs["source"])
    target = Text.from_arrow(pairs["target"])
    return encode_stems(stems, stem_length, source, target)


def _encode_usable_pairs(
    settings: AlignSettings, stems: Vocabulary, pairs: pa.RecordBatch
) -> pa.RecordBatch:
    """A shard as PACKED_PAIRS, without the pairs that have an empty or an over-long side."""
    source, target = _encode_pairs(stems, settings.stem, pairs)
    shorter = np.minimum(source.lengths, target.lengths)
    longer = np.maximum(source.lengths, target.lengths)
    usable = (shorter > 0) & (longer <= settings.max_length)
    return pack_pairs(source, target).filter(usable)


def _likely_counts(model: AlignmentModel, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The E-step for a shard of PACKED_PAIRS."""
    return likely_counts(model, *unpack_pairs(pairs))


def _observed_counts(stem_length: int, stems: Vocabulary, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The counts of jumps and of links in a shard of STRING_PAIRS that came with its links."""
    source, target = _encode_pairs(stems, stem_length, pairs)
    return observed_counts(source, target, Ragged.from_arrow(pairs["links"], width=2), stems.size)
