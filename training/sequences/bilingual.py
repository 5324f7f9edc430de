"""The tokens of BiLMs (Niehues et al. 2011) and of dependency BiLMs (Garmash and Monz 2014).

A bilingual token is a target word with all the source words that are linked to it. A `Labelling`
says what stands for each word.
"""

from __future__ import annotations

import numpy as np

from ...etl.extraction.units import find_parents
from ...schemas.labellings import Labelling, parse_labellings
from ...schemas.ragged import Ragged
from ...schemas.sentences import Hypotheses, Trees
from ...schemas.settings import CountSettings
from .labels import Labels, concat_labels, join_labels
from .pair_keys import first_ids, pack_pairs, second_ids
from .sequencer import Sequencer, Sequences
from .tagging import Tagger

_ABOVE_ROOT = "&root;"  # the label of a root's ancestors; no escaped word is spelt so


class BilingualTokens(Sequencer):
    """The sequencer of `dbilm`: a token is spelt `source|source||target`.

    The tagger is used only by a labelling whose target side is `Pos`.
    """

    def __init__(self, labelling: Labelling, tagger: Tagger | None) -> None:
        self._labelling = labelling
        self._tagger = tagger
        self.name = "".join(["DBiLM", *labelling.source, labelling.target])

    @classmethod
    def for_model(cls, settings: CountSettings, tagger: Tagger | None) -> list[Sequencer]:
        """A sequencer for each of the model's labellings."""
        return [cls(labelling, tagger) for labelling in parse_labellings(settings.labelling)]

    def __call__(self, hypotheses: Hypotheses) -> Sequences:
        """A bilingual token for each target word of each hypothesis."""
        source_words = self._source_labels(hypotheses.trees)
        source_sides = source_words.join_groups(_linked_source_tokens(hypotheses))
        tokens = join_labels(source_sides, "||", self._target_labels(hypotheses))
        return Sequences([tokens], hypotheses.target.codes.offsets)

    def _target_labels(self, hypotheses: Hypotheses) -> Labels:
        """The label of each target token: its word or its tag."""
        if self._labelling.target == "Pos" and self._tagger:
            return Labels.from_text(self._tagger.tags(hypotheses))
        return Labels.from_text(hypotheses.target)

    def _source_labels(self, trees: Trees) -> Labels:
        """The label of each source token: those of its ancestors and its own, joined by `|`."""
        annotations = {"Lex": trees.words, "Pos": trees.tags, "Rel": trees.relations}
        token_count = len(trees.heads.values)
        # The index past the last token stands above every root, and is its own parent.
        parents = np.append(find_parents(trees.heads), token_count)
        above_root = Labels.constants(_ABOVE_ROOT)

        ancestors = np.arange(token_count)  # one generation higher in each round
        parts: list[Labels | str] = []
        for annotation in reversed(self._labelling.source):
            labels = concat_labels(Labels.from_text(annotations[annotation]), above_root)
            if parts:
                parts.insert(0, "|")
            parts.insert(0, labels.take(ancestors))
            ancestors = parents[ancestors]
        return join_labels(*parts)


class BilingualWords(Sequencer):
    """The sequencer of `bilm`: the bilingual tokens that have words on both sides."""

    name = "BiLM"

    def __call__(self, hypotheses: Hypotheses) -> Sequences:
        """A bilingual token for each target word of each hypothesis."""
        words = Labelling(source=("Lex",), target="Lex")
        return BilingualTokens(words, tagger=None)(hypotheses)


def _linked_source_tokens(hypotheses: Hypotheses) -> Ragged:
    """A row for each target token: the source tokens linked to it, in order and each once.

    Tokens are indexed over the whole batch, not within their sentences.
    """
    links = hypotheses.links
    target = hypotheses.target.codes
    hypothesis_of_link = links.row_ids()
    source_tokens = hypotheses.source_starts()[hypothesis_of_link] + links.values[:, 0]
    target_tokens = target.offsets[hypothesis_of_link] + links.values[:, 1]
    keys = np.sort(pack_pairs(target_tokens, source_tokens))
    keys = keys[np.diff(keys, prepend=-1) > 0]  # a link may be given twice
    return Ragged.from_row_ids(second_ids(keys), first_ids(keys), len(target.values))
