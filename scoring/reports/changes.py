"""The sentences whose BLEU a system changed most, with the words that differ."""

from collections.abc import Sequence
from dataclasses import asdict
from difflib import SequenceMatcher
from typing import Any

import numpy as np
from upath import UPath

from ...etl.formats.escapes import unescape
from ...etl.formats.lines.blocks import LineBlock
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses, Text
from ..evaluation.references import read_parallel_lines, references_by_sentence
from ..evaluation.tokenisers import build_bleu
from ..explaining.units import explain_sentence
from ..nbest.hypotheses import read_hypotheses
from ..nbest.lists import NbestBlock, open_nbest
from ..nbest.sources import SourceSentences
from ..rescoring.link_origin import has_foreign_links
from ..rescoring.preparation import HypothesisPreparer
from ..scorers import Scorers
from .choices import Choice


def find_changes(
    trees: UPath | None,
    source: UPath | None,
    references: Sequence[UPath],
    choices: Sequence[Choice],
    lists: Sequence[UPath],
    model: UPath | None,
    tokenize: str,
    language: str,
    most: int,
) -> dict[str, Any]:
    """As JSON: the `counts` of changed sentences, and the greatest `gains` and `losses` in BLEU.

    `choices` are the baseline's and the system's, from these n-best `lists`. The model, if any,
    explains each change. `tokenize` names BLEU's tokeniser, and `language` is the target's. There
    are up to `most` gains, and as many losses.
    """
    before, after = (list(map(unescape, choice["translations"])) for choice in choices)
    sentence_references = references_by_sentence(read_parallel_lines(references))
    gains = _sentence_gains(before, after, sentence_references, tokenize)
    by_size = sorted(gains, key=lambda sentence_id: -abs(gains[sentence_id]))
    gain_ids = [sentence_id for sentence_id in by_size if gains[sentence_id] > 0]
    loss_ids = [sentence_id for sentence_id in by_size if gains[sentence_id] < 0]
    counts = {
        "sentences": len(before),
        "changed": len(gains),
        "gains": len(gain_ids),
        "losses": len(loss_ids),
    }
    changes: dict[str, Any] = {"counts": counts, "gains": [], "losses": []}
    shown_ids = gain_ids[:most] + loss_ids[:most]
    if not shown_ids:
        return changes

    scorers = Scorers.load([model] if model else [], language)
    sources = scorers.read_sources(trees, source)
    feature = scorers.features[0] if model else None
    sorted_ids = np.sort(shown_ids)
    hypotheses = _concatenate(
        [
            _chosen_hypotheses(choice, nbest, sorted_ids, sources, scorers.preparer)
            for choice, nbest in zip(choices, lists, strict=True)
        ]
    )

    for sentence_id in shown_ids:
        rows = np.flatnonzero(sorted_ids[hypotheses.sentence] == sentence_id)
        change = {
            "sentence": sentence_id,
            "gain": gains[sentence_id],
            "references": sentence_references[sentence_id],
            "pieces": _word_differences(before[sentence_id], after[sentence_id]),
            "explanation": asdict(explain_sentence(hypotheses, rows, feature)),
        }
        changes["gains" if gains[sentence_id] > 0 else "losses"].append(change)
    return changes


def _sentence_gains(
    before: Sequence[str], after: Sequence[str], references: Sequence[Sequence[str]], tokenize: str
) -> dict[int, float]:
    """The gain in sentence BLEU, by sentence id, where two filled translations differ."""
    metric = build_bleu(tokenize, lowercase=True, effective_order=True)
    gains = {}
    for sentence_id, (old, new) in enumerate(zip(before, after, strict=True)):
        if old and new and old != new:
            old_bleu = metric.sentence_score(old, references[sentence_id]).score
            new_bleu = metric.sentence_score(new, references[sentence_id]).score
            gains[sentence_id] = new_bleu - old_bleu
    return gains


def _chosen_hypotheses(
    choice: Choice,
    nbest: UPath,
    sorted_ids: Array,
    sources: SourceSentences,
    preparer: HypothesisPreparer,
) -> Hypotheses:
    """The chosen hypotheses of some sentences, prepared as their list's would be.

    Tree k is that of `sorted_ids[k]`.
    """
    first_entries, _ = open_nbest(nbest)
    text = "".join(f"{line}\n" for line in choice["lines"])
    block = LineBlock.of_lines(f"the best hypotheses of {nbest}", 1, text.encode())
    entries = NbestBlock(block, first_entries.layout)
    selected = entries.take(np.flatnonzero(np.isin(entries.ids, sorted_ids)))
    first_target, _ = first_entries.text()
    tokenise = preparer.needs_tokenising(first_target)
    realign = has_foreign_links(first_entries, sources, preparer, tokenise)
    hypotheses = read_hypotheses(selected, sources, ignore_links=realign)._replace(
        trees=sources.trees(sorted_ids), sentence=np.searchsorted(sorted_ids, selected.ids)
    )
    return preparer.prepare(hypotheses, tokenise, first_entries.layout.subwords)


def _concatenate(parts: Sequence[Hypotheses]) -> Hypotheses:
    """Batches of hypotheses that share their trees, end to end and without their tags."""
    targets: list[list[str]] = []
    links: list[list[Any]] = []
    for part in parts:
        targets += part.target.to_lists()
        links += part.links.to_lists()
    return Hypotheses(
        trees=parts[0].trees,
        sentence=np.concatenate([part.sentence for part in parts]),
        target=Text.from_lists(targets),
        links=Ragged.from_lists(links, width=2),
        phrases=np.concatenate([part.phrases for part in parts]),
    )


def _word_differences(old: str, new: str) -> list[tuple[str, str]]:
    """Two lines cut into pairs of matching stretches. A pair of equal ones did not change."""
    old_words = old.split(" ")
    new_words = new.split(" ")
    matcher = SequenceMatcher(None, old_words, new_words, autojunk=False)
    return [
        (" ".join(old_words[old_start:old_end]), " ".join(new_words[new_start:new_end]))
        for _, old_start, old_end, new_start, new_end in matcher.get_opcodes()
    ]
