"""The Arrow schema of every table that is stored or passed between stages."""

import pyarrow as pa

from .symbols import ORIENTATIONS

_INTEGERS = pa.list_(pa.int32())
_WORDS = pa.list_(pa.string())


def _pair_schema(sentence_type: pa.DataType) -> pa.Schema:
    """The schema of annotated sentence pairs, whose words and labels are lists of this type."""
    return pa.schema(
        [
            ("id", pa.int64()),  # its key; in a tokenised corpus, its line from 0
            ("source", sentence_type),
            ("heads", _INTEGERS),  # each source word's head, from 1; 0 for a root
            ("tags", sentence_type),  # of the source words
            ("relations", sentence_type),  # of the source words to their heads
            ("target", sentence_type),
            ("target_tags", sentence_type),  # empty unless the target was tagged
            ("links", _INTEGERS),  # source position, target position, source position, ...
        ]
    )


# The corpus, with a row for each pair.

TEXT_PAIRS = pa.schema([("source", pa.large_string()), ("target", pa.large_string())])  # as written
# The fields of a `MessageContext`. It is null for a pair that is not from a catalogue.
_CONTEXT_FIELDS = ["catalogue", "key", "plural", "number", "singular", "spacing"]
MESSAGE_CONTEXT = pa.struct([(name, pa.large_string()) for name in _CONTEXT_FIELDS])
MESSAGE_PAIRS = pa.schema([*TEXT_PAIRS, ("context", MESSAGE_CONTEXT)])
STRING_PAIRS = _pair_schema(_WORDS)  # as they are read
ENCODED_PAIRS = _pair_schema(_INTEGERS)  # in vocabulary ids
# A data folder's shards. The sentences of a pair of paragraphs share its number in the corpus.
SHARD_ROWS = pa.schema([*ENCODED_PAIRS, ("pair", pa.int64())])
PAIR_UNITS = pa.schema(
    [
        ("id", pa.int64()),  # of the pair
        ("unit_source", _INTEGERS),  # each unit's source position
        ("unit_length", _INTEGERS),  # how many target words each unit takes, in order
        ("unit_context", _INTEGERS),  # each unit's SLOTS source ids
        ("noise", _INTEGERS),  # the same number of IBM-1 draws for each target word
    ]
)
BITEXT = pa.schema([("source", _WORDS), ("target", _WORDS)])  # bare pairs, for the aligner
ENCODED_BITEXT = pa.schema([("source", _INTEGERS), ("target", _INTEGERS)])

# Whole lines of a text file, in one row.
TEXT_BLOCK = pa.schema([("first_line", pa.int64()), ("text", pa.large_binary())])

# Counts and tables of words.

WORD_COUNTS = pa.schema([("column", pa.string()), ("word", pa.string()), ("count", pa.int64())])
VOCABULARY = pa.schema([("word", pa.string()), ("count", pa.int64())])  # commonest first
KEYED_COUNTS = pa.schema([("key", pa.int64()), ("count", pa.int64())])  # a stage chooses its keys
LEXICON = pa.schema([("source", pa.int32()), ("target", pa.int32()), ("weight", pa.float32())])
WORD_TAGS = pa.schema([("word", pa.string()), ("tag", pa.string())])  # each word's likeliest tag
CASES = pa.schema([("word", pa.string()), ("cased", pa.string())])  # each word's commonest form

# N-gram models.

TOKEN_COUNTS = pa.schema([*KEYED_COUNTS, ("spelling", pa.large_string())])  # the key is its hash
# The n-grams of one order, sorted: each one's last word, and how many longer ones start with it.
NGRAM_COUNTS = pa.schema([("word", pa.int32()), ("count", pa.int32()), ("children", pa.int32())])

# Phrase tables. A phrase is one string: its words, with Moses's escapes and a space between.

_PHRASE_FIELDS = [
    ("source", pa.large_string()),
    ("target", pa.large_string()),
    ("tags", pa.large_string()),  # of the target words, written as a phrase is
]
# A row for each time that a phrase pair is extracted from the corpus.
PHRASE_OCCURRENCES = pa.schema(
    [
        *_PHRASE_FIELDS,
        ("links", pa.int64()),  # a bit for each possible link
        ("lexical", pa.list_(pa.float32(), 2)),  # lex(f|e), lex(e|f)
        ("orientations", pa.list_(pa.int8(), 2)),  # to the previous phrase, and to the next
    ]
)
# A row for each distinct phrase pair, as a tables folder stores it.
PHRASE_PAIRS = pa.schema(
    [
        ("key", pa.int64()),  # the hash of the source
        *_PHRASE_FIELDS,
        ("links", pa.large_string()),  # in Pharaoh format
        ("scores", pa.list_(pa.float32(), 4)),  # p(f|e), lex(f|e), p(e|f), lex(e|f)
        # P(orientation) to the previous phrase, and then to the next
        ("reordering", pa.list_(pa.float32(), 2 * ORIENTATIONS)),
        ("counts", pa.list_(pa.float32(), 3)),  # of the target, the source and the pair
    ]
)

# Pairs of texts as they are written, each with its number in the corpus.
NUMBERED_TEXT_PAIRS = pa.schema([("id", pa.int64()), *TEXT_PAIRS])
# STRING_PAIRS that the Unicode segmenter cut, with each token as it was written and its space.
WRITTEN_PAIRS = pa.schema(
    [
        *STRING_PAIRS,
        ("source_texts", _WORDS),
        ("source_spaces", _WORDS),
        ("target_texts", _WORDS),
        ("target_spaces", _WORDS),
    ]
)
# What a corpus usually has in each context of case, spacing and apostrophes.
ORTHOGRAPHY = pa.schema([("context", pa.string()), ("choice", pa.string())])
# Each source word, how often it is used, and the target word that it is most often linked to.
KNOWN_WORDS = pa.schema([("word", pa.string()), ("uses", pa.int64()), ("translation", pa.string())])
# A target word or a modifier, with its uses as a whole word. One that is no modifier weighs 0.
COMPOUND_PARTS = pa.schema(
    [
        ("part", pa.string()),
        ("uses", pa.int64()),
        ("modifier_weight", pa.int64()),
        ("modifier_word", pa.string()),
        ("is_head", pa.bool_()),
    ]
)
# A target word, and the fields of its `Paradigm`.
PARADIGMS = pa.schema(
    [
        ("word", pa.string()),
        ("others", pa.list_(pa.string())),
        ("base", pa.string()),
        ("kind", pa.string()),
        ("is_function_word", pa.bool_()),
    ]
)
# `base` is the row of the word that a word is after a prefix, or -1.
MEANINGFUL_WORDS = pa.schema(
    [
        ("word", pa.string()),
        ("importance", pa.int8()),
        ("is_well_known", pa.bool_()),
        ("base", pa.int32()),
    ]
)
# A source and a target word that stand for each other, and any further word that each needs.
COUNTERPARTS = pa.schema(
    [
        ("key", pa.int64()),
        ("strength", pa.float16()),
        ("source_needs", pa.int32()),
        ("target_needs", pa.int32()),
    ]
)
# A source with its hash, and a translation. It is `whole` unless it was cut out of a longer pair.
MEMORY_ENTRIES = pa.schema(
    [
        ("key", pa.int64()),
        ("source", pa.large_string()),
        ("target", pa.large_string()),
        ("whole", pa.bool_()),
        ("context", MESSAGE_CONTEXT),  # if it has one, it holds only there
    ]
)

# A corpus that is scored or filtered. An entry that gives no pair has empty texts.
CORPUS_ENTRIES = pa.schema(
    [
        ("file", pa.int32()),  # its index among the corpus's files
        ("place", pa.int64()),  # of its record in that file
        *TEXT_PAIRS,
        ("omission", pa.string()),  # why it gives no pair, or ""
        ("context", MESSAGE_CONTEXT),
    ]
)
PAIR_SCORES = pa.schema([("score", pa.float64()), ("reason", pa.string())])
