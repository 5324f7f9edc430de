"""`decode`: translations or n-best lists, from trees or text."""

import logging
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from typing import Any

from upath import UPath

from ...etl.runtime.files.output_names import check_output_name
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.overwriting import takes_overwrite
from ...etl.runtime.files.paths import PathLike, as_path, as_paths, given_paths
from ...etl.runtime.files.workspace import file_workspace
from ...etl.writing.preprocessing import load_preprocessor, with_recorded_defaults
from ...etl.writing.preprocessor import Finish
from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ...schemas.protocols import Feature, Runner, Stage
from ...schemas.settings import DecodeSettings, ParseSettings
from ..nbest.weights import check_weights_fit, read_weights
from ..scorers import Scorers
from .decoder import Decoder
from .rescored_search import RescoredSearch
from .rescorer import Rescorer
from .source_input import SourceInput, input_fingerprints, tree_readers
from .stages import decode_and_finish, decode_to_text, run_on_batches

log = logging.getLogger(__name__)


@takes_overwrite
def decode(
    *,
    tables: PathLike,
    out: PathLike,
    trees: PathLike | None = None,
    source: PathLike | None = None,
    model: PathLike | Iterable[PathLike] = (),
    weights: PathLike | None = None,
    rescore: PathLike | None = None,
    rescoring_weights: PathLike | None = None,
    runner: Runner | None = None,
    **settings: Any,
) -> None:
    """Write a translation for each sentence, or an n-best list if `nbest_size` is over 1.

    `source` is text, or `-` for standard input; it is parsed if it is raw or a model reads trees.
    `rescore` is a `best` model, which then searches the graph with the `rescoring_weights`.
    Other keywords are fields of `DecodeSettings`. The languages and the parser default to those
    that the tables record.
    """
    tables = as_path(tables)
    models = as_paths(model)
    out = as_path(out)
    check_output_name(out)
    job_settings = DecodeSettings().with_overrides(settings)
    finishes_text = job_settings.detokenize or job_settings.recase
    if finishes_text and job_settings.nbest_size > 1:
        raise DbicsError("a list's links count its tokens, so it is not detokenised or recased")
    if bool(rescore) != bool(rescoring_weights):
        raise DbicsError("--rescore and --rescoring-weights go together")
    files = given_paths(
        trees=trees, source=source, weights=weights, rescoring_weights=rescoring_weights
    )
    job_settings = with_recorded_defaults(DecodeSettings(), tables, named=settings)
    if job_settings.detokenize and not job_settings.target_language:
        raise DbicsError("--detokenize needs the target's language, such as --target-language en")
    preprocessor = load_preprocessor(tables)

    decoder = Decoder.load(tables, models, settings=job_settings, preprocessor=preprocessor)
    features: list[Feature] = list(decoder.features)
    rescorer = None
    if rescore:
        rescorer = Rescorer(
            Scorers.load(rescore), read_weights(files["rescoring_weights"]), job_settings.beam_width
        )
        _check_rescorer(rescorer, decoder)
        models += rescorer.scorers.folders
        features += rescorer.scorers.features
    source_input = SourceInput(
        trees=files.get("trees"),
        source=files.get("source"),
        parsing=job_settings.subset(ParseSettings),
        tree_readers=tree_readers(models, features),
    )
    search = RescoredSearch(_with_weights_file(decoder, files.get("weights")), rescorer)
    stage: Stage = partial(decode_to_text, search)
    parse = None
    if finishes_text:
        finish = Finish(job_settings.recase, job_settings.detokenize)
        if finish.recase and not preprocessor.knows_case:
            log.warning("the tables were built without --cased-text: only sentences get capitals")
        preprocessor = preprocessor.with_flags(source_input.reading, job_settings.target_language)
        stage = partial(decode_and_finish, search, preprocessor, finish)
        parse = preprocessor.parse_lines

    folders = [tables, *models]
    fingerprints = input_fingerprints(files, folders)
    plan = Manifest(kind="list", settings=asdict(job_settings), inputs=fingerprints)
    inputs = [*files.values(), *folders]
    with file_workspace(out, plan, inputs) as workspace, text_output(out) as file:
        for number, batches in enumerate(source_input.read(workspace.scratch, runner, parse)):
            for block in run_on_batches(stage, batches, workspace.scratch / str(number), runner):
                file.write(block["text"][0].as_buffer())
                file.flush()  # whoever writes to standard input may be waiting for this answer


def _check_rescorer(rescorer: Rescorer, decoder: Decoder) -> None:
    """Refuse a model that cannot search, and weights that do not fit both passes."""
    if not rescorer.searches_graph:
        (model,) = rescorer.scorers.folders
        raise DbicsError(f"{model} cannot search the graph, as best can: give it as --model")
    names = {name for name, _ in decoder.columns.used + rescorer.added_columns(decoder)}
    check_weights_fit(rescorer.weights, names)


def _with_weights_file(decoder: Decoder, path: UPath | None) -> Decoder:
    """The decoder with the weights of a file. It warns if there is none."""
    if path is None:
        log.warning("no --weights: these are untuned, and `dbics tune` finds better")
        return decoder
    decoder = decoder.with_weights(read_weights(path))
    check_weights_fit(decoder.weights, set(decoder.columns.untuned_weights))
    return decoder
