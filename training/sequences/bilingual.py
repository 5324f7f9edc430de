"""The tokens of BiLMs (Niehues et al. 2011) and of dependency BiLMs (Garmash and Monz 2014).

A bilingual token is a target word with all the source words that are linked to it. A labelling says
what stands for each word: `Pos→Pos•Lex` puts its parent's tag and its own for a source word, and
keeps the target word.
"""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from ...etl.extraction.units import find_parents
from ...schemas.errors import DbicsError
from ...schemas.ragged import Ragged
from ...schemas.sentences import Hypotheses, Trees
from .labels import Labels, concat_labels, join_labels
from .pair_keys import first_ids, pack_pairs, second_ids
from .sequencer import Sequencer, Sequences
from .tagging import Tagger

_ABOVE_ROOT = "&root;"  # the label of a root's ancestors; no escaped word is spelt so
_LONGEST_CHAIN = 10

# The paper's notation, and the ways to type it on a keyboard.
_BULLET = re.compile(r"[•·∙*.:]")
_ARROW = re.compile(r"→|-*>")
_SYNONYMS_OF_REL = re.compile("Deprel|Dep")


class Labelling(NamedTuple):
    """What stands for the words of a bilingual token.

    `Lex` is the word itself, `Pos` its tag, and `Rel` its dependency relation.
    """

    source: tuple[str, ...]  # Lex, Pos or Rel, from the farthest ancestor down to the word
    target: str  # Lex or Pos

    @classmethod
    def parse(cls, text: str) -> Labelling:
        """Read a labelling such as `Pos→Pos•Lex` or `pos->pos*lex`. Case and blanks are free."""
        compact = "".join(text.split()).title()
        chain, *target = _BULLET.split(compact)
        source = _ARROW.split(_SYNONYMS_OF_REL.sub("Rel", chain))
        if target not in (["Lex"], ["Pos"]) or not set(source) <= {"Lex", "Pos", "Rel"}:
            raise DbicsError(
                f"the labelling {text.strip()!r} is not like Pos→Pos•Lex or Pos->Pos*Lex: a chain "
                "of Lex, Pos and Rel for the source, and then Lex or Pos for the target"
            )
        if len(source) > _LONGEST_CHAIN:
            raise DbicsError(f"the labelling {text.strip()!r} has over {_LONGEST_CHAIN} links")
        return cls(tuple(source), target[0])

    def __str__(self) -> str:
        """The labelling in the paper's notation."""
        return f"{'→'.join(self.source)}•{self.target}"


def parse_labellings(text: str) -> list[Labelling]:
    """The distinct labellings of a list that is joined by `+` or `,`, in their order."""
    labellings = [Labelling.parse(part) for part in re.split("[+,]", text)]
    return list(dict.fromkeys(labellings))


class BilingualTokens(Sequencer):
    """The sequencer of `bilm` and `dbilm`: a token is spelt `source|source||target`.

    The tagger is used only by a labelling whose target side is `Pos`.
    """

    def __init__(self, labelling: Labelling, tagger: Tagger | None, name: str = "") -> None:
        self._labelling = labelling
        self._tagger = tagger
        self.needs_trees = labelling.source != ("Lex",)
        self.name = name or "".join(["DBiLM", *labelling.source, labelling.target])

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
