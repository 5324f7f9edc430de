"""The labellings of dependency BiLMs (Garmash and Monz 2014), and their notation.

A labelling says what stands for each word of a bilingual token: `Pos→Pos•Lex` puts its parent's
tag and its own for a source word, and keeps the target word.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from .errors import DbicsError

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

    @property
    def needs_trees(self) -> bool:
        """Whether it reads ancestors, tags or relations, and not only the source words."""
        return self.source != ("Lex",)

    def __str__(self) -> str:
        """The labelling in the paper's notation."""
        return f"{'→'.join(self.source)}•{self.target}"


def parse_labellings(text: str) -> list[Labelling]:
    """The distinct labellings of a list that is joined by `+` or `,`, in their order."""
    labellings = [Labelling.parse(part) for part in re.split("[+,]", text)]
    return list(dict.fromkeys(labellings))


def join_labellings(labellings: str | Iterable[str]) -> str:
    """One labelling or several, as the one text that `parse_labellings` reads."""
    return labellings if isinstance(labellings, str) else "+".join(labellings)
