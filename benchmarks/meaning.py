"""How often a quick system changes a meaning, and whether its problems and its confidence show it.

The first run writes WORK/meaning/en-de.tsv and en-ru.tsv, each with 200 new strings of the test
module and their translations. Put `changed` in the first column of each row whose translation
says something else than its source, and run it again. The files show no problem and no confidence.
"""

import csv
import random

import numpy as np
from scipy.stats import mannwhitneyu

from benchmarks import quick_systems
from benchmarks.measuring import row, work_folder
from dbics.scoring import Translator

SAMPLE = 200
SEED = 1
CHANGED = "changed"
KINDS = {
    "Lost or added": ("may be lost", "may be added"),
    "Unsure": ("unsure",),
    "Untranslated or guessed": ("not translated", "guessed", "kept as code"),
    "Any": ("",),
}


def has_problem(results, *starts):
    return np.array(
        [
            any(part.startswith(starts) for text in each.problems for part in text.split("; "))
            for each in results
        ]
    )


def labels(path, sources, results):
    """Whether each translation is labelled as changed. The file is written if it is not there."""
    pairs = [[source, result.text] for source, result in zip(sources, results, strict=True)]
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        with path.open("w", newline="") as file:
            csv.writer(file, "excel-tab").writerows(["", *pair] for pair in pairs)
    with path.open(newline="") as file:
        rows = list(csv.reader(file, "excel-tab"))
    if [cells[1:] for cells in rows] != pairs:
        raise SystemExit(f"{path} has other translations: delete it, and label it again")
    return np.array([cells[0] == CHANGED for cells in rows])


def report(work, corpus):
    distinct = list(dict.fromkeys(source for source, _ in corpus.test))
    sources = random.Random(SEED).sample(distinct, SAMPLE)
    results = Translator(corpus.system).translate_texts(sources)
    is_changed = labels(work / "meaning" / f"{corpus.name}.tsv", sources, results)
    cells = [has_problem(results, *starts).sum() for starts in KINDS.values()]
    if is_changed.any():
        confidences = np.array([min(one.confidence for one in each.sentences) for each in results])
        wins = mannwhitneyu(confidences[~is_changed], confidences[is_changed]).statistic
        area = wins / is_changed.sum() / (~is_changed).sum()
        cells += [is_changed.sum(), (is_changed & ~has_problem(results, "")).sum(), f"{area:.2f}"]
    row(corpus.name, *cells)


if __name__ == "__main__":
    work = work_folder(__doc__)
    row("Corpus", *KINDS, "Meaning changed", "Of those, with no problem", "ROC area")
    for language in ("de", "ru"):
        report(work, quick_systems.catalogue(work, "en", language))
