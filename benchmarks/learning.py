"""What learning gains on English-French text, and how long the command takes."""

import argparse
import re
import shutil
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from sacrebleu import corpus_bleu
from upath import UPath

from benchmarks import translation
from benchmarks.measuring import dbics, row
from dbics.scoring import Translator, learn
from dbics.scoring.system.system_files import SystemFiles
from tests import settings
from tests.plain import files
from tests.writing import write

BLOCK = 50  # sentences that are translated before their references are learnt
TIMED_PAIRS = 200
MANY_PAIRS = 20_000
NEAR_PAIRS = 500
NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]+(?= )")


def translate_in_blocks(translator, sources, references):
    """The translations, each made with the references of all the blocks before its own."""
    translations = []
    for start in range(0, len(sources), BLOCK):
        block = slice(start, start + BLOCK)
        translations += translator.translate(sources[block])
        translator.learn(sources[block], references[block])
    return translations


def compare_bleu(system, sources, references):
    """Print the BLEU of a system that does not learn, and of one that does."""
    translator = Translator(system)
    static = corpus_bleu(translator.translate(sources), [references]).score
    learning = corpus_bleu(translate_in_blocks(translator, sources, references), [references]).score
    row("BLEU without learning", f"{static:.2f}")
    row(f"BLEU, learning after every {BLOCK}", f"{learning:.2f} ({learning - static:+.2f})")


def time_command(system, sources, references):
    """Print what `dbics learn` takes, with its start."""
    sides = {}
    for flag, lines in {"source": sources, "target": references}.items():
        text = "".join(f"{line}\n" for line in lines[:TIMED_PAIRS])
        sides[flag] = write(system.parent / flag, text)
    learn(system=system, withdraw_all=True)
    cost = dbics("learn", system=system, **sides)
    row(f"Learning {TIMED_PAIRS} pairs", cost, f"{cost.processor_seconds:.2f} s of processor time")


def time_many_pairs(system):
    """Print what loading takes with many learnt pairs and with none, and what one more takes."""
    sources, targets = (
        list(islice(files.lines(path), MANY_PAIRS + 1)) for path in translation.sides().values()
    )
    learn(system=system, withdraw_all=True)
    translator, with_none = translation.timed(lambda: Translator(system))
    translator.learn(sources[:-1], targets[:-1])
    translator, with_many = translation.timed(lambda: Translator(system))
    _, one_more = translation.timed(lambda: translator.learn(sources[-1:], targets[-1:]))
    row(f"Loading with {MANY_PAIRS:,} learnt pairs", f"{with_many:.1f} s")
    row("Loading with none", f"{with_none:.1f} s")
    row("Learning one more pair", f"{one_more:.1f} s")


def pairs_with_other_names():
    """Training pairs that copy a name, each with the name of the one before it in its place."""
    found = []
    for source, target in zip(*map(files.lines, translation.sides().values()), strict=True):
        names = [name for name in NAME.findall(source) if f" {name} " in target]
        if names:
            found.append((source, target, names[0]))
    for (_, _, other_name), (source, target, name) in pairwise(found):
        if other_name != name:
            yield source.replace(name, other_name), target.replace(name, other_name)


def compare_near_matches(system):
    """Print the BLEU of sentences that are nearly in the memory, without it and with it."""
    sources, references = zip(*islice(pairs_with_other_names(), NEAR_PAIRS), strict=True)
    whole = SystemFiles.open(UPath(system))
    for name, parts in {"without": replace(whole, memory=None), "with": whole}.items():
        score = corpus_bleu(Translator(parts).translate(sources), [references]).score
        row(f"BLEU with a name changed, {name} near matches", f"{score:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", type=Path, help="built from en-fr/train; a copy of it learns")
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    arguments = parser.parse_args()
    folder = settings.data() / "en-fr"
    sources = list(files.lines(folder / f"{arguments.part}.en"))
    references = list(files.lines(folder / f"{arguments.part}.fr"))
    with TemporaryDirectory() as work:
        system = shutil.copytree(arguments.system, Path(work, "system"))
        learn(system=system, withdraw_all=True)
        compare_near_matches(system)
        compare_bleu(system, sources, references)
        time_command(system, sources, references)
        time_many_pairs(system)


if __name__ == "__main__":
    main()
