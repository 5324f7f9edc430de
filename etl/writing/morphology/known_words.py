"""The source words of a corpus, each with its count and its usual translation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ....schemas.arrow import KEYED_COUNTS, KNOWN_WORDS
from ....schemas.protocols import Runner
from ....schemas.ragged import Ragged
from ....schemas.symbols import FIRST_WORD
from ...runtime.files.parquet import read_batch, write_batch
from ...text.vocabulary import Vocabulary
from ..segmentation.protected import CLASSES

KNOWN_WORDS_FILE = "known_words.parquet"

_TARGET_BITS = 32  # a link's key is its source id, and then its target id in so many bits
_MIN_COPIED_SHARE = 0.1  # of a word's uses. Russian has no "the", except in a few English titles


class KnownWord(NamedTuple):
    """What the corpus says of one source word."""

    uses: int
    translation: str  # the target word that it is most often linked to; empty if it has none


KnownWords = dict[str, KnownWord]


def is_translated(word: str, known: KnownWords) -> bool:
    """Whether the corpus has a word, and usually gives another word for it."""
    return word in known and known[word].translation not in ("", word)


def count_known_words(
    runner: Runner, shards: Sequence[UPath], source: Vocabulary, target: Vocabulary
) -> KnownWords:
    """The known words of some shards of ENCODED_PAIRS."""
    sums = runner.sum_by_key(_count_linked_words, shards, KEYED_COUNTS)
    source_ids, target_ids = np.divmod(sums["key"].to_numpy(), 1 << _TARGET_BITS)
    # Ids rise as words get rarer, and on a tie the rarer target word tells more.
    rising = np.lexsort((target_ids, sums["count"].to_numpy()))
    target_words = target.entries["word"].take(target_ids[rising] - FIRST_WORD).to_pylist()
    links = zip(target_words, sums["count"].to_numpy()[rising].tolist(), strict=True)
    usual_link = dict(zip(source_ids[rising].tolist(), links, strict=True))

    known = {}
    for word_id, entry in enumerate(source.entries.to_pylist(), FIRST_WORD):
        word, uses = entry["word"], entry["count"]
        translation, count = usual_link.get(word_id, ("", 0))
        is_rare_copy = translation == word and count < _MIN_COPIED_SHARE * uses
        is_other_class = translation != word and translation in CLASSES
        known[word] = KnownWord(uses, "" if is_rare_copy or is_other_class else translation)
    return known


def _count_linked_words(pairs: pa.RecordBatch) -> pa.RecordBatch:
    """How often each source word is linked to each target word, as KEYED_COUNTS."""
    source = Ragged.from_arrow(pairs["source"])
    target = Ragged.from_arrow(pairs["target"])
    links = Ragged.from_arrow(pairs["links"], width=2)
    rows = links.row_ids()
    source_ids = source.values[source.offsets[rows] + links.values[:, 0]].astype(np.int64)
    target_ids = target.values[target.offsets[rows] + links.values[:, 1]]
    keys, counts = np.unique((source_ids << _TARGET_BITS) | target_ids, return_counts=True)
    return pa.record_batch([keys, counts], KEYED_COUNTS)


def save_known_words(folder: UPath, known: KnownWords) -> None:
    """Write the known words into a folder."""
    uses = [entry.uses for entry in known.values()]
    translations = [entry.translation for entry in known.values()]
    table = pa.record_batch([list(known), uses, translations], KNOWN_WORDS)
    write_batch(folder / KNOWN_WORDS_FILE, table)


def load_known_words(folder: UPath) -> KnownWords:
    """Read the known words from a data or tables folder."""
    columns = read_batch(folder / KNOWN_WORDS_FILE).to_pydict()
    entries = map(KnownWord, columns["uses"], columns["translation"])
    return dict(zip(columns["word"], entries, strict=True))
