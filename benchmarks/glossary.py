"""What a glossary of 50,000 entries costs on the English-French test set, and if it is obeyed.

Its first entries are terms of the test set, with words of their references for forms. The rest are
phrases of the training text. Times are processor time.
"""

import argparse
import random
import re
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from upath import UPath

from benchmarks.measuring import dbics, row
from dbics.scoring import Glossary, Translator
from tests import settings
from tests.plain import files
from tests.writing import write

ENTRIES = 50_000
RUNS = 2
BLOCK_LINES = 100
LONG_WORD = re.compile(r"(?<= )[a-zà-ÿ]{6,}(?= )")
LONG_WORDS = re.compile(r"(?<= )[a-z]{4,}(?: [a-z]{4,}){1,2}(?= )")


def side(name):
    return list(files.lines(settings.data() / "en-fr" / name))


def entries():
    """A word from every fifth test line, then phrases of the corpus, then pairs of its words."""
    draw = random.Random(0)
    terms = {}
    for source, target in list(zip(side("test.en"), side("test.fr"), strict=True))[::5]:
        words, forms = LONG_WORD.findall(source), LONG_WORD.findall(target)
        if words and forms:
            terms[draw.choice(words)] = "|".join(forms[:2])
    english, french = " ".join(side("train.en.gz")), " ".join(side("train.fr.gz"))
    words, forms = sorted(set(LONG_WORD.findall(english))), sorted(set(LONG_WORD.findall(french)))
    phrases = iter(LONG_WORDS.findall(english))
    while len(terms) < ENTRIES:
        phrase = next(phrases, None) or " ".join(draw.sample(words, 2))
        terms.setdefault(phrase, " ".join(draw.sample(forms, 2)))
    return terms


def processor_seconds(function, *arguments, **options):
    began = time.process_time()
    function(*arguments, **options)
    return time.process_time() - began


def translating(translator, sources, glossary):
    """Seconds without and with the glossary. Blocks take turns, so that both meet the same load."""
    without = within = 0
    for start in list(range(0, len(sources), BLOCK_LINES)) * RUNS:
        block = sources[start : start + BLOCK_LINES]
        without += processor_seconds(translator.translate, block) / RUNS
        within += processor_seconds(translator.translate, block, glossary=glossary) / RUNS
    return without, within


def ratio(name, without, within):
    row(name, f"{without:.2f} s", f"{within:.2f} s", f"{within / without:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", type=Path, help="an English-French system folder")
    system = parser.parse_args().system
    terms, sources = entries(), side("test.en")
    translator = Translator(system, threads=1)
    glossary = Glossary.from_pairs(terms, "en", "fr")

    used = []
    for result in translator.translate_texts(sources, glossary=glossary):
        for sentence in result.sentences:
            for term in sentence.terms:
                forms = terms[" ".join(term.source.lower().split())].split("|")
                used.append(any(form in sentence.text.lower() for form in forms))
    print(f"{sum(used):,} of {len(used):,} matched terms were used: {sum(used) / len(used):.1%}\n")

    row("Processor time", "No glossary", f"{len(glossary):,} entries", "Ratio")
    row(*["---"] * 4)
    without, within = translating(translator, sources, glossary)
    ratio("Translating", without, within)

    with TemporaryDirectory() as folder:
        text = "".join(f"{source}\t{target}\n" for source, target in terms.items())
        table, stored = write(Path(folder, "terms.tsv"), text), UPath(folder, "terms.parquet")
        glossary.save(stored)
        one_line = write(Path(folder, "line.txt"), sources[0])
        runs = [dbics("translate", system=system, source=one_line) for _ in range(RUNS)]
        starting = min(run.processor_seconds for run in runs)
        for name, load, path in [
            ("built-in", Glossary.load, stored),
            ("TSV", Glossary.read, table),
        ]:
            loading = processor_seconds(load, path, "en", "fr")
            ratio(
                f"With start-up and a {name} glossary's loading",
                starting + without,
                starting + loading + within,
            )


if __name__ == "__main__":
    main()
