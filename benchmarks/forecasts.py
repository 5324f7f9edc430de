"""The BLEU that a quick `build` foretells, beside what new text of the same kind gets.

For a catalogue, new text is the entries of a module that the memory lacks.
"""

import json

import sacrebleu

from benchmarks import quick_systems
from benchmarks.measuring import row, work_folder
from dbics.scoring import Translator


def forecast_beside_new_text(corpus):
    scores = json.loads((corpus.system / "manifest.json").read_text())["counts"]["scores"]
    translator = Translator(corpus.system)
    cells = []
    for pairs in (corpus.dev, corpus.test, corpus.dev + corpus.test):
        sources, references = zip(*pairs, strict=True)
        bleu = sacrebleu.corpus_bleu(translator.translate(sources), [references]).score
        cells.append(f"{bleu:.1f}")
    row(corpus.name, f"{scores['BLEU']:.1f}" if scores["is_forecast"] else "None", *cells)


if __name__ == "__main__":
    work = work_folder(__doc__)
    row("Corpus", "Forecast", "Dev", "Test", "Both")
    for corpus in quick_systems.from_english(work):
        forecast_beside_new_text(corpus)
