"""The largest inputs and settings that dbics accepts, which docs/reference/formats.md lists."""

# Input files. These stop a file of the wrong kind before it fills the memory.
MAX_LINE_BYTES = 4 << 20
MAX_RECORD_LINES = 100_000  # lines of one tree, comments included
MAX_XML_DEPTH = 100  # elements within one another, in TMX and XLIFF
MAX_JSON_DEPTH = 100  # objects and arrays within one another, in a catalogue
MAX_MARKDOWN_DEPTH = 40  # lists, their items and quotations within one another
MAX_ICU_DEPTH = 5  # plurals and selects within one another, whose branches multiply
MAX_DOCUMENT_BYTES = 64 << 20  # of a document to translate, which is held whole
MAX_TOKENS = 2_000  # in a sentence that is scored or aligned
MAX_LEARNT_PAIRS = 200_000  # in a system, which holds their phrases in memory
MAX_LEARNT_CHARACTERS = 100_000  # on a side of a pair that `learn` takes
MAX_CANDIDATES = 1_000  # that another engine gives for one sentence
MAX_SENTENCE_ID = 10_000_000  # in an n-best list

# Stored models and tables.
MAX_ORDER = 20  # of an n-gram model
MAX_NGRAMS = 2**31 - 2  # in one table, whose indices are 32-bit integers
MAX_PHRASE_WORDS = 7  # on a side of an extracted phrase pair, whose 7 x 7 links fit in 64 bits
MAX_HYPOTHESIS_TOKENS = MAX_PHRASE_WORDS * MAX_TOKENS  # the most that such pairs make of a sentence

# The decoder, whose hypotheses are records of a fixed size.
MAX_SOURCE_PHRASE_WORDS = 20  # in a phrase that it looks up
MAX_DISTORTION = 40  # source words in one jump
MAX_SEARCH_NGRAM_MODELS = 8  # n-gram tables in the search
MAX_SEARCH_NETWORKS = 4  # networks in the search
MAX_SEARCH_HISTORY = 4  # tokens that a network in the search looks back on
MAX_BEAM_WIDTH = 1_000  # prefixes that `best` follows through the search graph
MAX_ALTERNATIVES = 100  # other translations of a text

# Tuning, which holds every hypothesis's feature values in memory.
MAX_TUNING_HYPOTHESES = 10_000_000
MAX_TUNING_FEATURES = 500
MIN_BUILD_PAIRS = 100  # with fewer, the pairs that are set aside are too few to tune on
