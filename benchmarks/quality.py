"""Test BLEU and TER of Moses's lists, rescored with each model and tuned on dev."""

import re
from functools import partial

from benchmarks import corpus
from benchmarks.measuring import dbics, row, work_folder
from dbics.scoring import evaluate, rerank, rescore
from tests.plain import files

PARTS = ("dev", "test")
MODELS = {
    "literal": corpus.LITERAL,
    "lm": {},
    "bilm": {},
    "osm": {},
    "dbicslm": {},
    "dbicslm-literal": {"model": "dbicslm", "literal": True},
    **{
        labelling: {"model": "dbilm", "labelling": labelling}
        for labelling in ("Pos•Pos", "Pos→Pos•Pos", "Pos→Pos→Pos•Pos", "Pos→Pos→Pos•Lex")
    },
}
SYSTEMS = {name: [name] for name in MODELS} | {
    "Lex•Lex and Pos→Pos→Pos•Pos": ["bilm", "Pos→Pos→Pos•Pos"],
    "All counted": ["lm", "bilm", "osm", "dbicslm", "Pos→Pos→Pos•Pos"],
    "All counted and literal": ["lm", "bilm", "osm", "dbicslm", "Pos→Pos→Pos•Pos", "literal"],
}


def moses_lists():
    return {part: corpus.file(f"{part}.nbest") for part in PARTS}


def rescored(folder, lists, models):
    for part, nbest in lists.items():
        trees = corpus.file(f"{part}.conllu")
        rescore(nbest=nbest, trees=trees, model=models, out=folder / f"{part}.nbest")
    return {part: folder / f"{part}.nbest" for part in lists}


def translations(folder, lists):
    """The test translations, under weights tuned on dev."""
    weights = folder / "weights"
    cost = dbics("tune", nbest=lists["dev"], reference=corpus.file("dev.en"), out=weights)
    row(f"Tuning {folder.name}, three runs", cost)
    rerank(nbest=lists["test"], weights=weights, out=folder / "test.en")
    return folder / "test.en"


def compare(systems, part="test"):
    """Each p is against the first system."""
    results = evaluate(
        reference=corpus.file(f"{part}.en"),
        systems=systems.values(),
        tokenize="none",
        metric=["BLEU", "TER"],
    )
    for name, result in zip(systems, results, strict=True):
        row(name, *result.scores.values())


def without_links(folder, lists):
    folder.mkdir(exist_ok=True)
    for part, nbest in lists.items():
        with (folder / f"{part}.bare").open("w") as out:
            out.writelines(re.sub(r"(\|\|\|[^|]*){2}$", "", x) + "\n" for x in files.lines(nbest))
    return {part: folder / f"{part}.bare" for part in lists}


def system(work, name, models, lists):
    """Its test translations, which are kept."""
    folder = work / "systems" / name
    if not (folder / "test.en").exists():
        trained = [corpus.model(work, model, **MODELS[model]) for model in models]
        translations(folder, rescored(folder, lists(), trained) if models else lists())
    return folder / "test.en"


if __name__ == "__main__":
    work = work_folder(__doc__)
    systems = {"Moses": corpus.file("test.moses.en")}
    for name, models in ({"Retuned": []} | SYSTEMS).items():
        systems[name] = system(work, name, models, moses_lists)
    name, bare = "literal without links", partial(without_links, work / "bare", moses_lists())
    compare(systems | {name: system(work, name, ["literal"], bare)})
