"""Test BLEU and TER of the decoder with models in its search, each system tuned on dev."""

from benchmarks import corpus, quality
from benchmarks.measuring import dbics, row, work_and_names
from benchmarks.quality import MODELS, PARTS, compare
from tests.plain import files
from tests.writing import write

DBILM = "Pos→Pos→Pos•Pos"
# Each system's models, beside the language model, and its distortion limit.
SYSTEMS = {
    "Baseline": ([], 6),
    "literal": (["literal"], 6),
    "Limit 5": ([], 5),
    "Limit 5 and dbilm": ([DBILM], 5),
    "Limit 10": ([], 10),
    "Limit 10 and dbilm": ([DBILM], 10),
    "Six models": (["bilm", "osm", "dbicslm", DBILM, "literal", "nnjm"], 10),
}
RESCORED = "Six models, and then best"


def tuned(work, name):
    """The keywords of `decode`. All but the baseline start from the baseline's weights."""
    names, limit = SYSTEMS[name]
    models = [corpus.model(work, model, **MODELS.get(model, {})) for model in ["lm", *names]]
    system = {"tables": corpus.tables(work), "model": models, "distortion_limit": limit}
    weights = work / "decoders" / name / "weights"
    if not weights.exists():
        dev = {"trees": corpus.file("dev.conllu"), "reference": corpus.file("dev.en")}
        dev |= {} if name == "Baseline" else {"init": tuned(work, "Baseline")["weights"]}
        row(f"Tuning {name}", dbics("tune", **system, **dev, out=weights))
    return system | {"weights": weights}


def decoded(system, part, out, **options):
    if not out.exists():
        dbics("decode", **system, trees=corpus.file(f"{part}.conllu"), out=out, **options)
    return out


def lists(work):
    system, folder = tuned(work, "Six models"), work / "decoders/Six models"
    return {x: decoded(system, x, folder / f"{x}.nbest", nbest_size=300) for x in PARTS}


def translations(work, name):
    folder = work / "decoders" / name
    if name != RESCORED:
        return decoded(tuned(work, name), "test", folder / "test.en")
    if not (folder / "test.en").exists():
        best = corpus.model(work, "best-attention", model="best", tree_layers=1)
        rescored = quality.rescored(folder, lists(work), best)
        quality.translations(folder, rescored)
    return folder / "test.en"


def cross_validated(work, method):
    """Dev's translations. Each half is decoded with weights that were tuned on the other."""
    system, folder = tuned(work, "Baseline"), work / "decoders/methods"
    given, lines = {"tables": system["tables"], "model": system["model"]}, {}
    folder.mkdir(exist_ok=True)

    def half(side, first):
        text = "\n".join([*files.lines(corpus.file(f"dev.{side}"))][first::2])
        return write(folder / f"{first}.{side}", text)

    for own in (0, 1):
        weights, out = folder / f"{method}.{own}", folder / "half"
        if not weights.exists():
            dev = {"source": half("zh", own), "reference": half("en", own)}
            row(f"Tuning by {method}", dbics("tune", **given, **dev, method=method, out=weights))
        dbics("decode", **given, source=half("zh", 1 - own), weights=weights, out=out)
        lines |= {2 * at + 1 - own: line for at, line in enumerate(files.lines(out))}
    return write(folder / f"{method}.en", "\n".join(lines[at] for at in sorted(lines)))


def tuning_methods(work):
    compare({name: cross_validated(work, name) for name in ("expected-bleu", "mert")}, "dev")


if __name__ == "__main__":
    work, names = work_and_names(__doc__, [*SYSTEMS, RESCORED])
    found = {name: translations(work, name) for name in names or [*SYSTEMS, RESCORED]}
    compare({"Moses": corpus.file("test.moses.en")} | found)
    if not names:
        for first in ("Baseline", "Limit 5", "Limit 10"):
            compare({first: found[first]} | found)
        tuning_methods(work)
