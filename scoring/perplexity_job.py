"""`perplexity`: how well a language model predicts a text."""

import math

from ..etl.readers.blocks import LineBlock, read_blocks
from ..etl.runtime.files.manifests import verify_folder
from ..etl.runtime.files.paths import PathLike, as_path
from ..etl.runtime.runners.threads import ordered_map
from ..etl.text.spelling import normalised
from ..schemas.errors import DbicsError
from ..training.sequences.labels import Labels
from ..training.sequences.sequencer import Sequences
from .features.counted import CountedFeature

_BLOCK_LINES = 20_000


def perplexity(*, model: PathLike, text: PathLike) -> dict[str, float]:
    """The perplexity of an `lm`, over tokens that include each line's end and the unknown words."""
    folder = as_path(model)
    manifest = verify_folder(folder, "model")
    if manifest.settings["model"] != "lm":
        raise DbicsError(f"{folder} holds {manifest.settings['model']}, and perplexity needs an lm")
    feature = CountedFeature(folder, manifest)
    (lm,) = feature.models

    def totals(block: LineBlock) -> tuple[float, int, int]:
        block.require_utf8()
        words = normalised(block.lines.tokenised(), feature.keep_case)
        ids, unknown = lm.encode(Sequences([Labels.of(words)], words.codes.offsets))
        return lm.table.score(ids).sum(), len(ids.values) + ids.row_count, int(unknown.sum())

    parts = list(ordered_map(totals, read_blocks(as_path(text), _BLOCK_LINES)))
    if not parts:
        raise DbicsError(f"{text} is empty")
    log_p, tokens, unknown = map(sum, zip(*parts, strict=True))
    return {"perplexity": math.exp(-log_p / tokens), "tokens": tokens, "unknown": unknown}
