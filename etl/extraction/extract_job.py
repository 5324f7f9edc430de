"""`extract`: from a corpus to a data folder, with whatever steps the corpus still needs."""

from typing import Any

from ...schemas.manifest import Manifest, Preprocessing
from ...schemas.protocols import Runner
from ..formats.tables.opening import runner_for
from ..formats.tables.tokenised_corpus import TokenisedTable
from ..runtime.files.overwriting import takes_overwrite
from ..runtime.files.paths import PathLike, as_path, given_paths
from ..runtime.runners.local import LocalRunner
from .additions import folder_to_extend, inherited_settings, plan_with_addition
from .data_output import DataOutput
from .prepared_text import prepare_table, prepare_text
from .request import CorpusLike, ExtractRequest
from .reusable_stages import PAIRS_STAGE
from .shards import write_shards
from .unit_shards import write_units
from .written_corpus import write_written_corpus


@takes_overwrite
def extract(
    corpus: CorpusLike = (),
    *,
    out: PathLike,
    target: PathLike | None = None,
    trees: PathLike | None = None,
    alignment: PathLike | None = None,
    source: PathLike | None = None,
    target_tags: PathLike | None = None,
    append: bool = False,
    runner: Runner | None = None,
    **settings: Any,
) -> Manifest:
    """Write the data folder, which every model trains from.

    `corpus` is files that hold both sides as written, or a table or a Spark DataFrame, which may
    have trees and links. Without trees the source is parsed, unless `parser` is "none". Without
    links the pairs are aligned. A stopped job resumes when it is called again, and a stage that no
    changed setting affects is kept. With `append` the pairs join those that `out` has. Other
    keywords are fields of `ExtractSettings` and `CorpusFileSettings`.
    """
    files = given_paths(
        trees=trees, target=target, alignment=alignment, source=source, target_tags=target_tags
    )
    out = as_path(out)
    base = folder_to_extend(out) if append else None
    request = ExtractRequest.read(corpus, files, settings, inherited_settings(base) if base else {})

    runner = runner_for(corpus, runner)
    stage_runner = runner or LocalRunner()  # parsing fits its own to the machine
    own_plan = request.plan(stage_runner)
    plan = plan_with_addition(base, own_plan) if base else own_plan
    folder = DataOutput(out, plan, request.paths, stage_runner, base)
    finished = folder.finished()
    if finished:
        return finished

    with folder.building():
        if folder.can_take_over(PAIRS_STAGE):
            folder.take_over(PAIRS_STAGE)
            counts = folder.earlier_counts
        else:
            counts = _write_pairs(request, Preprocessing.of(own_plan), folder, runner)
        if Preprocessing.of(plan).has_trees and not request.settings.no_units:
            write_units(folder, request.settings)
        return folder.publish(counts)


def _write_pairs(
    request: ExtractRequest, preprocessing: Preprocessing, folder: DataOutput, runner: Runner | None
) -> dict[str, Any]:
    """Write the pairs into the unfinished folder, with their trees and links. Gives the counts."""
    settings = request.settings
    if request.corpus is None:
        return write_shards(prepare_text(request.files, folder, settings, runner), folder, settings)
    if isinstance(request.corpus, TokenisedTable):
        table = prepare_table(request.corpus, folder, settings, runner)
        return write_shards(table, folder, settings)
    return write_written_corpus(request.corpus, preprocessing, folder, settings, runner)
