"""What reranking and combining add to engines' translations, and what they cost.

Everything runs on one thread, and is compared by its processor time.
"""

import json
import os
from functools import partial

from benchmarks.engine_sets import engine_sets, read_lists
from benchmarks.fitting_edits import fit, right_changed
from benchmarks.measuring import row, work_and_names
from benchmarks.t5 import T5
from benchmarks.translation import build_seconds, file, scores, system, timed
from dbics.scoring import Translator, evaluate, tune
from dbics.scoring.engines.engine_weights import DEFAULT_RERANKING, CombiningWeights
from tests import settings
from tests.plain import files
from tests.writing import write

LIST_SIZE = 8
TIMED_SENTENCES = 300  # of the test set, on which t5-small's wide beam is timed


def write_lists(path, sources, lists):
    records = [{"source": s, "candidates": c} for s, c in zip(sources, lists, strict=True)]
    return write(path, "".join(f"{json.dumps(record)}\n" for record in records))


def translated(path, engine_folder, sources, size):
    """The file of an engine's candidates for these sources, which is made if it is missing."""
    if not path.exists():
        write_lists(path, sources, T5(engine_folder).candidates(sources, size, size))
    return path


def firsts(lists):
    return [candidates[0]["text"] for candidates in lists]


def reranked(translator, sources, lists, weights):
    """Without tuned weights, the candidates are ranked freely by those that tuning starts from."""
    weights = weights or DEFAULT_RERANKING
    return [ranking[0].text for ranking in translator.rerank(sources, lists, weights=weights)]


def combined(translator, sources, lists, weights):
    """Without tuned weights, the sentences are rebuilt as those of a weak live engine are."""
    return translator.combine(sources, lists, weights=weights or CombiningWeights().joined())


def tuned(folder, dev, out, combine):
    if not out.exists():
        tune(system=folder, candidates=dev, reference=file("dev.fr"), combine=combine, out=out)
    return out


def loaded(folder):
    translator = Translator(folder, threads=1)
    for improve in (reranked, combined):
        improve(translator, ["The first call loads what is left."], [["Le premier appel."]], None)
    return translator


def gains(work, effort):
    """t5-small's eight candidates and its best one, with the default weights and tuned ones."""
    folder = system(work, effort)
    translator = loaded(folder)
    sources, lists = read_lists(file("test.t5.jsonl"))
    references = list(files.lines(file("test.fr")))
    dev_sources, dev_lists = read_lists(file("dev.t5.jsonl"))

    t5 = T5(work)
    timed_sources = sources[:TIMED_SENTENCES]
    _, engine_seconds = timed(lambda: t5.candidates(timed_sources, LIST_SIZE, LIST_SIZE))
    engine_seconds *= len("".join(sources)) / len("".join(timed_sources))
    row("t5-small", *scores(firsts(lists), references), f"{engine_seconds:.0f} s")

    for improve, size in [(reranked, LIST_SIZE), (combined, LIST_SIZE), (combined, 1)]:
        name = f"{effort}-{improve.__name__}-{size}"
        dev = write_lists(work / f"dev.{size}.jsonl", dev_sources, [c[:size] for c in dev_lists])
        weights = tuned(folder, dev, work / f"{name}.weights", combine=improve is combined)
        run = partial(improve, translator, sources, [candidates[:size] for candidates in lists])
        untuned, seconds = timed(partial(run, None))
        quality = *scores(untuned, references), *scores(run(weights), references)
        row(name, *quality, f"{seconds:.0f} s", f"{seconds / engine_seconds:.0%}")


def news(work):
    """Text from outside the domain: PUD's sentences of odd number, since the rest set `Trust`."""
    lines = list(files.lines(settings.folder("DBICS_FRENCH_PUD") / "fr_pud-ud-test.conllu"))
    sources, references = (
        [line.removeprefix(mark) for line in lines if line.startswith(mark)][1::2]
        for mark in ("# text_en = ", "# text = ")
    )
    _, lists = read_lists(translated(work / "pud.jsonl", work, sources, LIST_SIZE))
    outputs = {"t5-small": firsts(lists)}
    for effort in ("quick", "full"):
        translator = loaded(system(work, effort))
        for improve, size in [(reranked, LIST_SIZE), (combined, LIST_SIZE), (combined, 1)]:
            output = improve(translator, sources, [candidates[:size] for candidates in lists], None)
            outputs[f"{effort}-{improve.__name__}-{size}"] = output
    paths = [write(work / f"pud.{name}", "\n".join(output)) for name, output in outputs.items()]
    reference = write(work / "pud.fr", "\n".join(references))
    results = evaluate(reference=reference, systems=paths, cased=True, metric="BLEU")
    for (name, output), result in zip(outputs.items(), results, strict=True):
        p = result.scores["BLEU"].p
        row(f"PUD: {name}", *scores(output, references), f"p = {p:.2f}" if p else "")


def beside_fine_tuning(work):
    """t5-small after fine-tuning for as long as a full build took, alone and with that system."""
    from benchmarks.fine_tuning import fine_tuned

    folder = system(work, "full")
    engine = fine_tuned(work / "fine-tuned", build_seconds(folder))
    sources = list(files.lines(file("test.en")))
    references = list(files.lines(file("test.fr")))
    _, lists = read_lists(translated(engine / "test.jsonl", engine, sources, LIST_SIZE))
    row("Fine-tuned t5-small", *scores(firsts(lists), references))
    translator = loaded(folder)
    for improve in (reranked, combined):
        output = improve(translator, sources, lists, None)
        row(f"Fine-tuned, {improve.__name__}", *scores(output, references))


def table(work):
    """Every engine's last 60% of lines, edited under the default settings."""
    row("Set", "Engine", "BLEU", "chrF", "Lines changed", "Right ones", "Rated 90 or more")
    for engine_set in engine_sets(work):
        translator = Translator(engine_set.system, threads=1)
        for output in engine_set.outputs:
            _, last = output.parts()
            results = translator.combine_texts(last.sources, last.candidates)
            texts = [result.text for result in results]
            write(work / f"{engine_set.name}.{last.engine}.jsonl", as_json_lines(results))
            both = zip(
                scores(last.texts, last.references), scores(texts, last.references), strict=True
            )
            changes = [f"{old} {float(new) - float(old):+.2f}" for old, new in both]
            changed = [old != new for old, new in zip(last.texts, texts, strict=True)]
            rated = zip(changed, last.ratings, strict=True)
            good = [each for each, rating in rated if rating != "NA" and float(rating) >= 90]
            shares = share(changed), right_changed(last, results), share(good)
            row(engine_set.name, last.engine, *changes, *shares)


def as_json_lines(results):
    return "".join(f"{json.dumps(each.to_json(), ensure_ascii=False)}\n" for each in results)


def share(flags):
    return f"{sum(flags) / len(flags):.0%}" if flags else ""


PARTS = {
    "table": table,
    "fit": fit,
    "quick": partial(gains, effort="quick"),
    "full": partial(gains, effort="full"),
    "news": news,
    "fine-tuned": beside_fine_tuning,
}

if __name__ == "__main__":
    work, names = work_and_names(__doc__, PARTS)
    os.environ["OMP_NUM_THREADS"] = "1"
    for name in names or PARTS:
        PARTS[name](work)
