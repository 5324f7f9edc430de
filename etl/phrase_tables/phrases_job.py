"""`phrases`: from a data folder to phrase and reordering tables.

Occurrences are shuffled by target phrase and counted. The distinct pairs are then shuffled by
source phrase and scored. So no task holds more than a shard or a part. A compact table is made
from an index of the corpus instead, on one machine.
"""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import pyarrow as pa
from upath import UPath

from ...schemas.arrow import KEYED_COUNTS
from ...schemas.manifest import Manifest, Preprocessing
from ...schemas.protocols import Runner
from ...schemas.ragged import Array
from ...schemas.settings import PhraseSettings
from ..extraction.data_folder import SHARDS, DataFolder
from ..runtime.files.folders import OutputFolder
from ..runtime.files.outputs import remove
from ..runtime.files.overwriting import takes_overwrite
from ..runtime.files.parquet import shard_name, write_batch
from ..runtime.files.paths import PathLike, as_path, fingerprint, given_paths, resolved
from ..runtime.hashes import hash_strings
from ..runtime.runners.local import LocalRunner
from ..runtime.runners.shuffle import gather, merge, scatter, write_ipc_batches
from ..runtime.runners.sums import stored_counts
from ..writing.recasing import save_cases
from .counting import count_pairs
from .indexing import index_corpus
from .lexical import WordTranslations
from .occurrences import SHARD_COLUMNS, PhraseExtractor
from .ready_pairs import write_ready_pairs
from .scoring import counts_of_counts, good_turing_discounts, score_pairs
from .table import CORPUS, PAIRS, part_of, sort_pairs

PART_TOKENS = 250_000  # of the corpus's target side for each part, which bounds a task's memory

# Subfolders of the scratch.
_OCCURRENCES = "occurrences"
_COUNTS_OF_COUNTS = "frequencies"


@takes_overwrite
def phrases(
    *,
    data: PathLike,
    out: PathLike,
    cased_text: PathLike | None = None,
    runner: Runner | None = None,
    **settings: Any,
) -> Manifest:
    """Write the tables that `decode` translates with.

    `cased_text` is target-language text from which `decode` learns to restore capitals. Other
    keywords are fields of `PhraseSettings`.
    """
    phrase_settings = PhraseSettings().with_overrides(settings)
    dataset = DataFolder(as_path(data))
    texts = given_paths(cased_text=cased_text)
    inputs = {"data": dataset.manifest.fingerprint}
    inputs |= {role: fingerprint(path) for role, path in texts.items()}
    plan = Manifest(
        kind="tables",
        settings=asdict(phrase_settings),
        inputs=inputs,
        preprocessing=asdict(Preprocessing.of(dataset.manifest)),
    )
    output = OutputFolder(as_path(out), plan, [dataset.folder, *texts.values()])
    finished = output.finished()
    if finished:
        return finished
    with output.building():
        dataset.copy_text_models(output.work)
        if texts:
            output.run_once("cases", partial(save_cases, texts["cased_text"], output.work))
        write_table = _write_compact_table if phrase_settings.compact else _write_whole_table
        counts = write_table(runner or LocalRunner(), dataset, output, phrase_settings)
        counts |= {
            "longest": phrase_settings.phrase_length,
            "cased": dataset.manifest.settings["keep_case"],
            "tagged": len(dataset.vocabulary("target_tags").entries) > 0,
            "reordering": True,
        }
        return output.publish(counts)


def _write_compact_table(
    runner: Runner, dataset: DataFolder, output: OutputFolder, settings: PhraseSettings
) -> dict[str, Any]:
    """Write the corpus and the parts to the output's work folder. Returns counts of them."""
    shards = [resolved(shard) for shard in dataset.files(SHARDS)]
    word_translations = WordTranslations.estimate(runner, shards)
    corpus = index_corpus(dataset, word_translations, settings.phrase_length)
    write_ipc_batches(output.work / CORPUS, [corpus.packed()], compress=True)
    return write_ready_pairs(corpus, dataset.manifest.counts["target_tokens"], output.work / PAIRS)


def _write_whole_table(
    runner: Runner, dataset: DataFolder, output: OutputFolder, settings: PhraseSettings
) -> dict[str, Any]:
    """Write the table's parts to the output's work folder. Returns counts of them."""
    scratch = output.scratch
    part_count = 1 + dataset.manifest.counts["target_tokens"] // PART_TOKENS

    count = partial(_extract_and_count, runner, dataset, settings, part_count, scratch)
    pair_spills = [scratch / name for name in output.run_once("counting", count)]

    count_files = [scratch / _COUNTS_OF_COUNTS / shard_name(part) for part in range(part_count)]
    pairs_by_count = runner.sum_by_key(stored_counts, count_files, KEYED_COUNTS)["count"].to_numpy()
    score_part = partial(_score_part, good_turing_discounts(pairs_by_count))
    score = partial(merge, runner, score_part, pair_spills, part_count, output.work / PAIRS)
    output.run_once("scoring", lambda: len(score()))
    return {"pairs": int(pairs_by_count.sum()), "parts": part_count}


def _extract_and_count(
    runner: Runner, dataset: DataFolder, settings: PhraseSettings, part_count: int, scratch: UPath
) -> list[str]:
    """Extract and count a data folder's phrase pairs, and spill them in parts by source phrase.

    Returns the names of the spill files, which lie in the scratch folder.
    """
    shards = [resolved(shard) for shard in dataset.files(SHARDS)]
    extractor = PhraseExtractor(
        read_shard=dataset.reader(SHARD_COLUMNS),
        word_translations=WordTranslations.estimate(runner, shards),
        max_words=settings.phrase_length,
    )
    extract_shard = partial(_extract_shard, extractor, part_count)
    occurrence_spills = scatter(runner, extract_shard, shards, part_count, scratch / _OCCURRENCES)

    count_part = partial(_count_part, occurrence_spills, part_count, scratch / _COUNTS_OF_COUNTS)
    pair_spills = scatter(runner, count_part, range(part_count), part_count, scratch)
    remove(scratch / _OCCURRENCES)
    return [spill.name for spill in pair_spills]


def _extract_shard(
    extractor: PhraseExtractor, part_count: int, shard: UPath
) -> tuple[pa.RecordBatch, Array]:
    """A shard's PHRASE_OCCURRENCES, and the part that each goes to by its target phrase."""
    occurrences = extractor(shard)
    return occurrences, part_of(hash_strings(occurrences["target"]), part_count)


def _count_part(
    occurrence_spills: Sequence[UPath], part_count: int, counts_folder: UPath, part: int
) -> tuple[pa.RecordBatch, Array]:
    """Count one part of the occurrences: its PHRASE_PAIRS, and the part of each one's source.

    Their counts of counts, which Good-Turing needs from all parts, are saved in `counts_folder`.
    """
    pairs = count_pairs(gather(occurrence_spills, part))
    write_batch(counts_folder / shard_name(part), counts_of_counts(pairs))
    return pairs, part_of(pairs["key"].to_numpy(), part_count)


def _score_part(discounts: Array, pairs: pa.RecordBatch) -> list[pa.RecordBatch]:
    """A finished part of the table: all the pairs of some source phrases, scored and sorted."""
    return [sort_pairs(score_pairs(discounts, pairs))]
