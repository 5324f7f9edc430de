"""Measures an engine, to find whether its text should be edited or rebuilt."""

import logging
from collections.abc import Sequence

import numpy as np

from ...etl.formats.corpora.omissions import Pair
from ...schemas.ragged import Array
from ...schemas.sentences import Text
from ..evaluation.bleu import References, bleu
from ..evaluation.tokenisers import bleu_tokenizer, build_bleu
from ..system.novelty import (
    FAMILIARITY,
    MAX_HELD_CHARACTERS,
    MOST_FAMILIARITY,
    TEST_NOVEL_SHARE,
    most_novel,
)
from ..system.sentence_translator import Request
from ..system.system import System
from .candidates import Candidate, Engine, as_candidate_lists, in_engine_order
from .combining import Combiner
from .editing import Editor, rebuild_sentences
from .engine_weights import CombiningWeights, EditingWeights

log = logging.getLogger(__name__)

_MOST_PAIRS = 300  # of the memory, on which an engine is measured
_LEAST_PAIRS = 100  # that were held back, and that the engine translates
# Leads over the system, in BLEU. An engine with a smaller one is rebuilt.
_LEAST_LEAD = 3.0
_LEAST_LEAD_WITHOUT_FORECAST = -3.0  # since chance may have raised the system's score
# Sentences may be paid for, so an engine that is far ahead on the first few is spared the rest.
_FIRST_PAIRS = 30
_CLEAR_LEAD = 10.0

_THRESHOLDS = (0.5, -0.25, 2.5)  # that are tried besides the default
_RESAMPLES = 1000
_LEAST_WINS = 0.95  # the share of the resampled dev sets on which a choice beats the default


def calibrate(system: System, engine: Engine) -> EditingWeights | CombiningWeights:
    """The weights for a live engine: for rebuilding if it is hardly better than the system.

    The system has learnt its memory, so its own score is the one that `build` measured on pairs
    that it held back. Where that says nothing of new text, the engine's text is only edited.
    """
    own = system.files.held_back
    pairs = _novel_pairs(system) if own and own.sentences >= _LEAST_PAIRS else []
    if own is None or not pairs:
        log.info("this memory cannot measure the engine, so its sentences are only edited")
        return EditingWeights()

    log.info("measuring the engine on up to %d pairs of the memory", len(pairs))
    language = system.target_language
    translated = _translated(engine, pairs[:_FIRST_PAIRS])
    if translated and _score(translated, language) < own.bleu + _CLEAR_LEAD:
        translated += _translated(engine, pairs[_FIRST_PAIRS:])
    score = _score(translated, language)
    least_lead = _LEAST_LEAD if own.is_forecast else _LEAST_LEAD_WITHOUT_FORECAST
    is_weak = len(translated) >= _LEAST_PAIRS and score < own.bleu + least_lead
    log.info(
        "the engine has %.1f BLEU on %d pairs and the system %.1f, so its sentences are %s",
        score,
        len(translated),
        own.bleu,
        "rebuilt" if is_weak else "only edited",
    )
    return CombiningWeights() if is_weak else EditingWeights()


def _translated(engine: Engine, pairs: list[Pair]) -> list[Pair]:
    """The engine's translation of each source, beside the memory's.

    A sentence that it leaves out or copies does not count, since the system's own would stand in.
    """
    lists = as_candidate_lists(engine([source for source, _ in pairs]), len(pairs))
    texts = [in_engine_order(each)[0].text.strip() if each else "" for each in lists]
    answered = zip(pairs, texts, strict=True)
    return [(text, target) for (source, target), text in answered if text not in ("", source)]


def _score(translated: list[Pair], language: str) -> float:
    """The BLEU of some translations, each beside its reference."""
    if not translated:
        return 0.0
    texts, references = zip(*translated, strict=True)
    metric = build_bleu(bleu_tokenizer(language, tokenized=False), force=True)
    return metric.corpus_score(texts, [references]).score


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


def _novel_pairs(system: System) -> list[Pair]:
    """Some pairs, drawn as `build` draws its test pairs, or none if all are near repeats."""
    import polars as pl

    concordance = system.memory.concordance
    pairs = pl.DataFrame({"source": concordance.sources, "target": concordance.targets})
    # The memory is in the order of its keys, which is as good as a random one.
    is_short = pl.col("source").str.len_chars() <= MAX_HELD_CHARACTERS
    considered = pairs.filter(is_short).head(round(_MOST_PAIRS / TEST_NOVEL_SHARE))
    chosen = most_novel(considered, int(TEST_NOVEL_SHARE * len(considered)), pairs["source"])
    if len(chosen) < _LEAST_PAIRS or chosen[FAMILIARITY].to_numpy().mean() > MOST_FAMILIARITY:
        return []
    return chosen.drop(FAMILIARITY).rows()
