"""The tokens of DBiCSLM (Chen et al. 2017, section 5.2), each of which is a whole DBiCS unit.

Nine in ten units occur once, so by default a rare unit backs off to a coarser form of itself.
"""

import numpy as np

from ...etl.extraction.units import find_contexts, find_parents, find_units
from ...schemas.ragged import Array, Ragged, concat_ranges, offsets_of
from ...schemas.sentences import Hypotheses, Trees
from ...schemas.settings import CountSettings
from ...schemas.symbols import SLOTS
from .labels import Labels, concat_labels, join_labels
from .sequencer import Sequencer, Sequences
from .tagging import Tagger

# The parts of the source context that each form keeps, from the whole unit to the coarsest.
_FORMS = (
    ("parent", "siblings", "source", "children"),
    ("parent", "source", "children"),
    ("parent", "source"),
    ("parent's tag", "source"),
    ("source",),
    ("source's tag",),
)


class UnitTokens(Sequencer):
    """The sequencer of `dbicslm`: a token is `0||target||parent||siblings||source||children`.

    The leading number names the form. If `literal`, a unit has only its whole form.
    """

    name = "DBiCSLM"

    def __init__(self, literal: bool) -> None:
        self.form_count = 1 if literal else len(_FORMS)

    @classmethod
    def for_model(cls, settings: CountSettings, tagger: Tagger | None) -> list[Sequencer]:
        """The one sequencer, whose units back off unless the settings say `literal`."""
        return [cls(settings.literal)]

    def __call__(self, hypotheses: Hypotheses) -> Sequences:
        """The units of each hypothesis, in every form."""
        units = find_units(hypotheses.target.codes.offsets, hypotheses.links, hypotheses.phrases)
        source_tokens = hypotheses.source_starts()[units.source.row_ids()] + units.source.values
        target_tokens = Ragged(concat_ranges(units.start, units.length), offsets_of(units.length))
        target_sides = Labels.from_text(hypotheses.target).join_groups(target_tokens)
        context_parts = _context_parts(hypotheses.trees)

        forms = []
        for form, part_names in enumerate(_FORMS[: self.form_count]):
            pieces: list[Labels | str] = []
            for name in part_names:
                pieces += ["||", context_parts[name]]
            source_sides = join_labels(*pieces).take(source_tokens)
            forms.append(join_labels(f"{form}||", target_sides, source_sides))
        return Sequences(forms, units.source.offsets)


def _context_parts(trees: Trees) -> dict[str, Labels]:
    """Each part of a source context by its name in `_FORMS`, with a label for each source token."""
    words = Labels.from_text(trees.words)
    tags = Labels.from_text(trees.tags)
    parents = find_parents(trees.heads)
    no_parent = Labels.constants("")  # at the index past the last token, where roots point

    # A context's slots hold the parent, the siblings, the word itself and the children, in order.
    contexts = find_contexts(trees.heads)
    slots = np.arange(SLOTS)
    word_slots = contexts.word_slot[:, None]  # [tokens, 1]
    is_token = contexts.tokens >= 0  # [tokens, SLOTS]: neither padding nor ε
    is_sibling = is_token & (slots < word_slots) & (contexts.tokens != parents[:, None])
    is_child = is_token & (slots > word_slots)
    return {
        "source": words,
        "source's tag": tags,
        "parent": concat_labels(words, no_parent).take(parents),
        "parent's tag": concat_labels(tags, no_parent).take(parents),
        "siblings": words.join_groups(_masked_rows(contexts.tokens, is_sibling)),
        "children": words.join_groups(_masked_rows(contexts.tokens, is_child)),
    }


def _masked_rows(matrix: Array, mask: Array) -> Ragged:
    """The rows of a matrix, each with only the cells where the mask is true."""
    return Ragged(matrix[mask], offsets_of(mask.sum(axis=1)))
