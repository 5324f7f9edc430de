"""The decoder of `best`. Each step points at a source word, and then predicts its translation."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ....schemas.network_settings import BestSettings
from ..indexing import index_tensor, look_up, select_rows, sparse_embedding
from ..padding import padded, unpadded
from ..precision import Linear
from ..recurrent import RaggedLSTM
from .constants import EMBEDDING_SCALE
from .coverage import CoverageVotes
from .encoder import EncodedSource
from .histories import JUMP_CLASSES
from .kinship import kinship_classes
from .plans import LastWords, OpenPositions, TakenPositions
from .sources import LSTM_SCALE


class SourceMemory(NamedTuple):
    """What the decoder computes once from an encoded source, and reads at every step."""

    encoded: EncodedSource
    projected_states: Tensor  # [tokens, width]: as the LSTM reads them
    padded_states: Tensor  # [sentences, longest, width]
    votes: Tensor | None  # as `CoverageVotes` gives them, if the network has those


class PointerDecoder(nn.Module):
    """The layers of one step, for a batch of histories.

    A step has three parts: `lstm_inputs` feeds `lstm`, whose outputs give `position_scores`, and
    then `word_queries` for the position that is taken. The caller runs the LSTM, since that differs
    between whole translations, shared prefixes and a search.
    """

    def __init__(self, settings: BestSettings) -> None:
        super().__init__()
        width = settings.embedding_width
        hidden_width = settings.hidden_width
        classes = kinship_classes(settings.near_words)
        self.pointer_parts = [width, JUMP_CLASSES, classes]
        self.lstm = RaggedLSTM(width, hidden_width)
        self.dropout = nn.Dropout(settings.dropout)
        self.source_projection = Linear(width, width)
        self.pointer_query = Linear(hidden_width, sum(self.pointer_parts))
        self.jump_embedding = sparse_embedding(JUMP_CLASSES, hidden_width)
        self.hidden = Linear(hidden_width + width, hidden_width)
        self.word_projection = Linear(hidden_width, width)
        self.input_norm = nn.LayerNorm(width)
        self.coverage = CoverageVotes(width, classes) if settings.coverage else None

    def memorise(self, source: EncodedSource) -> SourceMemory:
        """Do the work on a source that all its steps share."""
        return SourceMemory(
            encoded=source,
            projected_states=self.source_projection(source.states),
            padded_states=padded(source.states, source.padding),
            votes=self.coverage(source) if self.coverage else None,
        )

    def lstm_inputs(
        self, memory: SourceMemory, last: LastWords, target_embedding: nn.Embedding
    ) -> Tensor:
        """The LSTM's input [steps, width]: the previous target word and its source word."""
        source_words = select_rows(memory.projected_states, last.tokens)
        target_words = EMBEDDING_SCALE * look_up(target_embedding, last.words)
        return self.dropout(self.input_norm(target_words + source_words))

    def position_scores(
        self, memory: SourceMemory, positions: OpenPositions, lstm_outputs: Tensor
    ) -> Tensor:
        """The log probability [steps, longest source] that each position is translated next.

        A position scores by its state, by the jump to it, by its kinship to the previous one, and
        by any votes.
        """
        pointer = self.pointer_query(LSTM_SCALE * lstm_outputs).float()
        query, jump_bias, relation_bias = pointer.split(self.pointer_parts, 1)
        scores = _content_scores(memory, positions, query)
        scores = scores + jump_bias.gather(1, index_tensor(query, positions.jumps))
        scores = scores + relation_bias.gather(1, index_tensor(query, positions.kinship))
        return scores.log_softmax(1)

    def word_queries(
        self, source: EncodedSource, taken: TakenPositions, lstm_outputs: Tensor
    ) -> Tensor:
        """The vectors [steps, width] from which the output layer predicts the target words."""
        source_words = select_rows(source.states, taken.tokens)
        jumps = look_up(self.jump_embedding, taken.jumps)
        joined = torch.cat([LSTM_SCALE * lstm_outputs, source_words], 1)
        hidden = (self.hidden(joined) + jumps).relu()  # [steps, hidden width]
        return self.word_projection(self.dropout(hidden))


def _content_scores(memory: SourceMemory, positions: OpenPositions, query: Tensor) -> Tensor:
    """Each query's scaled dot product with its sentence's states, plus the uncovered words' votes.

    The result is [steps, longest source]. One batched product serves all the sentences.
    """
    steps = positions.by_sentence
    # [sentences, most steps, longest source]
    products = padded(query, steps) @ memory.padded_states.mT
    scores = products / query.shape[1] ** 0.5 + memory.encoded.padding_mask[:, None]
    if memory.votes is not None:
        uncovered = torch.as_tensor(positions.uncovered).to(query)
        scores = scores + padded(uncovered, steps) @ memory.votes
    return unpadded(scores, steps)
