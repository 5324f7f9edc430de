"""Test BLEU and TER of the decoder with models in its search, each system tuned on dev."""

from benchmarks import corpus
from benchmarks.measuring import dbics, row, work_folder
from benchmarks.quality import MODELS, compare

DBILM = "Pos→Pos→Pos•Pos"
# Each system's models, beside the language model, and its distortion limit.
SYSTEMS = {
    "Baseline": ([], 6),
    "dbicsnnlm": (["dbicsnnlm"], 6),
    "Limit 5": ([], 5),
    "Limit 5 and dbilm": ([DBILM], 5),
    "Limit 10": ([], 10),
    "Limit 10 and dbilm": ([DBILM], 10),
    "All counted and dbicsnnlm": (["bilm", "osm", "dbicslm", DBILM, "dbicsnnlm"], 6),
}


def tuned(work, name):
    """The keywords of `decode`. All but the baseline start from the baseline's weights."""
    names, limit = SYSTEMS[name]
    models = [corpus.model(work, model, **MODELS[model]) for model in ["lm", *names]]
    system = {"tables": corpus.tables(work), "model": models, "distortion_limit": limit}
    weights = work / "decoders" / name / "weights"
    if not weights.exists():
        dev = {"trees": corpus.file("dev.conllu"), "reference": corpus.file("dev.en")}
        dev |= {} if name == "Baseline" else {"init": tuned(work, "Baseline")["weights"]}
        row(f"Tuning {name}", dbics("tune", **system, **dev, out=weights))
    return system | {"weights": weights}


def translations(work, name):
    out = work / "decoders" / name / "test.en"
    if not out.exists():
        dbics("decode", **tuned(work, name), trees=corpus.file("test.conllu"), out=out)
    return out


if __name__ == "__main__":
    work = work_folder(__doc__)
    found = {name: translations(work, name) for name in SYSTEMS}
    compare({"Baseline": found["Baseline"], "Moses": corpus.file("test.moses.en")} | found)
    for limit in ("Limit 5", "Limit 10"):
        compare({name: found[name] for name in SYSTEMS if name.startswith(limit)})
