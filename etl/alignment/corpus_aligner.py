"""Makes a corpus's aligner on a runner: by EM from its text, or from the links that it came with.

The workers sum each round's counts in parts, and the next round reads those files. So no table of
word pairs passes through the caller, and a stopped job goes on from its last round.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, NamedTuple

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
    add_lexicons,
    estimate_jump_weights,
    initial_jump_weights,
    likely_counts,
    link_counts,
    observed_counts,
    summed_jumps,
    without_negligible,
)
from .forward_backward import JUMP_DISTANCES
from .free_memory import release_free_memory
from .hmm import DIRECTIONS
from .lexicon import SOURCE_SHIFT
from .lexicon_parts import LexiconParts, save_part
from .packed_pairs import pack_pairs, unpack_pairs
from .stems import count_stems, encode_stems

_PACKED = "ids"  # the folder of the pairs that every round reads, in the scratch


class _StoredCounts(NamedTuple):
    """The counts of links and of jumps that one pass over some shards gave."""

    links: LexiconParts
    jumps: Array  # int64 [DIRECTIONS, JUMP_DISTANCES], multiplied by COUNT_SCALE

    @classmethod
    def of_step(cls, folder: UPath, result: dict[str, Any], id_count: int) -> _StoredCounts:
        """The counts that a step left in a folder, given its result."""
        links = LexiconParts(folder, result["parts"], id_count, id_count)
        return cls(links, np.array(result["jumps"], np.int64))


@dataclass(frozen=True)
class StoredModel:
    """An `AlignmentModel` whose counts are in files."""

    counts: Sequence[LexiconParts]  # which add up to the model's
    jump_weights: Array
    is_pruned: bool = False  # pruning needs the totals of all the parts, so `load` usually does it

    @classmethod
    def of_counts(cls, counts: Sequence[_StoredCounts]) -> StoredModel:
        """The M-step: the model of all these counts together."""
        jump_weights = estimate_jump_weights(np.sum([each.jumps for each in counts], axis=0))
        return cls([each.links for each in counts], jump_weights)

    def load(self) -> AlignmentModel:
        """Read the model, without its negligible counts."""
        release_free_memory()
        counts = reduce(add_lexicons, (parts.load() for parts in self.counts))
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
    runner: Runner,
    shards: Sequence[UPath],
    workspace: Workspace,
    settings: AlignSettings,
    linked: Sequence[UPath] = (),
) -> StoredAligner:
    """Train an aligner by EM on shards of BITEXT: first as IBM-1, and then as HMMs.

    The `linked` shards of STRING_PAIRS have links already. Those are counted once, and their counts
    join each round's.
    """
    scratch = workspace.scratch
    save_stems = partial(_save_stems, runner, [*linked, *shards], scratch, settings)
    sizes = workspace.run_once("stems", save_stems)
    id_count = sizes["ids"]
    given = [_count_links(runner, linked, workspace, settings, id_count)] if linked else []
    workspace.run_once("encoding stems", partial(_pack_shards, runner, shards, scratch, settings))
    packed = [scratch / _PACKED / shard.name for shard in shards]

    def model_after(folder: UPath, result: dict[str, Any]) -> StoredModel:
        """The model of a round's files and result."""
        return StoredModel.of_counts([*given, _StoredCounts.of_step(folder, result, id_count)])

    def run_round(number: int, folder: UPath, last_folder: UPath, last: Any) -> dict[str, Any]:
        """One round of EM. The first prunes its own counts, and sees no jumps."""
        release_free_memory()
        if number == 1:
            part_count = count_cooccurrences(runner, packed, id_count, sizes["tokens"], folder)
            return {"parts": part_count, "jumps": [[0] * JUMP_DISTANCES] * DIRECTIONS}
        model = replace(model_after(last_folder, last), is_pruned=number == 2)
        if number <= settings.ibm1_iterations:
            model = replace(model, jump_weights=NO_JUMPS)
        elif number == settings.ibm1_iterations + 1:
            model = replace(model, jump_weights=initial_jump_weights())
        stage = LoadingStage(_likely_counts, model.load)
        return _sum_counts(runner, stage, packed, id_count, folder)

    rounds = settings.ibm1_iterations + settings.hmm_iterations
    model = model_after(*workspace.run_rounds("aligner", rounds, run_round))
    return StoredAligner(scratch, settings.stem, model)


def aligner_from_links(
    runner: Runner, shards: Sequence[UPath], workspace: Workspace
) -> StoredAligner:
    """Estimate an aligner, without EM, from the links in shards of STRING_PAIRS."""
    settings = AlignSettings()
    scratch = workspace.scratch
    sizes = workspace.run_once("stems", partial(_save_stems, runner, shards, scratch, settings))
    counts = _count_links(runner, shards, workspace, settings, sizes["ids"])
    return StoredAligner(scratch, settings.stem, StoredModel.of_counts([counts]))


def _count_links(
    runner: Runner,
    shards: Sequence[UPath],
    workspace: Workspace,
    settings: AlignSettings,
    id_count: int,
) -> _StoredCounts:
    """Count the links in shards of STRING_PAIRS, by the stems that are in the scratch."""
    load_stems = partial(Vocabulary.load, workspace.scratch, STEMS)
    stage = LoadingStage(partial(_observed_counts, settings.stem), load_stems)
    folder = workspace.scratch / "link-counts"
    count = partial(_sum_counts, runner, stage, shards, id_count, folder)
    return _StoredCounts.of_step(folder, workspace.run_once("counting links", count), id_count)


def _save_stems(
    runner: Runner, shards: Sequence[UPath], scratch: UPath, settings: AlignSettings
) -> dict[str, int]:
    """Save the vocabulary of the shards' commonest stems. Returns its `ids` and its `tokens`."""
    stage = partial(count_stems, STEMS, settings.stem)
    sizes = save_vocabularies(runner, stage, shards, [STEMS], scratch, scratch, settings.vocabulary)
    return sizes[STEMS]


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
    """Sum a stage's counts into a folder. Returns the number of `parts`, and the `jumps`."""
    finish = partial(_save_counts, id_count, folder)
    found = runner.sum_in_parts(stage, shards, KEYED_COUNTS, finish, SOURCE_SHIFT)
    (jumps,) = [counts for counts in found if counts.size]
    return {"parts": len(found), "jumps": jumps.tolist()}


def _save_counts(id_count: int, folder: UPath, part: int, sums: pa.Table) -> Array:
    """Write one part's counts of links, and return those of jumps, which only one part has."""
    save_part(folder, part, link_counts(sums, id_count))
    return summed_jumps(sums)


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
