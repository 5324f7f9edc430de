"""Dependency trees in any of the formats, checked against themselves and the source text."""

import numpy as np

from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text, Trees
from ..text.spelling import loose_spelling
from .blocks import LineBlock
from .conll import parse_conll
from .stanford import DEPENDENCY, parse_stanford


def parse_trees(block: LineBlock, source: Text | None = None) -> Trees:
    """One tree for each paragraph. Faults are noted in the block."""
    content = block.lines.stripped()
    first = content.string(int(np.argmax(content.lengths > 0)))
    if "\t" not in first and DEPENDENCY.fullmatch(first):
        trees, lines = parse_stanford(block, source)
    else:
        trees, lines = parse_conll(block)
    _check_heads(block, trees.heads, lines)
    return trees


def check_words(block: LineBlock, words: Text, source: Text, source_path: str) -> None:
    """Note each tree whose words are not those of its source line."""
    for record in np.flatnonzero(differing(words, source)).tolist():
        ours, theirs = (text.take(np.array([record])).to_lists()[0] for text in (words, source))
        pairs = zip(ours, theirs, strict=False)
        detail = next(
            (
                f"the tree has {a!r} where {source_path} has {b!r}"
                for a, b in pairs
                if loose_spelling(a) != loose_spelling(b)
            ),
            f"the tree has {len(ours)} words and its line of {source_path} has {len(theirs)}",
        )
        block.reject(block.records[record], "tree differs from source", detail)


def differing(one: Text, other: Text) -> Array:
    """Which sentences have other words in the two texts."""
    keys: dict[str, int] = {}
    ours, theirs = (
        text.map_tokens(
            np.array([keys.setdefault(loose_spelling(w), len(keys)) for w in text.spellings])
        )
        for text in (one, other)
    )
    differs = ours.lengths != theirs.lengths
    rows = np.flatnonzero(~differs)
    ours, theirs = ours.take(rows), theirs.take(rows)
    differs[rows] = ours.with_values(ours.values != theirs.values).sums() > 0
    return differs


def _check_heads(block: LineBlock, heads: Ragged, lines: Array) -> None:
    owners = heads.row_ids()
    lengths = heads.lengths[owners]
    block.reject_where(
        heads.values > lengths,
        lines,
        "head out of range",
        lambda item: f"head {heads.values[item]} in a sentence of {lengths[item]} words",
    )
    # Each round doubles the steps taken towards a root, which leads to `top`.
    top = len(owners)
    attached = (heads.values > 0) & (heads.values <= lengths)
    above = np.append(np.where(attached, heads.offsets[owners] + heads.values - 1, top), top)
    for _ in range(int(lengths.max(initial=0)).bit_length()):
        above = above[above]
    block.reject_where(
        above[:-1] != top, lines, "cycle", lambda _: "this word's heads never reach a root"
    )
