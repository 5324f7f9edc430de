"""What a glossary of 50,000 entries costs on the English-French test set, and if it is obeyed.

Its first entries are terms of the test set, with words of their references for forms. The rest are
phrases of the training text. Times are processor time, the least of several runs in turn.
"""

import argparse
import random
import re
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import dbics, row
from dbics.scoring import Glossary, Translator
from tests import settings
from tests.plain import files
from tests.writing import write

ENTRIES = 50_000
RUNS = 3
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


def processor_seconds(function):
    began = time.process_time()
    function()
    return time.process_time() - began


def compare(name, plain, with_glossary):
    runs = [(plain(), with_glossary()) for _ in range(RUNS)]
    without, within = map(min, zip(*runs, strict=True))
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
    compare(
        "Translating",
        lambda: processor_seconds(lambda: translator.translate(sources)),
        lambda: processor_seconds(lambda: translator.translate(sources, glossary=glossary)),
    )
    with TemporaryDirectory() as folder:
        path = write(Path(folder, "terms.tsv"), "".join(f"{s}\t{t}\n" for s, t in terms.items()))
        command = {"system": system, "source": settings.data() / "en-fr/test.en"}
        compare(
            "The command, with its loading",
            lambda: dbics("translate", **command).processor_seconds,
            lambda: dbics("translate", **command, glossary=path).processor_seconds,
        )


if __name__ == "__main__":
    main()
