"""Each word's commonest casing, which turns lower-cased translations back into cased ones."""

import re
from collections import Counter

import pyarrow as pa
from upath import UPath

from ...schemas.arrow import CASES
from ..readers.blocks import read_lines
from ..runtime.files.parquet import read_batch, write_batch
from ..text.spelling import unescape

_FILE = "cases.parquet"
_WORD = re.compile(r"\w+")
_SENTENCE_START = re.compile(r"(?:^|[.!?]\s)\W{0,99}(\w+)")


def save_cases(text: UPath, folder: UPath) -> None:
    """From raw or tokenised text. A sentence's first word is no evidence, and is passed over."""
    counts: Counter[str] = Counter()
    for line in read_lines(text):
        counts.update(_WORD.findall(_SENTENCE_START.sub(" ", unescape(line))))
    commonest = {word.lower(): word for word, _ in reversed(counts.most_common())}
    cased = {word: form for word, form in commonest.items() if word != form}
    write_batch(folder / _FILE, pa.record_batch([[*cased], [*cased.values()]], CASES))


def load_cases(folder: UPath) -> dict[str, str] | None:
    if not (folder / _FILE).is_file():
        return None
    return dict(zip(*read_batch(folder / _FILE).to_pydict().values(), strict=True))


def recased(line: str, cases: dict[str, str]) -> str:
    """Of unescaped text. A word that has capitals keeps them."""

    def capitalised(match: re.Match[str]) -> str:
        word = match[1]
        return match[0].removesuffix(word) + (word.capitalize() if word.islower() else word)

    return _SENTENCE_START.sub(capitalised, _WORD.sub(lambda m: cases.get(m[0], m[0]), line))
