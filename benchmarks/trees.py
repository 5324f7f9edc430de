"""What trees add to `swaps`, by the direction and the parser; and what better links and
the paper's own sizes add.

Each system has `lm`, and each score is the mean of three tuning runs.
"""

from benchmarks import corpus
from benchmarks.measuring import work_and_names
from benchmarks.systems import SEEDS, report
from dbics.etl import extract, parse, phrases
from dbics.scoring import decode, tune
from dbics.training import train
from tests import settings

SMALL = 20_000  # pairs
PRESET_PAIRS = 40_000  # on all of them, the paper's preset takes a core three hours or more
# Each corpus's languages, its pairs, and the settings that name its parsers' folders.
CORPORA = {
    "zh-en-small": ("zh", "en", SMALL, ["DBICS_SPACY_MODEL", "DBICS_SPACY_LARGER_MODEL"]),
    "en-zh-small": ("en", "zh", SMALL, ["DBICS_SPACY_ENGLISH_MODEL"]),
    "en-zh": ("en", "zh", None, ["DBICS_SPACY_ENGLISH_MODEL"]),
}
SEARCH = {"pop_limit": 60, "distortion_limit": 24}


def parsed(folder, texts, language, setting):
    """The trees of each part's source."""
    trees = {part: folder / f"{part}.{setting}.conllu" for part in texts}
    parser = {"language": language, "parser": "spacy", "parser_model": settings.folder(setting)}
    for part, out in trees.items():
        if not out.exists():
            parse(source=texts[part], **parser, out=out)
    return {part: {"trees": out} for part, out in trees.items()}


def runs(folder, name, models, sentences, target, seeds=SEEDS, **limits):
    """The test translations of each tuning run."""
    system = {"tables": folder / "tables", "model": models, **SEARCH | limits}
    for seed in seeds:
        weights, out = folder / f"{name}.{seed}.weights", folder / f"{name}.{seed}.out"
        if not out.exists():
            dev = sentences["dev"] | {"reference": corpus.file(f"dev.{target}")}
            tune(**system, **dev, rounds=6, seed=seed, out=weights)
            decode(**system, **sentences["test"], weights=weights, out=out)
        yield out


def compare(folder, source, target, pair_count, parsers):
    folder.mkdir(parents=True, exist_ok=True)
    sides = {}
    for language in (source, target):
        side = corpus.file(f"train.{language}")
        sides[language] = corpus.first_lines(side, pair_count, folder / language)
    texts = {"train": sides[source]} | {x: corpus.file(f"{x}.{source}") for x in ("dev", "test")}
    plain = {part: {"source": text} for part, text in texts.items()}
    views = {"none": plain} | {name: parsed(folder, texts, source, name) for name in parsers}

    for name, sentences in views.items():
        data, swaps = folder / f"{name}.data", folder / f"{name}.swaps"
        options = {"parser": "none"} if name == "none" else {}
        extract(**sentences["train"], target=sides[target], no_units=True, out=data, **options)
        train(data=data, model="swaps", epochs=3 if pair_count else 1, out=swaps)
        systems = {f"swaps with {name}": [folder / "lm", swaps]}
        if name == "none":
            phrases(data=data, out=folder / "tables")
            train(data=data, model="lm", out=folder / "lm")
            systems = {"lm": [folder / "lm"]} | systems
        for system, models in systems.items():
            translations = list(runs(folder, system, models, sentences, target))
            report(f"{folder.name}: {system}", translations, corpus.file(f"test.{target}"))


def build_baseline(folder, **given):
    """A corpus's data folder, its phrase tables and its `lm`."""
    extract(**given, out=folder / "data")
    phrases(data=folder / "data", out=folder / "tables")
    train(data=folder / "data", model="lm", out=folder / "lm")


def compare_links(work):
    """The baseline with fast_align's links and with dbics's."""
    sentences = {part: {"trees": corpus.file(f"{part}.conllu")} for part in ("dev", "test")}
    for links in ("fast_align", "dbics"):
        folder, given = work / "trees" / links, corpus.training_files()
        if links == "dbics":
            del given["alignment"]
        build_baseline(folder, **given, no_units=links != "dbics")
        translations = runs(folder, "lm", [folder / "lm"], sentences, "en", distortion_limit=10)
        report(f"{links}'s links", list(translations), corpus.file("test.en"))


def compare_seeds(folder):
    """Ten tuning runs of the baseline with dbics's links."""
    sentences = {part: {"trees": corpus.file(f"{part}.conllu")} for part in ("dev", "test")}
    given = corpus.training_files()
    build_baseline(folder, trees=given["trees"], target=given["target"], no_units=True)
    options = {"seeds": range(1, 11), "distortion_limit": 10}
    translations = list(runs(folder, "lm", [folder / "lm"], sentences, "en", **options))
    report("Ten seeds", translations, corpus.file("test.en"))


def first_pairs(folder, count):
    """The first training pairs, as a file of trees and a file of their translations."""
    return {
        "trees": corpus.first_trees(corpus.file("train.conllu"), count, folder / "conllu"),
        "target": corpus.first_lines(corpus.file("train.en"), count, folder / "en"),
    }


def compare_presets(folder):
    """The baseline, and the literal DBiCSNNLM in the search with two of its presets."""
    folder.mkdir(parents=True, exist_ok=True)
    sentences = {part: {"trees": corpus.file(f"{part}.conllu")} for part in ("dev", "test")}
    build_baseline(folder, **first_pairs(folder, PRESET_PAIRS))
    systems = {"lm": [folder / "lm"]}
    for preset in ("paper", "cpu"):
        train(data=folder / "data", **corpus.LITERAL, preset=preset, out=folder / preset)
        systems[preset] = [folder / "lm", folder / preset]
    for name, models in systems.items():
        translations = list(runs(folder, name, models, sentences, "en", distortion_limit=10))
        report(f"presets: {name}", translations, corpus.file("test.en"))


if __name__ == "__main__":
    work, names = work_and_names(__doc__, [*CORPORA, "links", "seeds", "presets"])
    for name in names or [*CORPORA, "links", "seeds", "presets"]:
        if name == "links":
            compare_links(work)
        elif name == "seeds":
            compare_seeds(work / "trees/seeds")
        elif name == "presets":
            compare_presets(work / "trees/presets")
        else:
            compare(work / "trees" / name, *CORPORA[name])
