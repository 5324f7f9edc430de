"""What learning gains on English-French text, and how long the command takes."""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from sacrebleu import corpus_bleu

from benchmarks.measuring import dbics, row
from dbics.scoring import Translator, learn
from tests import settings
from tests.plain import files
from tests.writing import write

BLOCK = 50  # sentences that are translated before their references are learnt
TIMED_PAIRS = 200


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
        compare_bleu(system, sources, references)
        time_command(system, sources, references)


if __name__ == "__main__":
    main()
