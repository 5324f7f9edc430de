"""A recaser: each word's commonest casing, which restores capitals to lower-cased translations."""

import re
from collections import Counter

import pyarrow as pa
from upath import UPath

from ...schemas.arrow import CASES
from ..formats.escapes import unescape
from ..formats.lines.blocks import read_lines
from ..runtime.files.parquet import read_batch, write_batch

_CASES_FILE = "cases.parquet"
_WORD = re.compile(r"\w+")
# A line's start or a sentence's end, any opening punctuation, and the first word as group 1. The
# bound on the punctuation keeps a search linear in the line's length.
_SENTENCE_START = re.compile(r"(?:^|[.!?]\s)\W{0,99}(\w+)")


def save_cases(text: UPath, folder: UPath) -> None:
    """Find each word's commonest casing in raw or tokenised text, and save those with capitals.

    A sentence's first word is no evidence, and is passed over.
    """
    counts: Counter[str] = Counter()
    for line in read_lines(text):
        without_first_words = _SENTENCE_START.sub(" ", unescape(line))
        counts.update(_WORD.findall(without_first_words))

    commonest_forms = {}
    for form, _ in reversed(counts.most_common()):  # a commoner form overwrites a rarer one
        commonest_forms[form.lower()] = form
    cases = {word: form for word, form in commonest_forms.items() if word != form}
    write_batch(folder / _CASES_FILE, pa.record_batch([list(cases), list(cases.values())], CASES))


def load_cases(folder: UPath) -> dict[str, str] | None:
    """The cased form of each lower-case word, or None if the tables folder has no casings."""
    path = folder / _CASES_FILE
    if not path.is_file():
        return None
    cases = read_batch(path)
    return dict(zip(cases["word"].to_pylist(), cases["cased"].to_pylist(), strict=True))


def recase(line: str, cases: dict[str, str]) -> str:
    """A line of unescaped text with its words' usual capitals, and one at each sentence's start.

    A word that has capitals keeps them.
    """
    with_cased_words = _WORD.sub(lambda word: cases.get(word[0], word[0]), line)
    return _SENTENCE_START.sub(_capitalise_first_word, with_cased_words)


def _capitalise_first_word(sentence_start: re.Match[str]) -> str:
    """The text of a _SENTENCE_START match, with its word capitalised if it is all lower case."""
    word = sentence_start[1]
    if not word.islower():
        return sentence_start[0]
    return sentence_start[0].removesuffix(word) + word.capitalize()
