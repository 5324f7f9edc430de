"""Reads Stanford typed dependencies: a line such as `rel(head-2, word-1)` for each word."""

import re
from typing import NamedTuple

import numpy as np

from ....schemas.limits import MAX_RECORD_LINES
from ....schemas.ragged import Array, Ragged
from ....schemas.sentences import Text, Trees
from ..lines.blocks import LineBlock
from ..lines.spans import ByteSpans

# Primes after a number mark a copy of that word, which only collapsed dependencies have.
_DEPENDENCY = re.compile(
    r"(?P<relation>[^\s(]+)\("
    # The atomic group keeps a line that does not match from taking quadratic time.
    r"(?>.+?-(?P<head>\d{1,9})(?P<head_primes>'*), )"
    r"(?P<form>.+)-(?P<number>\d{1,9})(?P<primes>'*)\)"
)
_UNSPECIFIED_RELATION = "dep"


class _StanfordWord(NamedTuple):
    """A word of a tree, with its dependency on its head."""

    form: str
    head: int  # counts from 1, and 0 marks a root
    relation: str
    line: int  # of the block, for error messages


def is_stanford(lines: ByteSpans) -> bool:
    """Whether the first of these lines that is not blank is a typed dependency."""
    stripped = lines.stripped()
    first_line = stripped.string(int(np.argmax(stripped.lengths > 0)))
    return "\t" not in first_line and bool(_DEPENDENCY.fullmatch(first_line))


def parse_stanford(block: LineBlock, source: Text | None) -> tuple[Trees, Array]:
    """The tree of each paragraph of a block, and the line of each word.

    Words that the parser left out, such as punctuation, come from `source`. The format has no
    tags, so each is `_`. Faults are noted in the block.
    """
    lines = block.lines.stripped().strings()
    sentences = [[]] * len(block) if source is None else source.to_lists()
    trees = []
    for record, sentence in enumerate(sentences):
        record_lines = range(block.records[record], block.records[record + 1])
        word_by_number = _read_words(block, lines, record_lines)
        trees.append(_complete_tree(block, word_by_number, sentence, record_lines.start))
    return _as_trees(trees)


def _read_words(
    block: LineBlock, lines: list[str], record_lines: range
) -> dict[int, _StanfordWord]:
    """The words that one tree's lines list, by their numbers. Faults are noted in the block."""
    word_by_number: dict[int, _StanfordWord] = {}
    for line in record_lines:
        if not lines[line]:
            continue
        match = _DEPENDENCY.fullmatch(lines[line])
        if not match or not 0 < int(match["number"]) <= MAX_RECORD_LINES:
            block.note_fault(line, "malformed tree", "expected rel(head-2, word-1)")
            continue
        relation, head, head_primes, form, number, primes = match.groups()
        if int(number) in word_by_number or primes or head_primes:
            detail = f"{form}-{number} has several heads or a copy; ask for basic dependencies"
            block.note_fault(line, "collapsed dependencies", detail)
        word_by_number[int(number)] = _StanfordWord(form, int(head), relation, line)
    return word_by_number


def _complete_tree(
    block: LineBlock, word_by_number: dict[int, _StanfordWord], sentence: list[str], first_line: int
) -> list[_StanfordWord]:
    """A tree's words in order, with those it lacks taken from `sentence` and attached to the root.

    If the sentence lacks such a word too, the tree is empty, and a fault is noted at `first_line`.
    """
    roots = [number for number, word in word_by_number.items() if word.head == 0]
    root = min(roots, default=0)
    word_count = max(len(sentence), max(word_by_number, default=0))
    tree = []
    for number in range(1, word_count + 1):
        if number in word_by_number:
            tree.append(word_by_number[number])
        elif number <= len(sentence):
            form = sentence[number - 1]
            tree.append(_StanfordWord(form, root, _UNSPECIFIED_RELATION, first_line))
        else:
            detail = f"word {number} is not in the tree: give --source"
            block.note_fault(first_line, "absent word", detail)
            return []
    return tree


def _as_trees(sentences: list[list[_StanfordWord]]) -> tuple[Trees, Array]:
    """Lists of words as `Trees` whose tags are all `_`, and the line of each word."""
    forms = []
    heads = []
    relations = []
    word_lines = []
    for words in sentences:
        forms.append([word.form for word in words])
        heads.append([word.head for word in words])
        relations.append([word.relation for word in words])
        word_lines.extend([word.line for word in words])
    unparsed = Trees.from_words(Text.from_lists(forms))
    trees = unparsed._replace(heads=Ragged.from_lists(heads), relations=Text.from_lists(relations))
    return trees, np.array(word_lines, np.int32)
