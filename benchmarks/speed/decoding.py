"""Translating the test set with the same tables, models, weights and limits. Loading counts."""

from benchmarks import corpus
from benchmarks.measuring import dbics, measure
from benchmarks.speed.moses import filtered_text_tables, for_moses, for_moses2
from benchmarks.speed.rows import CORES, beside
from dbics.scoring import evaluate
from tests.plain import files
from tests.writing import write

PEERS = {"Moses": for_moses, "Moses2": for_moses2}


def decoded(work, out, *models, tables=None, **options):
    system = {
        "tables": tables or corpus.tables(work),
        "model": [corpus.model(work, name) for name in ("lm", *models)],
        "weights": corpus.file("moses.weights"),
    }
    if models:
        text = system["weights"].read_text() + "DBiCSNNLM0= 0.02\nDBiCSNNLMUnits0= 0\n"
        system["weights"] = write(work / "neural.weights", text)
    first = write(work / "first.conllu", "1\t的\t_\tX\t_\t_\t0\troot\t_\t_\n\n")
    dbics("decode", **system, **options, trees=first)  # this may compile kernels
    return dbics("decode", **system, **options, trees=corpus.file("test.conllu"), out=out)


def filtered_tables(work):
    """The tables that the peers get, which hold only the test set's source phrases."""
    table, reordering = filtered_text_tables(work)
    model = {"reordering": reordering, "reordering_type": "hier-mslr-bidirectional-fe"}
    dbics("import-phrases", phrase_table=table, **model, out=work / "filtered")
    return work / "filtered"


def decoded_by(peer, work, *options):
    command = *PEERS[peer](work), "-threads", CORES, "-v", 0, *options
    return measure(*command, stdin=corpus.file("test.zh"), stdout=work / "theirs.en")


def one_best(peer, work):
    outputs = [work / "ours.en", work / "theirs.en"]
    theirs = decoded_by(peer, work)
    tasks = {"Translating": filtered_tables(work), "With whole tables": corpus.tables(work)}
    for task, tables in tasks.items():
        ours = decoded(work, outputs[0], tables=tables)
        results = evaluate(reference=corpus.file("test.en"), systems=outputs, tokenize="none")
        scores = " and ".join(str(result.scores["BLEU"]) for result in results)
        beside(task, ours, peer, theirs, f"BLEU {scores}")


def lists(peer, work):
    """dbics and Moses also write the segmentation and links, which Moses2 cannot."""
    outputs = [work / "ours.nbest", work / "theirs.nbest"]
    ours = decoded(work, outputs[0], tables=filtered_tables(work), nbest_size=300)
    details = "-include-segmentation-in-n-best", "true", "-print-alignment-info-in-n-best", "true"
    options = details if peer == "Moses" else ()
    theirs = decoded_by(peer, work, "-n-best-list", outputs[1], 300, "distinct", *options)
    counts = " and ".join(f"{sum(1 for _ in files.lines(path)):,}" for path in outputs)
    beside("300-best lists", ours, peer, theirs, f"{counts} lines")


def with_network(work):
    without = decoded(work, work / "ours.en")
    neural = decoded(work, work / "neural.en", "dbicsnnlm")
    beside("Translating with DBiCSNNLM", neural, "dbics without it", without, "")
