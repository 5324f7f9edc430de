"""The most that dbics accepts. docs/formats.md lists these for users."""

MAX_LINE_BYTES = 4 << 20
MAX_RECORD_LINES = 100_000  # lines of one tree, comments included
MAX_TOKENS = 2_000  # in a sentence that is scored or aligned
MAX_SENTENCE_ID = 10_000_000  # in an n-best list
MAX_ORDER = 20  # of an n-gram model
MAX_NGRAMS = 2**31 - 2  # in one model
MAX_PHRASE_WORDS = 7  # on a side of an extracted phrase pair
MAX_SOURCE_PHRASE_WORDS = 20  # that the decoder looks up
MAX_DISTORTION = 40
MAX_SEARCH_TABLES, MAX_SEARCH_NETWORKS = 8, 4
MAX_SEARCH_HISTORY = 4  # tokens that a network in the search looks back on
MAX_TUNING_HYPOTHESES = 10_000_000
MAX_TUNING_FEATURES = 500
