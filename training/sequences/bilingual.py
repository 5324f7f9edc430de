"""BiLMs (Niehues et al. 2011) and dependency BiLMs (Garmash and Monz 2014).

A token is a target word with all its linked source words. A labelling says what stands for each:
`Pos→Pos•Lex` puts its parent's tag and its own for a source word, and keeps the target word.
"""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from ...etl.extraction.units import find_parents
from ...schemas.errors import DbicsError
from ...schemas.ragged import Ragged
from ...schemas.sentences import Hypotheses
from .labels import Labels, joined, stacked
from .sequencer import Sequencer, Sequences
from .tagging import Tagger

_ROOT = "&root;"  # what lies above a root; an escaped word cannot be spelt so
_LONGEST_CHAIN = 10


class Labelling(NamedTuple):
    source: tuple[str, ...]  # Lex, Pos or Rel, from the farthest ancestor down to the word
    target: str  # Lex or Pos

    @classmethod
    def parse(cls, text: str) -> Labelling:
        chain, *target = re.split(r"[•·∙*.:]", "".join(text.split()).title())
        source = re.split(r"→|-*>", re.sub("Deprel|Dep", "Rel", chain))
        if target not in (["Lex"], ["Pos"]) or not set(source) <= {"Lex", "Pos", "Rel"}:
            raise DbicsError(
                f"the labelling {text.strip()!r} is not like Pos→Pos•Lex or Pos->Pos*Lex: a chain "
                "of Lex, Pos and Rel for the source, and then Lex or Pos for the target"
            )
        if len(source) > _LONGEST_CHAIN:
            raise DbicsError(f"the labelling {text.strip()!r} has over {_LONGEST_CHAIN} links")
        return cls(tuple(source), target[0])

    def __str__(self) -> str:
        return f"{'→'.join(self.source)}•{self.target}"


def parse_labellings(text: str) -> list[Labelling]:
    return list(dict.fromkeys(map(Labelling.parse, re.split("[+,]", text))))


class BilingualTokens(Sequencer):
    def __init__(self, labelling: Labelling, tagger: Tagger | None, name: str = "") -> None:
        self._labelling, self._tagger = labelling, tagger
        self.needs_trees = labelling.source != ("Lex",)
        self.name = name or "DBiLM" + "".join([*labelling.source, labelling.target])

    def __call__(self, hypotheses: Hypotheses) -> Sequences:
        tagger = self._tagger if self._labelling.target == "Pos" else None
        target = Labels.of(tagger.tags(hypotheses) if tagger else hypotheses.target)
        source = self._source_labels(hypotheses).grouped(_linked_sources(hypotheses))
        return Sequences([joined(source, "||", target)], hypotheses.target.codes.offsets)

    def _source_labels(self, hypotheses: Hypotheses) -> Labels:
        trees = hypotheses.trees
        texts = {"Lex": trees.words, "Pos": trees.tags, "Rel": trees.relations}
        parents = np.append(find_parents(trees.heads), len(trees.heads.values))
        tokens, parts = np.arange(len(trees.heads.values)), list[Labels | str]()
        for function in reversed(self._labelling.source):
            parts[:0] = [
                "|",
                stacked(Labels.of(texts[function]), Labels.constants(_ROOT)).take(tokens),
            ]
            tokens = parents[tokens]
        return joined(*parts[1:])


def _linked_sources(hypotheses: Hypotheses) -> Ragged:
    """For each target token, its source tokens in order, each once."""
    links, target = hypotheses.links, hypotheses.target.codes
    owners = links.row_ids()
    source = hypotheses.source_starts()[owners] + links.values[:, 0]
    keys = np.sort(target.offsets[owners] + links.values[:, 1] << 32 | source)
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return Ragged.from_row_ids(keys & 0xFFFFFFFF, keys >> 32, len(target.values))
