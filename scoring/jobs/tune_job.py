"""`tune`: feature weights that raise BLEU on a development set."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

from upath import UPath

from ...etl.runtime.files.paths import PathLike, as_path, as_paths, check_not_an_input, given_paths
from ...etl.runtime.files.workspace import file_workspace
from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.settings import DecoderTuneSettings, ParseSettings, TuneSettings
from ..decoding.decoder import Decoder
from ..decoding.source_input import (
    SourceInput,
    input_fingerprints,
    tree_readers,
    with_recorded_preprocessing,
)
from ..evaluation.bleu import References
from ..evaluation.references import read_parallel_lines, references_by_sentence
from ..nbest.weights import Weights, check_weights_match, read_weights, write_weights
from ..tuning.decoded_pool import PoolDecoder
from ..tuning.decoder_tuning import tune_by_decoding
from ..tuning.list_pool import read_pool
from ..tuning.optimising import tune_pool
from .candidates_job import CandidatesJob


def tune(
    *,
    reference: PathLike | Iterable[PathLike],
    out: PathLike,
    nbest: PathLike | None = None,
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
    `DecoderTuneSettings`.

    Given a `system` and another engine's `candidates`, the weights are for reranking those, or
    with `combine` for combining them.
    """
    reference_files = as_paths(reference)
    models = as_paths(model)
    out = as_path(out)
    files = given_paths(nbest=nbest, init=init, trees=trees, source=source, candidates=candidates)
    files |= {f"reference{number}": path for number, path in enumerate(reference_files)}
    if system or candidates or combine:
        is_clear = bool(system and candidates) and not any([nbest, tables, trees, models, runner])
    elif nbest:
        is_clear = not any([tables, trees, source, models, runner])
    else:
        is_clear = bool(tables)
    if not is_clear:
        raise DbicsError(
            "give either --nbest, or --tables with the decoder's other inputs, "
            "or --system and --candidates"
        )
    if not reference_files:
        raise DbicsError("tuning needs at least one reference")
    check_not_an_input(out, files.values())
    initial_weights = read_weights(files["init"]) if init else {}
    reference_lines = references_by_sentence(read_parallel_lines(reference_files))

    if system:
        job = CandidatesJob(
            system=as_path(system),
            candidates=files["candidates"],
            out=out,
            source=files.get("source"),
            weights=files.get("init"),
        )
        return job.tune(reference_lines, combine, settings)
    if tables:
        return _tune_decoder(
            tables=as_path(tables),
            models=models,
            files=files,
            reference_lines=reference_lines,
            initial_weights=initial_weights,
            out=out,
            overrides=settings,
            runner=runner,
        )
    list_settings = TuneSettings().with_overrides(settings)
    pool = read_pool(files["nbest"], References(reference_lines, list_settings.tokenize))
    weights = tune_pool(pool, initial_weights, list_settings, origin=str(nbest))
    write_weights(out, weights)
    return weights


def _tune_decoder(
    *,
    tables: UPath,
    models: Sequence[UPath],
    files: dict[str, UPath],
    reference_lines: Sequence[Sequence[str]],
    initial_weights: Weights,
    out: UPath,
    overrides: dict[str, Any],
    runner: Runner | None,
) -> Weights:
    """Tune a decoder in a workspace that a rerun takes up, and write and return its weights.

    `files` holds all the input files by role, and `overrides` the settings that the user named.
    """
    settings = DecoderTuneSettings().with_overrides(overrides)
    settings = with_recorded_preprocessing(settings, tables, named=overrides)
    decoder = Decoder.load(tables, models, settings=settings)
    start = _starting_weights(decoder, initial_weights)
    source_input = SourceInput(
        trees=files.get("trees"),
        source=files.get("source"),
        parsing=settings.subset(ParseSettings),
        tree_readers=tree_readers(models, decoder.features),
    )

    folders = [tables, *models]
    fingerprints = input_fingerprints(files, folders)
    plan = Manifest(kind="weights", settings=asdict(settings), inputs=fingerprints)
    with file_workspace(out, plan, [*files.values(), *folders]) as workspace:
        pool_decoder = PoolDecoder(
            decoder=decoder,
            batches=list(chain.from_iterable(source_input.read(workspace.scratch, runner))),
            references=References(reference_lines, settings.tokenize),
            spool=workspace.scratch / "spool",
            runner=runner,
        )
        weights = tune_by_decoding(pool_decoder.decode, start, settings, workspace)
        write_weights(out, weights)
    return weights


def _starting_weights(decoder: Decoder, initial_weights: Weights) -> Weights:
    """Weights for each of the decoder's features: the user's where given, and else the untuned."""
    untuned = decoder.columns.untuned_weights
    if initial_weights:
        check_weights_match(initial_weights, set(untuned))
        decoder.columns.weight_vector(initial_weights)  # refuses a wrong number of values
    return {name: initial_weights.get(name, untuned[name]) for name in untuned}
