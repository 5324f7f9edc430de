"""Numbers that every part agrees on: the reserved word ids, a unit's size, and orientations."""

# The ids below FIRST_WORD are reserved in every vocabulary, so no spelling is special.
PAD = 0  # fills a unit's unused slots, on the left
UNKNOWN = 1  # a word outside the vocabulary
EMPTY = 2  # ε, a missing relative in a unit's context; also the NULL word of an alignment model
START = 3  # what stands before a sentence's first word or unit; <s> in an n-gram model
FIRST_WORD = 4
END = EMPTY  # </s> in an n-gram model, which has no use for ε

# The sizes that DBiCSNNLM has in Chen et al. 2017.
SLOTS = 10  # words on each side of a unit
HISTORY = 3  # units that the next one is predicted from

# A phrase's orientation to the one before or after it, in the order of Moses's mslr tables.
MONOTONE = 0
SWAP = 1
LEFT = 2  # discontinuous, to the left
RIGHT = 3  # discontinuous, to the right
ORIENTATIONS = 4
