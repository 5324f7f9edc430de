"""`explain`: why a model prefers one of a user's translations of a sentence."""

from collections.abc import Iterable
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.readers.blocks import LineBlock
from ...etl.runtime.files.parquet import as_batch
from ...etl.runtime.files.paths import PathLike, as_path, check_not_an_input, given_paths
from ...etl.text.spelling import escape, unescape
from ...schemas.errors import DbicsError
from ...schemas.ragged import Ragged
from ...schemas.settings import ParseSettings
from ..features.loading import load_feature
from ..hypotheses import HypothesisReader
from ..inputs import SourceInput
from ..nbest.layout import Layout
from ..nbest.lists import NbestBlock
from ..reports.pages import write_page
from ..sources import SourceSentences
from .units import Explanation, explain_sentence

_MOST_CANDIDATES = 50


def explain(
    *,
    model: PathLike,
    candidate: str | Iterable[str],
    trees: PathLike | None = None,
    source: PathLike | None = None,
    sentence: int = 0,
    text: str | None = None,
    out: PathLike | None = None,
    target_language: str = "en",
    **settings: Any,
) -> Explanation:
    """Score each candidate's units, and write them as a page if `out` is given.

    The sentence is number `sentence`, from 0, of `trees` or `source`; or it is `text` itself.
    Other keywords are fields of `ParseSettings`.
    """
    parsing, folder = ParseSettings().with_overrides(settings), as_path(model)
    files = given_paths(trees=trees, source=source)
    if bool(files) == bool(text):
        raise DbicsError("give the sentence as --text, or in the file --trees or --source")
    if out:
        check_not_an_input(as_path(out), [*files.values(), folder])
    entries = _as_list([candidate] if isinstance(candidate, str) else list(candidate))
    feature = load_feature(folder)
    with TemporaryDirectory() as name:
        if text:
            files["source"] = UPath(name, "--text")
            files["source"].write_bytes(_line(text))
        given = SourceInput(files.get("trees"), files.get("source"), parsing, needs_trees=True)
        batches = [batch for group in given.read(UPath(name), None) for batch in group]
    if not 0 <= sentence < (count := sum(map(len, batches))):
        raise DbicsError(f"there is no sentence {sentence}: there are {count}, counted from 0")

    tree = as_batch(pa.Table.from_batches(batches)).take([sentence])
    heads = Ragged.from_arrow(tree["heads"])
    sources = SourceSentences(tree, heads.with_values(heads.positions()))
    reader = HypothesisReader.for_models(entries, sources, [folder], True, target_language)
    explanation = explain_sentence(reader.read(entries), np.arange(len(entries)), feature)
    if out:
        write_page(as_path(out), "explanation.html", explanation=explanation, model=folder.name)
    return explanation


def _as_list(candidates: list[str]) -> NbestBlock:
    if not 1 <= len(candidates) <= _MOST_CANDIDATES or not all(map(str.strip, candidates)):
        raise DbicsError(f"give from 1 to {_MOST_CANDIDATES} candidates, none of them empty")
    lines = b"".join(_line(f"0 ||| {escape(unescape(text))} ||| 0 ||| 0") for text in candidates)
    return NbestBlock(
        LineBlock.of_lines("candidate", 1, lines), Layout(("features", "total"), "bare", False)
    )


def _line(text: str) -> bytes:
    """Bytes of an argument that were not UTF-8 come back, for the reader to refuse."""
    return text.replace("\n", " ").replace("\r", " ").encode(errors="surrogateescape") + b"\n"
