"""The ids that no word can have, and the shape of a unit."""

PAD = 0  # fills a unit on the left
UNKNOWN = 1  # a word outside the vocabulary
EMPTY = 2  # ε in a context, and the NULL word of an alignment model
START = 3  # the units before a sentence's first
FIRST_WORD = 4
END = EMPTY  # </s> in an n-gram model, where START is <s>

SLOTS = 10  # words on each side of a unit
HISTORY = 3  # units that the next one is predicted from

# A phrase's orientation to the one before or after it, in the order of Moses's tables.
MONOTONE, SWAP, LEFT, RIGHT = range(4)
ORIENTATIONS = 4
