"""DBiCSLM (Chen et al. 2017, section 5.2): a token is a whole unit.

Nine in ten units occur once, so by default a rare unit stands for itself in a coarser form.
"""

import numpy as np

from ...etl.extraction.units import find_contexts, find_parents, find_units
from ...schemas.ragged import Array, Ragged, concat_ranges, offsets_of
from ...schemas.sentences import Hypotheses
from ...schemas.symbols import SLOTS
from .labels import Labels, joined, stacked
from .sequencer import Sequencer, Sequences

_FORMS = (
    ("parent", "siblings", "source", "children"),
    ("parent", "source", "children"),
    ("parent", "source"),
    ("parent's tag", "source"),
    ("source",),
    ("source's tag",),
)


class UnitTokens(Sequencer):
    name = "DBiCSLM"

    def __init__(self, literal: bool) -> None:
        self.forms = 1 if literal else len(_FORMS)

    def __call__(self, hypotheses: Hypotheses) -> Sequences:
        units = find_units(hypotheses.target.codes.offsets, hypotheses.links, hypotheses.phrases)
        tokens = hypotheses.source_starts()[units.source.row_ids()] + units.source.values
        words = Ragged(concat_ranges(units.start, units.length), offsets_of(units.length))
        target, parts = Labels.of(hypotheses.target).grouped(words), _context_parts(hypotheses)
        forms = []
        for level, names in enumerate(_FORMS[: self.forms]):
            context = joined(*(piece for name in names for piece in ("||", parts[name])))
            forms.append(joined(f"{level}||", target, context.take(tokens)))
        return Sequences(forms, units.source.offsets)


def _context_parts(hypotheses: Hypotheses) -> dict[str, Labels]:
    """For each source token."""
    trees = hypotheses.trees
    words, tags = Labels.of(trees.words), Labels.of(trees.tags)
    contexts, parents = find_contexts(trees.heads), find_parents(trees.heads)
    side = np.sign(np.arange(SLOTS) - contexts.own_slot[:, None])

    def listed(slots: Array) -> Labels:
        slots &= contexts.tokens >= 0
        return words.grouped(Ragged(contexts.tokens[slots], offsets_of(slots.sum(axis=1))))

    return {
        "source": words,
        "source's tag": tags,
        "parent": stacked(words, Labels.constants("")).take(parents),
        "parent's tag": stacked(tags, Labels.constants("")).take(parents),
        "siblings": listed((side < 0) & (contexts.tokens != parents[:, None])),
        "children": listed(side > 0),
    }
