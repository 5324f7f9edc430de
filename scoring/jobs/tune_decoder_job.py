"""`tune` for the decoder, which decodes the development set and optimises in rounds."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

from upath import UPath

from ...etl.runtime.files.paths import given_paths
from ...etl.runtime.files.workspace import file_workspace
from ...etl.writing.preprocessing import with_recorded_defaults
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.settings import DecoderTuneSettings, ParseSettings
from ..decoding.decoder import Decoder
from ..decoding.source_input import (
    SourceInput,
    input_fingerprints,
    tree_readers,
)
from ..evaluation.bleu import References
from ..nbest.weights import Weights, check_weights_match, write_weights
from ..tuning.decoded_pool import PoolDecoder
from ..tuning.decoder_tuning import tune_by_decoding
from .tuning_input import TuningInput


def tune_decoder(
    *,
    tables: UPath,
    models: Sequence[UPath],
    dev: TuningInput,
    out: UPath,
    overrides: dict[str, Any],
    runner: Runner | None,
    trees: UPath | None = None,
    source: UPath | None = None,
) -> Weights:
    """Tune a decoder in a workspace that a rerun takes up, and write and return its weights.

    `overrides` are the fields of `DecoderTuneSettings` that the user named.
    """
    settings = with_recorded_defaults(DecoderTuneSettings(), tables, named=overrides)
    decoder = Decoder.load(tables, models, settings=settings)
    start = _starting_weights(decoder, dev.initial_weights)
    source_input = SourceInput(
        trees=trees,
        source=source,
        parsing=settings.subset(ParseSettings),
        tree_readers=tree_readers(models, decoder.features),
    )

    files = given_paths(trees=trees, source=source) | dev.files
    folders = [tables, *models]
    fingerprints = input_fingerprints(files, folders)
    plan = Manifest(kind="weights", settings=asdict(settings), inputs=fingerprints)
    with file_workspace(out, plan, [*files.values(), *folders]) as workspace:
        pool_decoder = PoolDecoder(
            decoder=decoder,
            batches=list(chain.from_iterable(source_input.read(workspace.scratch, runner))),
            references=References(dev.references, settings.tokenize),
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
