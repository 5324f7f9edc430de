"""`rescore`, `rerank` and `tune`, which do no work but to choose a job by their arguments.

| Given                 | `rescore`            | `rerank`             | `tune`               |
|-----------------------|----------------------|----------------------|----------------------|
| `nbest`               | `rescore_list`       | `rerank_list`        | `tune_list`          |
| that, and a table out |                      | `rerank_table`       |                      |
| `system`, `candidates`| `rescore_candidates` | `rerank_candidates`  | `tune_for_reranking` |
| those and `combine`   |                      | `combine_candidates` | `tune_for_combining` |
| `tables`              |                      |                      | `tune_decoder`       |
"""

from collections.abc import Iterable
from functools import partial
from typing import Any

from ...etl.formats.tables.opening import TableLike
from ...etl.runtime.files.output_names import JSON_SUFFIXES, check_output_name, names_parquet
from ...etl.runtime.files.overwriting import takes_overwrite
from ...etl.runtime.files.paths import PathLike, as_path, as_paths, given_paths
from ...etl.runtime.files.replacing import check_output
from ...schemas.errors import DbicsError
from ...schemas.protocols import Runner
from ..nbest.given_list import GivenList
from ..nbest.weights import Weights
from .candidates_job import (
    CandidateFiles,
    combine_candidates,
    rerank_candidates,
    rescore_candidates,
)
from .rerank_list_job import rerank_list, rerank_table
from .rescore_list_job import rescore_list
from .tune_candidates_job import tune_for_combining, tune_for_reranking
from .tune_decoder_job import tune_decoder
from .tune_list_job import tune_list
from .tuning_input import TuningInput


@takes_overwrite
def rescore(
    *,
    nbest: TableLike | None = None,
    trees: PathLike | None = None,
    model: PathLike | Iterable[PathLike] = (),
    out: PathLike,
    source: PathLike | None = None,
    realign: bool = False,
    skip_fit_check: bool = False,
    target_language: str | None = None,
    runner: Runner | None = None,
    system: PathLike | None = None,
    candidates: PathLike | None = None,
    device: str = "auto",
) -> list[str]:
    """Append the features of one model or several to each line. Returns their names.

    `source` is the text that the decoder read. It is enough by itself if no model needs trees.
    Beside `trees` it is checked against them, and is needed if the list's links count its
    subwords. `realign` ignores the list's links. `skip_fit_check` scores a list that seems to be
    of other sentences or in another language. `target_language` is for a list that is not
    tokenised: by default the model's own. An `out` that ends in `.parquet` is a table.

    `nbest` may be a table, or a Spark DataFrame, which may hold its own source. `out` is then a
    table with the same rows and columns, and a column for each feature.

    A `system` and another engine's `candidates` may stand for the models and the list.
    """
    folders = as_paths(model)
    if nbest is not None and not (system or candidates):
        return rescore_list(
            nbest=GivenList(nbest, runner),
            **given_paths(trees=trees, source=source),
            folders=folders,
            out=as_path(out),
            realign=realign,
            skip_fit_check=skip_fit_check,
            target_language=target_language,
            device=device,
        )
    if system and candidates and nbest is None and not (folders or trees):
        paths = given_paths(system=system, candidates=candidates, source=source)
        return rescore_candidates(CandidateFiles(**paths), as_path(out), device, runner)
    raise DbicsError("give either --nbest and --model, or --system and --candidates")


@takes_overwrite
def rerank(
    *,
    nbest: TableLike | None = None,
    weights: PathLike | None = None,
    out: PathLike,
    source: PathLike | None = None,
    whole_words: bool = False,
    system: PathLike | None = None,
    candidates: PathLike | None = None,
    combine: bool = False,
    json: bool = False,
    glossary: PathLike | None = None,
    device: str = "auto",
    runner: Runner | None = None,
) -> dict[str, int]:
    """Write each source sentence's best hypothesis or candidate, a line each and in order.

    Give an `nbest` list and its `weights`, or a `system` and another engine's `candidates`. Returns
    the numbers of `sentences`, and of those that are `absent` because nothing translates them.
    With `combine` and `json` a line is a JSON object that gives each edit and its reason.
    If `nbest` is a table and `out` ends in `.parquet`, that gets each sentence's best row.
    """
    if json and not combine:
        raise DbicsError("--json shows the edits of --combine, which is not given")
    paths = given_paths(source=source, weights=weights)
    if nbest is not None and weights and not (system or candidates or combine or glossary):
        given = GivenList(nbest, runner)
        if given.table and names_parquet(as_path(out)):
            if source or whole_words:
                raise DbicsError("--source and --whole-words are for an output that is text")
            return rerank_table(nbest=given, **paths, out=as_path(out))
        check_output_name(as_path(out))
        return rerank_list(nbest=given, **paths, out=as_path(out), whole_words=whole_words)
    check_output_name(as_path(out), *(JSON_SUFFIXES if json else []))
    if system and candidates and nbest is None and not whole_words:
        paths |= given_paths(system=system, candidates=candidates, glossary=glossary)
        job = partial(combine_candidates, as_json=json) if combine else rerank_candidates
        return job(CandidateFiles(**paths), as_path(out), device, runner)
    raise DbicsError("give either --nbest and --weights, or --system and --candidates")


@takes_overwrite
def tune(
    *,
    reference: PathLike | Iterable[PathLike],
    out: PathLike,
    nbest: TableLike | None = None,
    init: PathLike | None = None,
    tables: PathLike | None = None,
    trees: PathLike | None = None,
    source: PathLike | None = None,
    model: PathLike | Iterable[PathLike] = (),
    runner: Runner | None = None,
    system: PathLike | None = None,
    candidates: PathLike | None = None,
    combine: bool = False,
    **settings: Any,
) -> Weights:
    """Write weights for a list, or for the decoder with these tables and models, and return them.

    The search starts from `init`; or else from weights that give the list's own totals, or from
    the decoder's untuned ones. Other keywords are fields of `TuneSettings` or, with `tables`, of
    `DecoderTuneSettings`. The `reference` of a list that is a table may be a table too.

    Given a `system` and another engine's `candidates`, the weights are for reranking those, or
    with `combine` for combining them.
    """
    out = as_path(out)
    check_output_name(out)
    models = as_paths(model)
    references = as_paths(reference)
    paths = given_paths(
        tables=tables, trees=trees, source=source, system=system, candidates=candidates
    )
    start = as_path(init) if init else None
    if nbest is not None and not (paths or models or combine):
        given = GivenList(nbest, runner)
        return tune_list(
            nbest=given, references=references, init=start, out=out, overrides=settings
        )
    check_output(out, [*paths.values(), *references, start])

    for_decoder = tables or trees or models or runner
    for_candidates = system or candidates or combine
    if tables and nbest is None and not for_candidates:
        dev = TuningInput.read(references, start)
        return tune_decoder(
            **paths, models=models, dev=dev, out=out, overrides=settings, runner=runner
        )
    if system and candidates and nbest is None and not for_decoder:
        job = tune_for_combining if combine else tune_for_reranking
        return job(CandidateFiles(**paths), TuningInput.read(references, start), out, settings)
    raise DbicsError(
        "give either --nbest, or --tables with the decoder's other inputs, "
        "or --system and --candidates"
    )
