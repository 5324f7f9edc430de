"""How the numbers in Moses's tables lie in PHRASE_PAIRS, whose columns suit dbics's own tables."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from ...schemas.errors import DbicsError
from ...schemas.symbols import ORIENTATIONS
from .columns import SCORES_WIDTH

OWN_REORDERING = "hier-mslr-bidirectional-fe"  # the model that `phrases` estimates
MORE_SCORES = "more_scores"  # a last column of the pairs, if a table has over SCORES_WIDTH scores

# Which of a direction's scores each of MONOTONE, SWAP, LEFT and RIGHT takes.
_SCORE_OF_ORIENTATION = {
    "mslr": (0, 1, 2, 3),
    "msd": (0, 1, 2, 2),
    "monotonicity": (0, 1, 1, 1),
    "leftright": (0, 1, 1, 0),
}
_MODEL_NAME = re.compile(
    r"(?:(?P<blocks>wbe|phrase|hier)-)?(?P<orientations>mslr|msd|monotonicity|leftright)"
    r"(?:-(?P<direction>bidirectional|unidirectional|backward|forward))?"
    r"-(?P<condition>fe|f)\b(?:-allff)?"
)


@dataclass(frozen=True)
class ReorderingModel:
    """One of Moses's lexicalised reordering models, which are named as `wbe-msd-backward-fe` is."""

    name: str
    is_hierarchical: bool  # if not, an orientation is to the neighbouring phrase alone
    # For each of the `reordering` column's values, which of the model's scores it holds, or None.
    score_indices: tuple[int | None, ...]

    @classmethod
    def named(cls, name: str) -> ReorderingModel:
        """The model of a name as in a moses.ini. One that dbics cannot decode with is refused."""
        parts = _MODEL_NAME.fullmatch(name)
        if parts is None or parts["condition"] != "fe":
            raise DbicsError(
                f"the reordering model {name!r} is not supported: it must be wbe, phrase or hier; "
                "msd, mslr, monotonicity or leftright; bidirectional, backward or forward; and fe"
            )
        first = _SCORE_OF_ORIENTATION[parts["orientations"]]
        second = tuple(max(first) + 1 + index for index in first)
        unused = (None,) * ORIENTATIONS
        by_direction = {"bidirectional": first + second, "forward": unused + first}
        score_indices = by_direction.get(parts["direction"], first + unused)
        return cls(name, parts["blocks"] == "hier", score_indices)

    @property
    def width(self) -> int:
        """The number of scores on a line of its table, and so of its weights."""
        return len(set(self.score_indices) - {None})

    @property
    def stored_positions(self) -> list[int]:
        """For each of its scores, a place in the `reordering` column that holds it."""
        return [self.score_indices.index(score) for score in range(self.width)]


def reordering_name_in(file_name: str) -> str:
    """The model in a name such as `reordering-table.wbe-msd-bidirectional-fe.gz`, or else ""."""
    parts = _MODEL_NAME.search(file_name)
    return parts[0] if parts else ""


@dataclass(frozen=True)
class TableLayout:
    """What a table's scores and orientations are. The defaults describe dbics's own tables."""

    score_count: int = SCORES_WIDTH  # a table with fewer is filled up with ones
    reordering_type: str = OWN_REORDERING

    @classmethod
    def of(cls, counts: dict[str, Any]) -> TableLayout:
        """The layout that the counts in a tables folder's manifest record."""
        return cls(**counts.get("layout", {}))

    @property
    def reordering(self) -> ReorderingModel:
        """The reordering model, which matters only if the table has one."""
        return ReorderingModel.named(self.reordering_type)
