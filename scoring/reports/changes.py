"""The sentences whose BLEU a system changed most, with the words that differ."""

from collections.abc import Sequence
from dataclasses import asdict
from difflib import SequenceMatcher
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU
from upath import UPath

from ...etl.readers.blocks import LineBlock
from ...schemas.ragged import Ragged
from ...schemas.sentences import Hypotheses, Text
from ..explaining.units import explain_sentence
from ..features.loading import load_feature
from ..hypotheses import HypothesisReader
from ..nbest.lists import NbestBlock, open_nbest
from ..references import read_parallel_lines, references_by_sentence
from ..sources import SourceSentences

_SHOWN = 15  # of the gains, and as many of the losses


def find_changes(
    trees: UPath,
    source: UPath | None,
    references: Sequence[UPath],
    translations: Sequence[UPath],
    lists: Sequence[UPath],
    model: UPath | None,
    tokenize: str,
    language: str,
) -> list[dict[str, Any]]:
    """From the greatest gain to the greatest loss, each explained by the model.

    `translations` are the baseline's and the system's, and `lists` hold the lines they came from.
    """
    *wanted, before, after = read_parallel_lines([*references, *translations])
    rows = references_by_sentence(wanted)
    metric = BLEU(lowercase=True, tokenize=tokenize, effective_order=True)
    gains = {
        at: metric.sentence_score(new, rows[at]).score - metric.sentence_score(old, rows[at]).score
        for at, (old, new) in enumerate(zip(before, after, strict=True))
        if old and new and old != new
    }
    ranked = sorted(gains, key=lambda at: -gains[at])
    ranked[_SHOWN:-_SHOWN] = []
    if not ranked:
        return []
    sources, feature = SourceSentences.read(trees, source), load_feature(model) if model else None
    shown = _read(lists, ranked, sources, model, language)

    def change(at: int) -> dict[str, Any]:
        own = np.flatnonzero(shown.sentence == sorted(ranked).index(at))
        return {
            "sentence": at,
            "gain": gains[at],
            "references": rows[at],
            "pieces": _differences(before[at].split(" "), after[at].split(" ")),
            "explanation": asdict(explain_sentence(shown, own, feature)),
        }

    return [*map(change, ranked)]


def _read(
    lists: Sequence[UPath],
    ids: list[int],
    sources: SourceSentences,
    model: UPath | None,
    language: str,
) -> Hypotheses:
    """These sentences' hypotheses in each list in turn. The lists' layouts may differ."""
    parts, models = [], [model] if model else []
    for path in lists:
        first, blocks = open_nbest(path)
        reader = HypothesisReader.for_models(first, sources, models, False, language)
        lines = [
            entries.lines.string(row)
            for entries in (NbestBlock(block, first.layout) for block in blocks)
            for row in np.flatnonzero(np.isin(entries.ids, ids)).tolist()
        ]
        block = LineBlock.of_lines(str(path), 1, "\n".join([*lines, ""]).encode())
        parts.append(reader.read(NbestBlock(block, first.layout)))
    return Hypotheses(
        parts[0].trees,
        np.concatenate([part.sentence for part in parts]),
        Text.from_lists([row for part in parts for row in part.target.to_lists()]),
        Ragged.from_lists([row for part in parts for row in part.links.to_lists()], width=2),
        np.concatenate([part.phrases for part in parts]),
    )


def _differences(old: list[str], new: list[str]) -> list[tuple[str, str]]:
    """Both as pairs of stretches. A pair whose two are equal did not change."""
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [(" ".join(old[a:b]), " ".join(new[c:d])) for _, a, b, c, d in steps]
