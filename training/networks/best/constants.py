"""The sizes and scales of `best` that no setting changes. Scoring reads them without torch."""

ATTENTION_HEADS = 4

VOTE_KEY_WIDTH = 16
VOTE_SCALE = 0.25

# The target embeddings are the output layer's vectors, whose values start near 0.1. This keeps
# them from being drowned by the projected source state that they are added to.
EMBEDDING_SCALE = 4
