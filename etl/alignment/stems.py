"""Stems, which the aligner sees in place of words: their first few letters, in lower case.

Both languages share one vocabulary of stems, so a name or a number has one id on both sides.
"""

import numpy as np
import pyarrow as pa

from ...schemas.arrow import WORD_COUNTS
from ...schemas.ragged import Ragged
from ...schemas.sentences import Text
from ...schemas.symbols import UNKNOWN
from ..formats.escapes import unescape
from ..text.vocabulary import Vocabulary


def count_stems(column: str, stem_length: int, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """How often each stem occurs in a shard, as WORD_COUNTS in which a stem may repeat."""
    source = _stemmed(Text.from_arrow(pairs["source"]), stem_length)
    target = _stemmed(Text.from_arrow(pairs["target"]), stem_length)
    stems = source.spellings + target.spellings
    counts = np.concatenate([np.bincount(source.codes.values), np.bincount(target.codes.values)])
    return pa.record_batch([pa.repeat(column, len(stems)), stems, counts], WORD_COUNTS)


def encode_stems(
    stems: Vocabulary, stem_length: int, source: Text, target: Text
) -> tuple[Ragged, Ragged]:
    """The source and the target sentences as the ids of their words' stems.

    Each distinct unknown stem gets an id past the vocabulary's end, so that the aligner can still
    tell when it occurs on both sides.
    """
    unknown_ids: dict[str, int] = {}
    source_ids = _encode_side(stems, _stemmed(source, stem_length), unknown_ids)
    target_ids = _encode_side(stems, _stemmed(target, stem_length), unknown_ids)
    return source_ids, target_ids


def _stemmed(text: Text, stem_length: int) -> Text:
    """The text lower-cased and unescaped, with each word cut to this many letters; 0 keeps all."""
    end = stem_length or None
    return Text(text.codes, [unescape(word.lower())[:end] for word in text.spellings])


def _encode_side(stems: Vocabulary, stemmed: Text, unknown_ids: dict[str, int]) -> Ragged:
    """Stemmed sentences as ids. A stem outside the vocabulary is given one in `unknown_ids`."""
    ids = stems.ids(stemmed.spellings)
    for code in np.flatnonzero(ids == UNKNOWN):
        next_id = stems.size + len(unknown_ids)
        ids[code] = unknown_ids.setdefault(stemmed.spellings[code], next_id)
    return stemmed.map_tokens(ids)
