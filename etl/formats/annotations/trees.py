"""Dependency trees in any of the formats, checked against themselves and the source text."""

from dataclasses import dataclass

import numpy as np

from ....schemas.ragged import Array, Ragged
from ....schemas.sentences import Text, Trees
from ..escapes import loose_spelling
from ..lines.blocks import LineBlock
from .conll import parse_conll
from .stanford import is_stanford, parse_stanford


@dataclass(kw_only=True)
class ParsedTrees(LineBlock):
    """A block whose trees need no parsing, as a table's do. Each line has one tree's words."""

    trees: Trees


def parse_trees(block: LineBlock, source: Text | None = None) -> Trees:
    """The tree of each paragraph of a block, in CoNLL or as Stanford's typed dependencies.

    Faults are noted in the block, not raised. `source` holds the trees' sentences, and supplies
    the words that Stanford's format leaves out.
    """
    if isinstance(block, ParsedTrees):
        trees, word_lines = block.trees, block.trees.heads.row_ids()
    elif is_stanford(block.lines):
        trees, word_lines = parse_stanford(block, source)
    else:
        trees, word_lines = parse_conll(block)
    _check_heads(block, trees.heads, word_lines)
    return trees


def check_words(block: LineBlock, words: Text, source: Text, source_path: str) -> None:
    """Note a fault for each tree of a block whose words are not those of its source line."""
    records = np.flatnonzero(_sentences_differ(words, source))
    tree_sentences = words.take(records).to_lists()
    source_sentences = source.take(records).to_lists()
    for record, tree_words, source_words in zip(
        records, tree_sentences, source_sentences, strict=True
    ):
        detail = _describe_difference(tree_words, source_words, source_path)
        block.note_fault(block.records[record], "tree differs from source", detail)


def _describe_difference(tree_words: list[str], source_words: list[str], source_path: str) -> str:
    """A message that names the first word in which a tree and its line differ, or their lengths."""
    for tree_word, source_word in zip(tree_words, source_words, strict=False):
        if loose_spelling(tree_word) != loose_spelling(source_word):
            return f"the tree has {tree_word!r} where {source_path} has {source_word!r}"
    return (
        f"the tree has {len(tree_words)} words "
        f"and its line of {source_path} has {len(source_words)}"
    )


def _sentences_differ(tree_text: Text, source_text: Text) -> Array:
    """Whether each sentence has other words in the two texts, going by their loose spellings."""
    id_by_spelling: dict[str, int] = {}
    tree_ids = _loose_ids(tree_text, id_by_spelling)
    source_ids = _loose_ids(source_text, id_by_spelling)
    differs = tree_ids.lengths != source_ids.lengths  # [sentences]

    equally_long = np.flatnonzero(~differs)
    tree_ids = tree_ids.take(equally_long)
    source_ids = source_ids.take(equally_long)
    mismatches = tree_ids.with_values(tree_ids.values != source_ids.values)
    differs[equally_long] = mismatches.sums() > 0
    return differs


def _loose_ids(text: Text, id_by_spelling: dict[str, int]) -> Ragged:
    """A text as the ids of its words' loose spellings. New spellings join `id_by_spelling`."""
    ids = [
        id_by_spelling.setdefault(loose_spelling(word), len(id_by_spelling))
        for word in text.spellings
    ]
    return text.map_tokens(np.array(ids))


def _check_heads(block: LineBlock, heads: Ragged, word_lines: Array) -> None:
    """Note a fault for each tree with a head beyond its sentence, or with a cycle."""
    sentence_lengths = heads.lengths[heads.row_ids()]  # [words]
    block.note_faults(
        heads.values > sentence_lengths,
        word_lines,
        "head out of range",
        lambda word: f"head {heads.values[word]} in a sentence of {sentence_lengths[word]} words",
    )
    block.note_faults(
        ~_reaches_root(heads, sentence_lengths),
        word_lines,
        "cycle",
        lambda _: "this word's heads never reach a root",
    )


def _reaches_root(heads: Ragged, sentence_lengths: Array) -> Array:
    """Whether following the heads from each word ends at a root, rather than in a cycle.

    `sentence_lengths` gives the length of each word's sentence. A word whose head is out of range
    counts as a root.
    """
    top = len(heads.values)  # an extra node above every root, which is its own ancestor
    has_head = (heads.values > 0) & (heads.values <= sentence_lengths)
    head_indices = heads.offsets[heads.row_ids()] + heads.values - 1  # among all the words
    ancestors = np.append(np.where(has_head, head_indices, top), top)  # [words + 1]
    # Pointer jumping: each round doubles the distance to the ancestor, up to the longest path.
    longest_sentence = int(sentence_lengths.max(initial=0))
    for _ in range(longest_sentence.bit_length()):
        ancestors = ancestors[ancestors]
    return ancestors[:-1] == top
