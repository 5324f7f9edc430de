"""Where each number lies in the vector columns of PHRASE_PAIRS, which follow Moses's order.

As in Moses, f is the source phrase and e the target phrase.
"""

from ...schemas.symbols import ORIENTATIONS

# `scores`
INVERSE_PHRASE = 0  # p(f|e)
INVERSE_LEXICAL = 1  # lex(f|e)
DIRECT_PHRASE = 2  # p(e|f)
DIRECT_LEXICAL = 3  # lex(e|f)
SCORES_WIDTH = 4

# `counts`
TARGET_COUNT = 0  # c(e)
SOURCE_COUNT = 1  # c(f)
JOINT_COUNT = 2  # c(f, e)
COUNTS_WIDTH = 3

# `reordering`: the probability of each orientation to the previous phrase, and then to the next.
PREVIOUS_PHRASE = 0
NEXT_PHRASE = 1
NEIGHBOURS = 2
REORDERING_WIDTH = NEIGHBOURS * ORIENTATIONS
