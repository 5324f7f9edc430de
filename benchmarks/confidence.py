"""How near a quick system's confidence is to the chrF of new text.

Only texts of one sentence that the search translated count: the memory's would flatter it.
"""

import numpy as np
from sacrebleu import sentence_chrf
from scipy.stats import spearmanr

from benchmarks import quick_systems
from benchmarks.measuring import row, work_folder
from dbics.scoring import Translator


def confidences_and_scores(corpus):
    sources, references = zip(*corpus.test, strict=True)
    results = Translator(corpus.system).translate_texts(sources)
    for result, reference in zip(results, references, strict=True):
        if [sentence.origin for sentence in result.sentences] == ["search"]:
            confidence = 100 * result.sentences[0].confidence
            yield confidence, sentence_chrf(result.text, [reference]).score


if __name__ == "__main__":
    work = work_folder(__doc__)
    row("Corpus", "Spearman's correlation", "Mean confidence by quarter", "Mean chrF by quarter")
    for corpus in quick_systems.from_english(work):
        scored = np.array(sorted(confidences_and_scores(corpus)))
        quarters = np.array([quarter.mean(axis=0) for quarter in np.array_split(scored, 4)])
        cells = [", ".join(f"{mean:.0f}" for mean in column) for column in quarters.T]
        row(corpus.name, f"{spearmanr(*scored.T).statistic:.2f}", *cells)
