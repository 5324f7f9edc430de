"""Measures an engine, to find whether its text should be edited or rebuilt."""

import logging
from collections.abc import Sequence

import numpy as np

from ...schemas.ragged import Array
from ...schemas.sentences import Text
from ..evaluation.bleu import References, bleu
from ..evaluation.tokenisers import bleu_tokenizer, build_bleu
from ..system.novelty import familiar_shares
from ..system.sentence_translator import Request
from ..system.system import System
from .candidates import Candidate, Engine, as_candidate_lists, in_engine_order
from .combining import Combiner
from .editing import Editor, rebuild_sentences
from .engine_weights import CombiningWeights, EditingWeights

log = logging.getLogger(__name__)

# As `build` does for its scores, calibration takes the most novel quarter of some short pairs.
_CONSIDERED_PAIRS = 1200
_PAIRS = 300
_MOST_CHARACTERS = 400
_LEAST_LEAD = 3.0  # in BLEU over the system, for an engine to be spared the rebuilding

_THRESHOLDS = (0.5, -0.25, 2.5)  # that are tried besides the default
_RESAMPLES = 1000
_LEAST_WINS = 0.95  # the share of the resampled dev sets on which a choice beats the default


def calibrate(system: System, engine: Engine) -> EditingWeights | CombiningWeights:
    """The weights for a live engine: for rebuilding if it is hardly better than the system.

    The system has learnt its memory, so its own score is the one that `build` measured on pairs
    that it held back. Without such a score the engine's text is only edited.
    """
    if system.files.held_back_bleu is None:
        return EditingWeights()
    sources, references = _novel_pairs(system)
    if len(sources) < _PAIRS:
        return EditingWeights()
    log.info("measuring the engine on %d pairs of the memory", len(sources))
    lists = as_candidate_lists(engine(sources), len(sources))
    texts = [in_engine_order(each)[0].text if each else "" for each in lists]
    metric = build_bleu(bleu_tokenizer(system.target_language, tokenized=False), force=True)
    score = metric.corpus_score(texts, [references]).score
    is_weak = score < system.files.held_back_bleu + _LEAST_LEAD
    log.info(
        "the engine has %.1f BLEU and the system %.1f, so its sentences are %s",
        score,
        system.files.held_back_bleu,
        "rebuilt" if is_weak else "only edited",
    )
    return CombiningWeights() if is_weak else EditingWeights()


def choose_weights(
    editor: Editor,
    lines: Sequence[str],
    candidates: Sequence[list[Candidate]],
    references: References,
    rebuilding: CombiningWeights,
) -> EditingWeights | CombiningWeights:
    """The best of some thresholds and `rebuilding`, if it surely beats the default on a dev set."""
    examined = editor.examine(lines, candidates, Request())
    choices: list[EditingWeights | CombiningWeights] = []
    outputs = []
    for weights in [EditingWeights(), *map(EditingWeights, _THRESHOLDS)]:
        choices.append(weights)
        outputs.append([editor.edit(each, weights) for each in examined])
    choices.append(rebuilding)
    combiner = Combiner(editor.system, editor.linker, rebuilding)
    outputs.append(rebuild_sentences(combiner, lines, candidates, Request()))

    texts = [Text.from_lists([each.text.split() for each in output]) for output in outputs]
    statistics = [references.statistics(text, np.arange(len(lines))) for text in texts]
    scores = [float(bleu(each.sum(axis=0))) for each in statistics]
    sure = [n for n, each in enumerate(statistics) if _surely_beats(each, statistics[0])]
    return choices[max([0, *sure], key=scores.__getitem__)]


def _surely_beats(statistics: Array, others: Array) -> bool:
    """Whether one output has more BLEU than another, by the paired bootstrap (Koehn 2004)."""
    count = len(statistics)
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    return bool(np.mean(bleu(draws @ statistics) > bleu(draws @ others)) >= _LEAST_WINS)


def _novel_pairs(system: System) -> tuple[list[str], list[str]]:
    """The sources and the targets of some pairs that are as unlike the rest as new text is."""
    import polars as pl

    concordance = system.memory.concordance
    pairs = pl.DataFrame({"source": concordance.sources, "target": concordance.targets})
    # The memory is in the order of its keys, which is as good as a random one.
    is_short = pl.col("source").str.len_chars() <= _MOST_CHARACTERS
    considered = pairs.filter(is_short).head(_CONSIDERED_PAIRS)
    shares = familiar_shares(considered["source"].to_list(), pairs["source"])
    chosen = considered[np.argsort(shares, kind="stable")[:_PAIRS]]
    return chosen["source"].to_list(), chosen["target"].to_list()
