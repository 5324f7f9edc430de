"""`filter`: divides a corpus into the records that are kept and those that are rejected."""

from __future__ import annotations

import shutil
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from upath import UPath

from ...etl.formats.corpora.catalogue import CORPUS_FORMATS, format_of
from ...etl.formats.corpora.copying import ChosenRecords, copy_lines
from ...etl.formats.corpora.omissions import NOT_TRANSLATABLE, OBSOLETE, OTHER_LANGUAGE, SUPERSEDED
from ...etl.formats.corpora.reader import CorpusReader, SidesReader, open_corpus
from ...etl.formats.corpora.sides import copy_sides_as_tsv
from ...etl.formats.placeholders import OTHER_PLACEHOLDERS
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.overwriting import takes_overwrite
from ...etl.runtime.files.paths import (
    PathLike,
    as_paths,
    fingerprint,
    given_paths,
    resolved,
)
from ...etl.runtime.files.workspace import file_workspace
from ...schemas.corpus_settings import CorpusFileSettings, FilterSettings
from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from .outputs import plan_outputs, written_files
from .scored_corpus import ScoredCorpus

if TYPE_CHECKING:
    import polars as pl

# Entries that are left out for these reasons are not known to be bad pairs, so they are kept.
_NOT_TO_BE_JUDGED = [OTHER_LANGUAGE, NOT_TRANSLATABLE, OBSOLETE, SUPERSEDED]
_BELOW_THRESHOLD = "below the threshold"  # the reason of a score that is not low, but too low


@takes_overwrite
def filter_corpus(
    corpus: PathLike | Iterable[PathLike] = (),
    *,
    out: PathLike,
    rejected: PathLike | None = None,
    scores: PathLike | None = None,
    source: PathLike | None = None,
    target: PathLike | None = None,
    runner: Runner | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Write a corpus without its bad pairs to `out`, and those to `rejected`, in its own format.

    `scores` gets the lines that `score` writes. Returns the number of records that are kept, and
    of the rejected ones by reason. Other keywords are fields of `FilterSettings`.
    """
    filter_settings = FilterSettings().with_overrides(settings)
    if not filter_settings.source_language or not filter_settings.target_language:
        raise DbicsError("give --source-language and --target-language, such as en and fr")
    file_settings = filter_settings.subset(CorpusFileSettings)
    paths = as_paths(corpus)
    reader = open_corpus(paths, given_paths(source=source, target=target), file_settings)
    flags = given_paths(out=out, rejected=rejected, scores=scores)
    outputs = plan_outputs(paths, reader, flags)

    inputs = {role: fingerprint(path) for role, path in reader.paths_by_role.items()}
    plan = Manifest(kind="scores", settings=asdict(file_settings), inputs=inputs)
    beside = flags["out"]
    if outputs["out"] != [beside]:  # a workspace lies beside one file
        beside = resolved(beside).with_name(f"{resolved(beside).name}.scores")
    with file_workspace(beside, plan, reader.paths) as workspace:
        scored = ScoredCorpus.make(reader, workspace.scratch, runner)
        records = _judge_records(scored, filter_settings.threshold)
        write = _write_sides if isinstance(reader, SidesReader) else _write_corpus
        if "rejected" in outputs:
            write(reader, records, outputs["rejected"], kept=False)
        write(reader, records, outputs["out"], kept=True)
        if "scores" in flags:
            scored.write_scores(flags["scores"])
    reasons = Counter(dict(records["reason"].value_counts().sort("reason").iter_rows()))
    return {"kept": reasons.pop("", 0), "rejected": dict(reasons.most_common())}


def _judge_records(scored: ScoredCorpus, threshold: float) -> pl.DataFrame:
    """The `file` and `place` of each record, with the `reason` to reject it or "".

    A record with several entries goes by its worst pair, and without a pair by its first entry.
    """
    import polars as pl

    is_pair = pl.col("omission").is_in(["", OTHER_PLACEHOLDERS])
    is_good_pair = (pl.col("omission") == "") & (pl.col("score") >= threshold)
    passes = is_good_pair | pl.col("omission").is_in(_NOT_TO_BE_JUDGED)
    fault = pl.col("reason").replace("", _BELOW_THRESHOLD)
    reason = pl.when(passes).then(pl.lit("")).otherwise(fault).cast(pl.Categorical)
    columns = ["file", "place", "score", is_pair.alias("is_pair"), reason.alias("reason")]
    entries = pl.concat(pl.DataFrame(batch).select(columns) for batch in scored.batches())
    ordered = entries.sort("file", "place", ~pl.col("is_pair"), "score", maintain_order=True)
    return ordered.unique(["file", "place"], keep="first", maintain_order=True)


def _write_corpus(
    reader: CorpusReader, records: pl.DataFrame, outs: list[UPath], kept: bool
) -> None:
    """Write the kept records of each file of a CORPUS, or else the rejected ones.

    A file without records, such as one in other languages, is kept whole.
    """
    records_by_file = records.partition_by("file", as_dict=True)
    for number, (file, out) in enumerate(zip(written_files(reader), outs, strict=True)):
        own_records = records_by_file.get((number,))
        if own_records is not None:
            copy = CORPUS_FORMATS[format_of(file.name)].copy
            with text_output(out) as output:
                copy(file, reader.settings.encoding, _chosen(own_records, kept), output)
        elif kept or number >= len(reader.files):
            with text_output(out) as output, file.open() as original:
                shutil.copyfileobj(original, output)


def _write_sides(
    reader: CorpusReader, records: pl.DataFrame, outs: list[UPath], kept: bool
) -> None:
    """Write the kept lines of two text files, or else the rejected ones, to one output or two."""
    chosen = _chosen(records, kept)
    source, target = reader.files
    encoding = reader.settings.encoding
    with ExitStack() as stack:  # so that one side never appears without the other
        outputs = [stack.enter_context(text_output(out)) for out in outs]
        if len(outputs) == 1:
            copy_sides_as_tsv(source, target, encoding, chosen, outputs[0])
        else:
            copy_lines(source, encoding, chosen, outputs[0])
            copy_lines(target, encoding, chosen, outputs[1])


def _chosen(records: pl.DataFrame, kept: bool) -> ChosenRecords:
    """The kept ones among a file's judged records, or else the rejected ones."""
    is_kept = (records["reason"] == "").to_numpy()
    return ChosenRecords(records["place"].to_numpy(), is_kept == kept)
