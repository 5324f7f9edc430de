"""The decoder of `best`. Each step points at a source word, and then predicts its translation."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ....schemas.network_settings import BestSettings
from ....schemas.ragged import Array, Ragged
from ..indexing import index_tensor, look_up, select_rows, sparse_embedding
from ..padding import padded, unpadded
from ..precision import Linear
from ..recurrent import RaggedLSTM
from .constants import EMBEDDING_SCALE
from .coverage import CoverageVotes
from .encoder import EncodedSource
from .histories import JUMP_CLASSES, Histories
from .kinship import kinship_classes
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
            padded_states=padded(source.states, source.rows),
            votes=self.coverage(source) if self.coverage else None,
        )

    def lstm_inputs(
        self, memory: SourceMemory, histories: Histories, target_embedding: nn.Embedding
    ) -> Tensor:
        """The LSTM's input [steps, width]: the previous target word and its source word."""
        source = memory.encoded
        tokens = source.rows.offsets[histories.sentence] + _previous_positions(source, histories)
        source_words = select_rows(memory.projected_states, tokens)
        target_words = EMBEDDING_SCALE * look_up(target_embedding, histories.previous_word)
        return self.dropout(self.input_norm(target_words + source_words))

    def position_scores(
        self, memory: SourceMemory, histories: Histories, lstm_outputs: Tensor
    ) -> Tensor:
        """The log probability [steps, longest source] that each position is translated next.

        A position scores by its state, by the jump to it, by its kinship to the previous one, and
        by any votes. The histories must be in the order of their sentences.
        """
        source = memory.encoded
        pointer = self.pointer_query(LSTM_SCALE * lstm_outputs).float()
        query, jump_bias, relation_bias = pointer.split(self.pointer_parts, 1)
        kinship = source.kinship[histories.sentence, _previous_positions(source, histories)]
        scores = _content_scores(memory, histories, query)
        scores = scores + jump_bias.gather(1, index_tensor(query, histories.jumps_to_all()))
        scores = scores + relation_bias.gather(1, index_tensor(query, kinship))
        return scores.log_softmax(1)

    def word_queries(
        self, source: EncodedSource, histories: Histories, lstm_outputs: Tensor, positions: Array
    ) -> Tensor:
        """The vectors [steps, width] from which the output layer predicts the target words.

        `positions` holds the source position that each history translates next.
        """
        tokens = source.rows.offsets[histories.sentence] + positions
        source_words = select_rows(source.states, tokens)
        jumps = look_up(self.jump_embedding, histories.jumps_to(positions))
        joined = torch.cat([LSTM_SCALE * lstm_outputs, source_words], 1)
        hidden = (self.hidden(joined) + jumps).relu()  # [steps, hidden width]
        return self.word_projection(self.dropout(hidden))


def _previous_positions(source: EncodedSource, histories: Histories) -> Array:
    """The source position of each history's last word. An empty history has the end token's."""
    return histories.previous_position % source.rows.lengths[histories.sentence]


def _content_scores(memory: SourceMemory, histories: Histories, query: Tensor) -> Tensor:
    """Each query's scaled dot product with its sentence's states, plus the uncovered words' votes.

    The result is [steps, longest source]. One batched product serves all the sentences.
    """
    source = memory.encoded
    steps = Ragged.from_row_ids(histories.sentence, histories.sentence, source.rows.row_count)
    # [sentences, most steps, longest source]
    products = padded(query, steps) @ memory.padded_states.mT
    scores = products / query.shape[1] ** 0.5 + source.padding_mask[:, None]
    if memory.votes is not None:
        uncovered = torch.from_numpy(~histories.coverage).to(query)
        scores = scores + padded(uncovered, steps) @ memory.votes
    return unpadded(scores, steps)
