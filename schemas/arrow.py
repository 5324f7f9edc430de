"""The Arrow schema of every table that is stored or passed between stages."""

import pyarrow as pa

_IDS = pa.list_(pa.int32())
_WORDS = pa.list_(pa.string())


def _pairs(words: pa.DataType) -> pa.Schema:
    return pa.schema(
        [
            ("id", pa.int64()),  # the pair's line, from 0
            ("source", words),
            ("heads", _IDS),
            ("tags", words),
            ("relations", words),
            ("target", words),
            ("target_tags", words),  # empty unless the target was tagged
            ("links", _IDS),  # source position, target position, source position, ...
        ]
    )


STRING_PAIRS = _pairs(_WORDS)
ENCODED_PAIRS = _pairs(_IDS)
UNIT_SHARD = pa.schema(
    [
        *ENCODED_PAIRS,
        ("unit_source", _IDS),  # each unit's source position
        ("unit_length", _IDS),  # how many target words it takes, in order
        ("unit_context", _IDS),  # its SLOTS source ids
        ("noise", _IDS),  # the same number of IBM-1 draws for each target word
    ]
)
BITEXT = pa.schema([("source", _WORDS), ("target", _WORDS)])
ENCODED_BITEXT = pa.schema([("source", _IDS), ("target", _IDS)])

WORD_COUNTS = pa.schema([("column", pa.string()), ("word", pa.string()), ("count", pa.int64())])
VOCABULARY = pa.schema([("word", pa.string()), ("count", pa.int64())])
KEYED_COUNTS = pa.schema([("key", pa.int64()), ("count", pa.int64())])
LEXICON = pa.schema([("source", pa.int32()), ("target", pa.int32()), ("weight", pa.float32())])

# Whole lines of a text file, in one row.
TEXT_BLOCK = pa.schema([("first_line", pa.int64()), ("text", pa.large_binary())])

WORD_TAGS = pa.schema([("word", pa.string()), ("tag", pa.string())])
TOKEN_COUNTS = pa.schema([*KEYED_COUNTS, ("spelling", pa.large_string())])  # the key is its hash
# The n-grams of one order, sorted: each one's last word, and how many longer ones start with it.
NGRAM_COUNTS = pa.schema([("word", pa.int32()), ("count", pa.int32()), ("children", pa.int32())])

# A phrase is its words with Moses's escapes and a space between. Its tags are a phrase too.
_PHRASES = [(name, pa.large_string()) for name in ("source", "target", "tags")]
PHRASE_OCCURRENCES = pa.schema(
    [
        *_PHRASES,
        ("links", pa.int64()),  # a bit for each possible link
        ("lexical", pa.list_(pa.float32(), 2)),  # lex(f|e), lex(e|f)
        ("orientations", pa.list_(pa.int8(), 2)),  # to the previous phrase, and to the next
    ]
)
PHRASE_PAIRS = pa.schema(
    [
        ("key", pa.int64()),  # the hash of the source
        *_PHRASES,
        ("links", pa.large_string()),  # Pharaoh
        ("scores", pa.list_(pa.float32(), 4)),  # p(f|e), lex(f|e), p(e|f), lex(e|f)
        ("reordering", pa.list_(pa.float32(), 8)),  # P(orientation): previous, then next
        ("counts", pa.list_(pa.float32(), 3)),  # of the target, the source and the pair
    ]
)
CASES = pa.schema([("word", pa.string()), ("cased", pa.string())])
