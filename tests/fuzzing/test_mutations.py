"""Damage to one line of a corpus costs that line alone, and the refusal names it."""

import random

import pytest
from upath import UPath

from dbics.etl.formats.corpora.reader import CorpusReader, SidesReader
from dbics.schemas import InputError
from dbics.schemas.corpus_settings import CorpusFileSettings
from tests.fuzzing.mutation import mutated
from tests.fuzzing.run import READERS, try_case
from tests.stored.samples import ARCHIVES, unpacked
from tests.writing import write

PAIRS = [(f"day {number}", f"journée {number}") for number in range(7)]
VICTIM = 3  # the index of the pair whose line is damaged
SOUND = ("", "empty", "untranslated", "other placeholders")  # what a line without a fault may be
LINES = {
    "a.tsv": "{}\t{}\n",
    "a.csv": "{},{}\n",
    "a.jsonl": '{{"en": "{}", "fr": "{}"}}\n',
    "a.fr": "{1}\n",
}


def read(path, skip_bad):
    settings = CorpusFileSettings(source_language="en", target_language="fr", skip_bad=skip_bad)
    if path.suffix != ".fr":
        return list(CorpusReader([path], settings).entries())
    source = write(path.with_suffix(".en"), "".join(f"{source}\n" for source, _ in PAIRS))
    return list(SidesReader([UPath(source), path], settings).entries())


@pytest.mark.parametrize("name", LINES)
def test_a_damaged_line_is_named_or_skipped_and_the_others_stay(tmp_path, name):
    refusals = 0
    for seed in range(150):
        lines = [LINES[name].format(*pair).encode() for pair in PAIRS]
        lines[VICTIM] = mutated(lines[VICTIM], random.Random(seed)).replace(b"\n", b"") + b"\n"
        path = UPath(write(tmp_path / name, b"".join(lines)))
        fault = None
        try:
            read(path, skip_bad=False)
        except InputError as error:
            fault = error.reason
            refusals += 1
            assert (error.path, error.line) == (str(path), VICTIM + 1), lines
        if fault == "unclosed quote":  # which is never skipped
            continue
        entries = [entry for _, entry in read(path, skip_bad=True)]
        damaged = entries.pop(VICTIM)
        assert damaged.omission == fault if fault else damaged.omission in SOUND, lines
        assert [entry[1:3] for entry in entries] == PAIRS[:VICTIM] + PAIRS[VICTIM + 1 :], lines
    assert refusals


def test_the_fuzzer_starts_from_files_that_are_read(tmp_path):
    sample = unpacked(ARCHIVES[-1], tmp_path)
    assert [name for name in READERS if not try_case(name, 0, sample)] == []
