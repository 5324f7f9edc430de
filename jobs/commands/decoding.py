"""The commands that run the phrase-based decoder, and tune weights for it or for a list."""

from typing import Annotated, Any

from ...etl.runtime.command_line import (
    RunnerFlag,
    file_flag,
    folder_flag,
    runner_named,
    with_settings,
)
from ...schemas.settings import DecoderTuneSettings, DecodeSettings, TuneSettings
from .shared_flags import (
    TABLES_HELP,
    CandidatesFlag,
    CandidatesSystemFlag,
    CombineFlag,
    ExtraValues,
    ReferencesFlag,
)

TreesFlag = Annotated[str | None, file_flag("The trees of the sentences to translate.")]
SourceFlag = Annotated[str | None, file_flag("Or their text; - is standard input.")]
SearchModelsFlag = Annotated[list[str] | None, folder_flag("A model for the search. It repeats.")]


@with_settings(DecodeSettings)
def decode(
    tables: Annotated[str, folder_flag(TABLES_HELP)],
    trees: TreesFlag = None,
    source: SourceFlag = None,
    model: SearchModelsFlag = None,
    weights: Annotated[str | None, file_flag("Weights from tune, or a moses.ini.")] = None,
    rescore: Annotated[str | None, folder_flag("A best model, to search the graph.")] = None,
    rescoring_weights: Annotated[str | None, file_flag("The weights of that search.")] = None,
    out: Annotated[
        str, file_flag("The translations or the list; by default standard output.")
    ] = "-",
    runner: RunnerFlag = "local",
    more: ExtraValues = None,
    **settings: Any,
) -> None:
    """Translate, with the models inside the search."""
    from ... import scoring

    scoring.decode(
        tables=tables,
        trees=trees,
        source=source,
        model=(model or []) + (more or []),
        weights=weights,
        rescore=rescore,
        rescoring_weights=rescoring_weights,
        out=out,
        runner=runner_named(runner),
        **settings,
    )


@with_settings(DecoderTuneSettings, TuneSettings)
def tune(
    reference: ReferencesFlag,
    out: Annotated[str, file_flag("The weights, as in a moses.ini.")],
    nbest: Annotated[str | None, file_flag("An n-best list.")] = None,
    init: Annotated[str | None, file_flag("Weights to start from.", "--init", "--weights")] = None,
    candidates: CandidatesFlag = None,
    system: CandidatesSystemFlag = None,
    combine: CombineFlag = False,
    tables: Annotated[str | None, folder_flag("Or tables to decode with.")] = None,
    trees: TreesFlag = None,
    source: SourceFlag = None,
    model: SearchModelsFlag = None,
    runner: RunnerFlag = "local",
    more: ExtraValues = None,
    **settings: Any,
) -> None:
    """Find the weights that give the best BLEU, for a list, candidates or the decoder."""
    from ... import scoring
    from ...etl.runtime.files.paths import as_path

    references = list(reference)
    models = list(model or [])
    for value in more or []:  # both flags repeat, and only a model is a folder
        if as_path(value).is_dir():
            models.append(value)
        else:
            references.append(value)
    scoring.tune(
        reference=references,
        out=out,
        nbest=nbest,
        init=init,
        candidates=candidates,
        system=system,
        combine=combine,
        tables=tables,
        trees=trees,
        source=source,
        model=models,
        runner=runner_named(runner),
        **settings,
    )
