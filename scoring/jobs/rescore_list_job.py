"""`rescore` for an n-best list: the same list, with models' features added to each hypothesis."""

import logging
from collections.abc import Sequence
from itertools import product

from upath import UPath

from ...etl.formats.tables.cells import LINKS, require_columns
from ...etl.runtime.files.manifests import read_manifest
from ...etl.runtime.files.output_names import PARQUET_SUFFIX, check_output_name, names_parquet
from ...etl.runtime.files.parted_outputs import JoinedText
from ...etl.runtime.files.paths import fingerprint, given_paths
from ...etl.runtime.files.steps import in_step
from ...etl.runtime.runners.local import LocalRunner
from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ..nbest.entries import Entries
from ..nbest.given_list import GivenList
from ..nbest.lists import open_nbest
from ..nbest.sources import SourceSentences
from ..nbest.table_entries import TableEntries, feature_columns
from ..nbest.table_outputs import TableOutput, table_output
from ..nbest.table_sources import TableSources
from ..nbest.values import number_feature_names
from ..rescoring.fit_check import FitEvidence
from ..scorers import Scorers
from .rescoring_task import ModelGroup, RescoringTask

log = logging.getLogger(__name__)


def rescore_list(
    *,
    nbest: GivenList,
    folders: Sequence[UPath],
    out: UPath,
    realign: bool,
    skip_fit_check: bool,
    target_language: str | None,
    device: str,
    trees: UPath | None = None,
    source: UPath | None = None,
) -> list[str]:
    """Add the features of the models in some folders to each hypothesis. Returns their names."""
    if not folders:
        raise DbicsError("rescoring needs at least one model")
    check_output_name(out, PARQUET_SUFFIX)
    if nbest.table and LINKS in nbest.table.schema.names and not realign:
        require_columns(
            nbest.table, [LINKS], "write links as text such as 0-0 1-2, or use --realign"
        )
    files = given_paths(trees=trees, source=source)
    inputs = {role: fingerprint(path) for role, path in files.items()}
    inputs["models"] = " ".join(read_manifest(folder, "model").fingerprint for folder in folders)
    inputs |= nbest.fingerprints()
    settings = {
        "realign": realign,
        "skip_fit_check": skip_fit_check,
        "target_language": target_language,
    }
    plan = Manifest(kind="list", settings=settings, inputs=inputs)
    output = _choose_output(nbest, out, plan, [*nbest.paths, *files.values(), *folders])
    if output.is_up_to_date():
        return _new_names(Scorers.load_groups(folders), nbest)

    with output.building() as scratch, in_step("rescoring"):
        opened = nbest.open(scratch / "list", every_column=True)
        all_scorers = Scorers.load_groups(folders, target_language, device)
        groups = []
        for scorers in all_scorers:
            sources = _choose_sources(scorers, nbest, opened.first, trees, source)
            groups.append(ModelGroup.prepare(scorers, sources, opened.first, realign))
        task = RescoringTask(
            groups=groups,
            names=_new_names(all_scorers, nbest, opened.first),
            check_fit=not skip_fit_check,
            output=output,
            receipts=scratch / "receipts",
        )

        parts = []
        evidence = FitEvidence()
        for block in opened.map(task):
            parts += block.parts
            evidence.add(block.evidence)
        if files:
            evidence.check(nbest.name, str(trees or source))
        else:
            evidence.check(nbest.name, "its own source", counted="row")
        output.publish(parts, nbest.runner or LocalRunner())
    log.info("added %s to the list", ", ".join(task.names))
    return list(task.names)


def _choose_output(
    nbest: GivenList, out: UPath, plan: Manifest, inputs: Sequence[UPath]
) -> JoinedText | TableOutput:
    """A table if the list is one or the name asks for one, and otherwise text."""
    if nbest.table or names_parquet(out):
        return table_output(out, plan, inputs, nbest.runner)
    return JoinedText(out, plan, inputs)


def _choose_sources(
    scorers: Scorers, nbest: GivenList, first: Entries, trees: UPath | None, source: UPath | None
) -> SourceSentences | TableSources:
    """The source for some models: in the files if any are given, and else in a table's rows."""
    if trees or source or not nbest.table:
        return scorers.read_sources(trees, source)
    assert isinstance(first, TableEntries)
    sources = TableSources.choose(nbest.table, first, scorers.subwords.source, scorers.needs_trees)
    if not sources.has_trees:
        scorers.check_needs_no_trees("give the table the columns words and heads, or give --trees")
    return sources


def _new_names(
    all_scorers: Sequence[Scorers], nbest: GivenList, first: Entries | None = None
) -> list[str]:
    """The models' names, numbered so that neither a column nor the list's first block has them."""
    names = [name for scorers in all_scorers for name in scorers.names]
    if not nbest.table:
        entries = first or open_nbest(nbest.paths[0])[0]
        return number_feature_names(names, entries.values().sizes())
    schema = nbest.table.schema
    taken = {*schema.names, *(name for name, _ in feature_columns(schema).values())}
    for name, column in product(names, schema.names):
        if column.lower().startswith(name.lower()):  # Spark takes lm0 and LM0 for one column
            taken.add(name + column[len(name) :])
    return number_feature_names(names, taken)
