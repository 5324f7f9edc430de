"""What translating unknown words by their known forms adds to a quick system."""

from unittest.mock import patch

from benchmarks.measuring import row, work_folder
from benchmarks.quick_systems import catalogue, manuals, write_lines
from dbics.etl.writing.morphology.unknown_words import Morphology
from dbics.scoring import Translator, evaluate


def morphology(work, corpus):
    """The weights are the same, so the two differ only in the sentences with unknown words."""
    sources, references = zip(*corpus.test, strict=True)
    translator = Translator(corpus.system)
    outputs = [write_lines(work / f"{corpus.name}.forms", translator.translate(sources))]
    with patch.object(Morphology, "substitutes", return_value=[]):
        outputs.append(write_lines(work / f"{corpus.name}.copies", translator.translate(sources)))
    reference = write_lines(work / f"{corpus.name}.reference", references)
    results = evaluate(reference=reference, systems=outputs, metric=["BLEU", "chrF"], cased=True)
    cells = [", ".join(map(str, result.scores.values())) for result in results]
    row(f"{corpus.name}, with the morphology and without", *cells)


if __name__ == "__main__":
    work = work_folder(__doc__)
    morphology(work, manuals(work))
    for languages in [("en", "de"), ("en", "ru"), ("de", "en"), ("ru", "en")]:
        morphology(work, catalogue(work, *languages))
