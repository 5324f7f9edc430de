"""How well `score` and `filter` find spoilt English-French pairs, and its worth in BLEU."""

import json
import os
from collections import defaultdict
from itertools import compress
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

from benchmarks.measuring import dbics, measure, row, work_and_names
from benchmarks.spoiling import KINDS, pairs_of, spoilt_sets, spoilt_train
from benchmarks.translation import ENGLISH_FRENCH, built, file, scores, sides, system, timed
from dbics.scoring import Translator
from tests.plain import files
from tests.writing import write

SPOILT_SHARE = 0.3
ASSUMED_BAD_SHARE = 0.2  # as a system's scores assume
BINS = [0, 0.1, 0.5, 0.9, 1.01]
LENGTHS = [1, 16, 31, 1000]  # of the source, in words
GOOD = "good"


def area_under_curve(good, bad):
    return mannwhitneyu(good, bad).statistic / len(good) / len(bad)


def peer_scores(sets, work):
    """Each of OpusFilter's scores for each set.

    Its aligner also learns from the pairs that it scores, so they go in mixed batches.
    """
    batches = [[] for _ in sets]
    for shift, (kind, pairs) in enumerate(sets.items()):
        for number, pair in enumerate(pairs):
            batches[(number + shift) % len(sets)].append((kind, pair))
    texts = write(work / "batches.json", json.dumps([[p for _, p in each] for each in batches]))
    out = work / "opusfilter.json"
    script = Path(__file__).with_name("opusfilter_scores.py")
    measure(os.environ["DBICS_OPUSFILTER"], "-P", script, *sides().values(), texts, out)
    by_filter = {}
    for name, all_scores in json.loads(out.read_text()).items():
        by_filter[name] = defaultdict(list)
        for batch, batch_scores in zip(batches, all_scores, strict=True):
            for (kind, _), score in zip(batch, batch_scores, strict=True):
                by_filter[name][kind].append(score)
    return by_filter


def kinds(work):
    translator = Translator(system(work, "quick"))
    _, seconds = timed(lambda: translator.score(["Open"], ["Ouvrir"]))
    row("The first call", f"{seconds:.0f} s of processor time")
    sets = {GOOD: pairs_of("test")} | spoilt_sets("test", work)
    results = {kind: translator.score(*zip(*pairs, strict=True)) for kind, pairs in sets.items()}
    own = {kind: np.array([each.score for each in results[kind]]) for kind in sets}
    peers = peer_scores(sets, work)

    row("Kind", "Pairs", "Low", "With that reason", "Area", "WordAlign", "OpusFilter's best")
    row(*["---"] * 7)
    row(GOOD, len(own[GOOD]), f"{np.mean(own[GOOD] < 0.5):.1%}", *[""] * 4)
    for kind in KINDS:
        areas = {name: area_under_curve(peer[GOOD], peer[kind]) for name, peer in peers.items()}
        aligned = max(area for name, area in areas.items() if name.startswith("WordAlign"))
        best = max(areas, key=areas.get)
        low = np.mean(own[kind] < 0.5)
        named = np.mean([each.reason == kind for each in results[kind]])
        area = area_under_curve(own[GOOD], own[kind])
        peer_cells = f"{aligned:.3f}", f"{areas[best]:.3f} ({best})"
        row(kind, len(own[kind]), f"{low:.1%}", f"{named:.1%}", f"{area:.3f}", *peer_cells)
    calibration(own)
    by_length(sets, own)


def calibration(own):
    """How many pairs of each score are good, if the sets are mixed as the scores assume."""
    shares = {GOOD: 1 - ASSUMED_BAD_SHARE} | dict.fromkeys(KINDS, ASSUMED_BAD_SHARE / len(KINDS))
    values = np.concatenate(list(own.values()))
    weights = np.concatenate([[shares[kind] / len(own[kind])] * len(own[kind]) for kind in own])
    is_good = np.arange(len(values)) < len(own[GOOD])
    row("Scores from", "Mean score", "Good")
    for index, start in enumerate(BINS[:-1]):
        in_bin = weights * (np.digitize(values, BINS) == index + 1)
        means = (np.average(each, weights=in_bin) for each in (values, is_good))
        row(start, *(f"{mean:.2f}" for mean in means))


def by_length(sets, own):
    words = {kind: [len(source.split()) for source, _ in pairs] for kind, pairs in sets.items()}
    row("Source words from", "Good pairs", "Their median score", "Low", "Spoilt pairs, low")
    for index, start in enumerate(LENGTHS[:-1]):
        chosen = {kind: own[kind][np.digitize(words[kind], LENGTHS) == index + 1] for kind in sets}
        good = chosen.pop(GOOD)
        bad = np.concatenate(list(chosen.values()))
        low = (f"{np.mean(each < 0.5):.1%}" for each in (good, bad))
        row(start, len(good), f"{np.median(good):.3f}", *low)


def spoilt_sides(work):
    """The spoilt `train` as flags of a command, and each pair's kind."""
    pairs, pair_kinds = spoilt_train(SPOILT_SHARE, work)
    paths = {}
    for side, texts in zip(("source", "target"), zip(*pairs, strict=True), strict=True):
        paths[side] = write(work / f"spoilt.{side}", "".join(f"{text}\n" for text in texts))
    return paths, np.array(pair_kinds)


def rejected(work):
    def is_rejected(name, paths):
        outputs = {"out": work / f"{name}-filtered", "scores": work / f"{name}.scores"}
        cost = dbics("filter", **paths, **outputs, source_language="en", target_language="fr")
        row(f"Filtering the {name} corpus", cost, f"{cost.processor_seconds:.0f} s of processor")
        lines = outputs["scores"].read_text().splitlines()
        return np.array([not line.endswith("\t") for line in lines])

    row("Rejected of the clean corpus", f"{is_rejected('clean', sides()).mean():.2%}")
    paths, pair_kinds = spoilt_sides(work)
    flagged = is_rejected("spoilt", paths)
    for kind in ["", *KINDS]:
        row(f"Rejected of {kind or GOOD}", f"{flagged[pair_kinds == kind].mean():.2%}")


def unspoilt_sides(work, pair_kinds):
    """What a filter that made no mistake would leave."""
    paths = {}
    for side, path in sides().items():
        lines = compress(files.lines(path), pair_kinds == "")
        paths[side] = write(work / f"unspoilt.{side}", "".join(f"{line}\n" for line in lines))
    return paths


def recovery(work):
    paths, pair_kinds = spoilt_sides(work)
    corpora = {"clean": sides(), "spoilt": paths, "filtered": paths | {"filter": True}}
    corpora["unspoilt"] = unspoilt_sides(work, pair_kinds)
    dev = {"dev_source": file("dev.en"), "dev_target": file("dev.fr")}
    sources, references = map(list, zip(*pairs_of("test"), strict=True))
    bleu = {}
    for name, corpus in corpora.items():
        out = work / "systems" / f"filtering-{name}"
        folder = built(out, **corpus, **dev, **ENGLISH_FRENCH, effort="quick")
        figures = scores(Translator(folder).translate(sources), references)
        row(name, *figures)
        bleu[name] = float(figures[0])
    share = (bleu["filtered"] - bleu["spoilt"]) / (bleu["clean"] - bleu["spoilt"])
    row("Of the lost BLEU, back", f"{share:.0%}")


PARTS = {"kinds": kinds, "rejected": rejected, "recovery": recovery}


def main():
    work, names = work_and_names(__doc__, PARTS)
    for name in names or PARTS:
        PARTS[name](work)


if __name__ == "__main__":
    main()
