"""What `endlm` and the morphology add to a quick system, on three corpora.

The catalogues are LibreOffice's. Their module `sd` tunes and `dba` is scored, each without the
entries that the memory has.
"""

from dataclasses import replace
from statistics import mean
from typing import NamedTuple
from unittest.mock import patch

import sacrebleu
from upath import UPath

from benchmarks import translation
from benchmarks.measuring import row, work_and_names
from dbics.etl import tokenize
from dbics.etl.formats.corpora.reader import open_corpus
from dbics.etl.writing.morphology.unknown_words import Morphology
from dbics.jobs.building import defaults
from dbics.schemas.corpus_settings import CorpusFileSettings
from dbics.scoring import Translator, evaluate, tune
from dbics.scoring.nbest.weights import write_weights
from dbics.scoring.system.system_files import SystemFiles
from tests import settings
from tests.plain import files
from tests.writing import write

SEEDS = (1, 2, 3)


class Corpus(NamedTuple):
    name: str
    system: UPath
    dev: list  # of pairs
    test: list


def manuals(work):
    def pairs(part):
        sides = (files.lines(translation.file(f"{part}.{side}")) for side in ("en", "fr"))
        return list(zip(*sides, strict=True))

    return Corpus("en-fr", UPath(translation.system(work, "quick")), pairs("dev"), pairs("test"))


def catalogue(work, source, target):
    folder = settings.data() / "catalogues" / (target if source == "en" else source)
    languages = {"source_language": source, "target_language": target}

    def pairs(path):
        reader = open_corpus([UPath(path)], {}, CorpusFileSettings(**languages))
        rows = (row for batch in reader.batches(10_000) for row in batch.to_pylist())
        return [(" ".join(row["source"].split()), " ".join(row["target"].split())) for row in rows]

    known = pairs(folder / "train")
    name = f"{source}-{target}"
    sides = dict(zip(("source", "target"), write_sides(work / name, known), strict=True))
    system = translation.built(work / "systems" / name, **sides, **languages, effort="quick")
    known_sources = {text for text, _ in known}
    dev, test = (
        [pair for pair in pairs(folder / "reference" / file) if pair[0] not in known_sources]
        for file in ("sd.po", "dba.po")
    )
    return Corpus(name, UPath(system), dev, test)


def write_lines(path, lines):
    return write(path, "".join(f"{line}\n" for line in lines))


def write_sides(stem, pairs):
    sources, targets = zip(*pairs, strict=True)
    source = write_lines(stem.with_suffix(".source"), sources)
    return source, write_lines(stem.with_suffix(".target"), targets)


def retuned(work, corpus, left_out, seed):
    """The system without a model, tuned as `build` tunes it."""
    system = SystemFiles.open(corpus.system)
    models = {name: path for name, path in system.search_models.items() if name != left_out}
    weights = work / f"{corpus.name}.{left_out}.{seed}.weights"
    if not weights.exists():
        source, target = write_sides(work / f"{corpus.name}-dev", corpus.dev)
        reference, start = target.with_suffix(".tokens"), work / "start.weights"
        language = system.preprocessing().target_language
        tokenize(source=target, language=language, segmenter="unicode", out=reference)
        write_weights(UPath(start), defaults.starting_weights({name: {} for name in models}))
        dev = {"source": source, "raw": True, "reference": reference}
        search = {"tables": system.tables, "model": list(models.values())}
        options = defaults.TUNING | {"tokenize": "13a", "seed": seed}
        options["distortion_limit"] = system.limits["distortion_limit"]
        tune(**search, **dev, **options, init=start, out=weights)
    return replace(system, search_models=models, search_weights=UPath(weights))


def endlm(work, corpus):
    sources, references = zip(*corpus.test, strict=True)
    cells = []
    for left_out in ("nothing", "endlm"):
        scores = []
        for seed in SEEDS:
            texts = Translator(retuned(work, corpus, left_out, seed)).translate(sources)
            scores.append(sacrebleu.corpus_bleu(texts, [references]).score)
        cells.append(f"{mean(scores):.2f} ({min(scores):.2f} to {max(scores):.2f})")
    row(f"{corpus.name}, with `endlm` and without", *cells)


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
    work, names = work_and_names(__doc__, ["morphology", "endlm"])
    from_english = [manuals(work), catalogue(work, "en", "de"), catalogue(work, "en", "ru")]
    if not names or "morphology" in names:
        for corpus in [*from_english, catalogue(work, "de", "en"), catalogue(work, "ru", "en")]:
            morphology(work, corpus)
    if not names or "endlm" in names:
        for corpus in from_english:
            endlm(work, corpus)
