"""`learn`: adds a corpus's pairs to a system in place, or withdraws them."""

from collections.abc import Iterable
from typing import Any

from ...etl.formats.corpora.omissions import Pair, describe_omissions
from ...etl.formats.corpora.reader import CorpusReader, open_corpus
from ...etl.runtime.files.paths import PathLike, as_path, as_paths, given_paths
from ...etl.text.languages import primary_language
from ...schemas.corpus_settings import CorpusFileSettings
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_LEARNT_PAIRS
from ...schemas.manifest import Preprocessing
from ..system.system_files import LEARNT_PAIRS, SystemFiles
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
    files = SystemFiles.open(folder)
    learnt_file = LearntFile(folder / LEARNT_PAIRS, PairAnalyser(files))
    if withdraw_all:
        return {"withdrawn": learnt_file.withdraw_all()}

    corpus_settings = system_corpus_settings(settings, files.preprocessing())
    reader = open_corpus(paths, sides, corpus_settings)
    pairs = _read_pairs(reader)
    counts = {"pairs": len(pairs), "left_out": dict(reader.left_out)}
    if withdraw:
        return counts | {"withdrawn": learnt_file.withdraw(pairs)}
    return counts | {"stored": learnt_file.add(pairs)}


def system_corpus_settings(
    given: dict[str, Any], preprocessing: Preprocessing
) -> CorpusFileSettings:
    """The settings for reading the corpus. A language may be a variety of the system's own."""
    settings = CorpusFileSettings().with_overrides(given)
    languages = {}
    for side in ("source_language", "target_language"):
        own = getattr(preprocessing, side)
        language = getattr(settings, side) or own
        if own and primary_language(language) != primary_language(own):
            raise DbicsError(f"the system's {side.replace('_', ' ')} is {own}, not {language}")
        languages[side] = language
    return settings.with_overrides(languages)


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
