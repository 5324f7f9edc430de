"""The source sentences of an n-best list: their trees, and how the decoder counted their tokens."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.formats.annotations.trees import check_words, parse_trees
from ...etl.formats.lines.blocks import LineBlock, RecordEnds, each_line, each_paragraph
from ...etl.formats.lines.parallel import ParallelFiles
from ...etl.runtime.files.parquet import as_batch
from ...etl.text.subwords import join_subwords, subword_scheme
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_TOKENS
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text, Trees

_BLOCK_SENTENCES = 5_000


@dataclass(frozen=True)
class SourceSentences:
    """A test set's source side, held in memory so that a hypothesis can find its sentence by id.

    A decoder may have read subword pieces. Its links and phrase spans then count pieces, while
    trees and most models count whole words: `word_positions` leads from one to the other.
    """

    table: pa.RecordBatch  # a row for each sentence, as `Trees.to_arrow` gives it
    word_positions: Ragged  # for each token that the decoder read, the position of its word
    has_trees: bool  # if not, the table holds the flat trees of `Trees.from_words`

    @classmethod
    def read(
        cls, trees: UPath | None, source: UPath | None, model_subwords: str | None = None
    ) -> SourceSentences:
        """Read the trees, the tokenised text that the decoder read, or both, which must agree.

        Pieces are joined, unless their scheme is `model_subwords`: then they count as words.
        """
        files: dict[str, tuple[UPath, RecordEnds]] = {}
        if trees:
            files["trees"] = (trees, each_paragraph)
        if source:
            files["source"] = (source, each_line)
        if not files:
            raise DbicsError("give the sentences as --trees, or their text as --source")

        batches = []
        scheme = None  # the first block settles it
        for blocks in ParallelFiles(files, _BLOCK_SENTENCES):
            text_block = blocks.get("source")
            if text_block is not None and scheme is None:
                text_block.require_utf8()
                scheme = subword_scheme(text_block.lines.tokenised())
            scheme_to_join = None if scheme == model_subwords else scheme
            batches.append(_read_block(blocks.get("trees"), text_block, scheme_to_join))
        if not batches:
            raise DbicsError(f"{trees} holds no trees" if trees else f"{source} is empty")
        return cls._of_table(as_batch(pa.Table.from_batches(batches)), has_trees=trees is not None)

    @classmethod
    def of_blocks(
        cls, trees: LineBlock | None, text: LineBlock | None, scheme: str | None
    ) -> SourceSentences:
        """The sentences of a block of trees or of text, whose pieces any scheme given joins."""
        return cls._of_table(_read_block(trees, text, scheme), has_trees=trees is not None)

    @classmethod
    def _of_table(cls, table: pa.RecordBatch, has_trees: bool) -> SourceSentences:
        """The sentences that `_read_block` gave."""
        return cls(
            table=table.drop_columns("word_positions"),
            word_positions=Ragged.from_arrow(table["word_positions"]),
            has_trees=has_trees,
        )

    @property
    def count(self) -> int:
        """The number of sentences."""
        return len(self.table)

    @property
    def has_subwords(self) -> bool:
        """Whether the decoder read any word as several pieces."""
        word_count = self.table["heads"].offsets[-1].as_py()
        return len(self.word_positions.values) != word_count

    def trees(self, ids: Array) -> Trees:
        """The trees of the sentences with these ids, which count from 0."""
        return Trees.from_arrow(self.table.take(ids))

    def token_counts(self, ids: Array) -> Array:
        """How many tokens the decoder read in each of the sentences with these ids."""
        offsets = self.word_positions.offsets
        return offsets[ids + 1] - offsets[ids]

    def words_of_tokens(self, ids: Array, token_positions: Array) -> Array:
        """For tokens given by sentence id and position, the positions of their words."""
        return self.word_positions.values[self.word_positions.offsets[ids] + token_positions]


def _read_block(
    tree_block: LineBlock | None, text_block: LineBlock | None, scheme: str | None
) -> pa.RecordBatch:
    """Some sentences as `Trees.to_arrow` gives them, with a column of `word_positions`.

    They come as a block of trees, as a block of text, or as both. The text's pieces are joined by
    the scheme, if there is one.
    """
    if tree_block is not None:
        tree_block.require_utf8()
    if text_block is None:
        assert tree_block is not None
        trees = parse_trees(tree_block)
        word_positions = trees.heads.with_values(trees.heads.positions())
    else:
        text_block.require_utf8()
        words, word_positions = _join_pieces(text_block.lines.tokenised(), scheme)
        if tree_block is None:
            trees = Trees.from_words(words)
            too_long = words.codes.lengths > MAX_TOKENS
            text_block.refuse(too_long, "sentence too long", f"over {MAX_TOKENS} words")
        else:
            trees = parse_trees(tree_block, words)
            check_words(tree_block, trees.words, words, text_block.path)
    if tree_block is not None:
        too_long = trees.heads.lengths > MAX_TOKENS
        tree_block.refuse(too_long, "tree too long", f"over {MAX_TOKENS} words")

    column = word_positions.with_values(word_positions.values.astype(np.int32)).to_arrow()
    return trees.to_arrow().append_column("word_positions", column)


def _join_pieces(pieces: Text, scheme: str | None) -> tuple[Text, Ragged]:
    """The text joined by a scheme, if any, and for each piece its word's position."""
    if scheme is None:
        return pieces, pieces.codes.with_values(pieces.codes.positions())
    words, starts_word = join_subwords(pieces, scheme)
    word_in_text = np.cumsum(starts_word) - 1  # [pieces]
    sentence_start = np.repeat(words.codes.offsets[:-1], pieces.codes.lengths)  # [pieces]
    return words, pieces.codes.with_values(word_in_text - sentence_start)
