"""Stanford typed dependencies: `rel(head-2, word-1)`."""

import re
from typing import NamedTuple

import numpy as np

from ...schemas.limits import MAX_RECORD_LINES
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text, Trees
from .blocks import LineBlock

# The atomic group keeps a line that does not match from taking quadratic time.
DEPENDENCY = re.compile(r"([^\s(]+)\((?>.+?-(\d{1,9})('*), )(.+)-(\d{1,9})('*)\)")


class _Word(NamedTuple):
    form: str
    head: int
    relation: str
    line: int


def parse_stanford(block: LineBlock, source: Text | None) -> tuple[Trees, Array]:
    """The trees, and the line of each word. Words that the parser left out come from `source`."""
    lines = block.lines.stripped().strings()
    sentences = source.to_lists() if source else [[]] * len(block)
    trees = []
    for record, sentence in enumerate(sentences):
        span = range(block.records[record], block.records[record + 1])
        words = _read_words(block, {at: lines[at] for at in span if lines[at]})
        trees.append(_complete(block, words, sentence, span.start))

    def part(name: str) -> list[list]:
        return [[getattr(word, name) for word in tree] for tree in trees]

    heads = Ragged.from_lists(part("head"))
    tags = Text(heads.with_values(np.zeros_like(heads.values)), ["_"])
    forms, relations = Text.from_lists(part("form")), Text.from_lists(part("relation"))
    return Trees(forms, heads, tags, relations), Ragged.from_lists(part("line")).values


def _read_words(block: LineBlock, lines: dict[int, str]) -> dict[int, _Word]:
    words: dict[int, _Word] = {}
    for at, line in lines.items():
        match = DEPENDENCY.fullmatch(line)
        if not match or not 0 < int(match[5]) <= MAX_RECORD_LINES:
            block.reject(at, "malformed tree", "expected rel(head-2, word-1)")
            continue
        relation, head, copied_head, form, number, copied = match.groups()
        if int(number) in words or copied or copied_head:
            detail = f"{form}-{number} has several heads or a copy; ask for basic dependencies"
            block.reject(at, "collapsed dependencies", detail)
        words[int(number)] = _Word(form, int(head), relation, at)
    return words


def _complete(
    block: LineBlock, words: dict[int, _Word], sentence: list[str], line: int
) -> list[_Word]:
    """The words in order, with absent ones attached to the root."""
    root = min((number for number, word in words.items() if word.head == 0), default=0)
    tree = []
    for number in range(1, max([len(sentence), *words]) + 1):
        if number in words:
            tree.append(words[number])
        elif number <= len(sentence):
            tree.append(_Word(sentence[number - 1], root, "dep", line))
        else:
            block.reject(line, "absent word", f"word {number} is not in the tree: give --source")
            return []
    return tree
