"""`learn`: adds a corpus's pairs to a system in place, or withdraws them."""

from collections.abc import Iterable
from typing import Any

from ...etl.formats.corpora.omissions import Pair, describe_omissions
from ...etl.formats.corpora.reader import CorpusReader, open_corpus
from ...etl.runtime.files.paths import PathLike, as_path, as_paths, given_paths
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_LEARNT_PAIRS
from ..system.corpus_settings import system_corpus_settings
from ..system.system import System
from ..system.system_files import LEARNT_PAIRS
from .learnt_file import LearntFile, clean_pairs
from .learnt_pair import PairAnalyser

_BATCH_PAIRS = 10_000


def learn(
    corpus: PathLike | Iterable[PathLike] = (),
    *,
    system: PathLike,
    source: PathLike | None = None,
    target: PathLike | None = None,
    withdraw: bool = False,
    withdraw_all: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Add the pairs of a corpus, or of its two sides, to the folder `system`. Returns the counts.

    With `withdraw` it removes those pairs instead, and with `withdraw_all` every learnt pair.
    Other keywords are fields of `CorpusFileSettings`, whose languages are the system's by default.
    """
    paths = as_paths(corpus)
    sides = given_paths(source=source, target=target)
    if withdraw_all and (paths or sides):
        raise DbicsError("--withdraw-all takes no pairs; withdraw a corpus's with --withdraw")
    folder = as_path(system)
    loaded = System.open(folder)
    learnt_file = LearntFile(folder / LEARNT_PAIRS, PairAnalyser(loaded))
    if withdraw_all:
        return {"withdrawn": learnt_file.withdraw_all()}

    corpus_settings = system_corpus_settings(settings, loaded)
    reader = open_corpus(paths, sides, corpus_settings)
    pairs = _read_pairs(reader)
    counts = {"pairs": len(pairs), "left_out": dict(reader.left_out)}
    if withdraw:
        return counts | {"withdrawn": learnt_file.withdraw(pairs)}
    return counts | {"stored": learnt_file.add(pairs)}


def _read_pairs(reader: CorpusReader) -> list[Pair]:
    """All of a corpus's pairs. One that is empty, or that only `build` can take, is refused."""
    sources: list[str] = []
    targets: list[str] = []
    for batch in reader.batches(_BATCH_PAIRS):
        sources += batch["source"].to_pylist()
        targets += batch["target"].to_pylist()
        if len(sources) > MAX_LEARNT_PAIRS:
            raise DbicsError(f"learn takes at most {MAX_LEARNT_PAIRS:,} pairs: give them to build")
    if not sources:
        reasons = describe_omissions(reader.left_out)
        raise DbicsError(f"{reader.paths[0]} gives no pairs (left out: {reasons})")
    return clean_pairs(sources, targets)
