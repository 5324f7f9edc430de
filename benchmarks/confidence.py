"""How well a system's confidence ranks the English-French sentences by their chrF.

Only lines of one sentence that the search translated count: the memory's would flatter it.
"""

import argparse
from pathlib import Path

import numpy as np
from sacrebleu import sentence_chrf
from scipy.stats import spearmanr

from benchmarks.measuring import row
from dbics.scoring import Translator
from tests import settings
from tests.plain import files


def confidences_and_scores(translator, part):
    sources, references = (
        list(files.lines(settings.data() / f"en-fr/{part}.{language}")) for language in ("en", "fr")
    )
    for result, reference in zip(translator.translate_texts(sources), references, strict=True):
        if [sentence.origin for sentence in result.sentences] == ["search"]:
            yield result.sentences[0].confidence, sentence_chrf(result.text, [reference]).score


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", type=Path, help="an English-French system folder")
    translator = Translator(parser.parse_args().system)
    row("Set", "Sentences", "Spearman's correlation", "Mean chrF by quarter, least confident first")
    row(*["---"] * 4)
    for part in ("dev", "test"):
        confidences, scores = np.array(sorted(confidences_and_scores(translator, part))).T
        quarters = ", ".join(f"{quarter.mean():.0f}" for quarter in np.array_split(scores, 4))
        row(part, len(scores), f"{spearmanr(confidences, scores).statistic:.2f}", quarters)


if __name__ == "__main__":
    main()
