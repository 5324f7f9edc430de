"""`phrases`: from a data folder to phrase and reordering tables.

Occurrences are shuffled by target phrase and counted. The distinct pairs are then shuffled by
source phrase and scored. So no task holds more than a shard or a part.
"""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import pyarrow as pa
from upath import UPath

from ...schemas.arrow import KEYED_COUNTS
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.ragged import Array
from ...schemas.settings import PhraseSettings
from ..extraction.data_folder import SHARDS, DataFolder
from ..runtime.files.folders import OutputFolder
from ..runtime.files.outputs import remove
from ..runtime.files.parquet import shard_name, write_batch
from ..runtime.files.paths import PathLike, as_path, fingerprint, given_paths, resolved
from ..runtime.hashes import hashes_of
from ..runtime.runners.local import LocalRunner
from ..runtime.runners.shuffle import gather, merge, scatter
from .cases import save_cases
from .counting import COLUMNS, Extractor, count_pairs
from .lexical import WordTranslations
from .scoring import counts_of_counts, good_turing, score_pairs
from .table import PAIRS, in_order, part_of

PART_TOKENS = 250_000  # of the corpus's target side, for each part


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
    chosen, dataset = PhraseSettings().with_overrides(settings), DataFolder(as_path(data))
    texts = given_paths(cased_text=cased_text)
    plan = Manifest(
        kind="tables",
        settings=asdict(chosen),
        inputs={"data": dataset.manifest.fingerprint} | {k: fingerprint(texts[k]) for k in texts},
    )
    folder = OutputFolder(as_path(out), plan, [dataset.folder, *texts.values()])
    if finished := folder.finished():
        return finished
    with folder.building():
        if texts:
            folder.run_once("cases", lambda: save_cases(texts["cased_text"], folder.work))
        return folder.publish(_build(dataset, folder, chosen, runner or LocalRunner()))


def _build(
    dataset: DataFolder, folder: OutputFolder, settings: PhraseSettings, runner: Runner
) -> dict[str, Any]:
    shards, scratch = [*map(resolved, dataset.files(SHARDS))], folder.scratch
    parts = 1 + dataset.manifest.counts["target_tokens"] // PART_TOKENS

    def count() -> list[str]:
        words = WordTranslations.counted(runner, shards)
        extractor = Extractor(dataset.reader(COLUMNS), words, settings.phrase_length)
        split = partial(_by_target, extractor, parts)
        occurrences = scatter(runner, split, shards, parts, scratch / "occurrences")
        split = partial(_by_source, occurrences, parts, scratch / "frequencies")
        return [path.name for path in scatter(runner, split, range(parts), parts, scratch)]

    spills = [scratch / name for name in folder.run_once("counting", count)]
    remove(scratch / "occurrences")
    files = [scratch / "frequencies" / shard_name(part) for part in range(parts)]
    frequencies = runner.sum_by_key(_unchanged, files, KEYED_COUNTS)["count"].to_numpy()
    score = partial(_scored, good_turing(frequencies))
    folder.run_once(
        "scoring", lambda: len(merge(runner, score, spills, parts, folder.work / PAIRS))
    )
    return {
        "pairs": int(frequencies.sum()),
        "parts": parts,
        "longest": settings.phrase_length,
        "cased": dataset.manifest.settings["keep_case"],
        "tagged": len(dataset.vocabulary("target_tags").entries) > 0,
        "reordering": True,
    }


def _by_target(extract: Extractor, parts: int, shard: UPath) -> tuple[pa.RecordBatch, Array]:
    occurrences = extract(shard)
    return occurrences, part_of(hashes_of(occurrences["target"]), parts)


def _by_source(
    spills: Sequence[UPath], parts: int, frequencies: UPath, part: int
) -> tuple[pa.RecordBatch, Array]:
    pairs = count_pairs(gather(spills, part))
    write_batch(frequencies / shard_name(part), counts_of_counts(pairs))
    return pairs, part_of(pairs["key"].to_numpy(), parts)


def _unchanged(counts: pa.RecordBatch) -> pa.RecordBatch:
    return counts


def _scored(shares: Array, pairs: pa.RecordBatch) -> list[pa.RecordBatch]:
    return [in_order(score_pairs(shares, pairs))]
