"""DBiCSNNLM as dbics trains it: the paper's model, with what it needs to learn the order of units.

As in the paper, BiCNN encodes the three units before, and one hidden layer gives the next unit's
score. That layer also reads the next unit's cues and the jump to it, and its target words make
the output vector. So noise costs a dot product, and not a pass through an encoder.
"""

import math

import torch
from torch import Tensor, nn

from ....etl.extraction.data_folder import DataFolder
from ....schemas.network_settings import DBiCSNNLMSettings
from ....schemas.symbols import HISTORY, SLOTS
from ...data.shuffle_buffer import ShuffleBuffer
from ..indexing import select_rows, sparse_embedding
from ..network import Losses, Network
from ..output_layers import contrast_losses
from ..precision import Linear
from ..word2vec import start_from_word2vec
from .batches import Batch, BatchTable
from .bicnn import BiCNN
from .cues import CueLayout
from .labels import LabelTable
from .plan import HISTORY_SLOTS, HistoryPlan, OutputPlan
from .row_operations import row_products, sum_rows

# The standard deviations of untrained vectors that are added up, several at a time.
_LABEL_STD = 0.05
_OUTPUT_STD = 0.03


class DBiCSNNLM(Network):
    """The network as it is trained. `scoring.features.dbicsnnlm` scores with its stored weights."""

    settings: DBiCSNNLMSettings

    def build_layers(self) -> None:
        """Create what reads the history, the next unit's source side, and its target side."""
        settings = self.settings
        source_ids = self.vocabularies.source.size
        target_ids = self.vocabularies.target.size
        layout = CueLayout(settings, self.vocabularies.tags.size, self.vocabularies.relations.size)
        self.layout = layout

        self.history = BiCNN(source_ids + target_ids, settings.history_width)
        width = settings.history_width
        self.history_slots = Linear(HISTORY_SLOTS * width, width, bias=False)
        self.history_labels = _label_vectors(layout.word_labels, width)
        self.from_history = Linear(HISTORY * width, settings.hidden_width)

        width = settings.predicted_width
        self.cue_words = sparse_embedding(source_ids, width)
        self.from_cues = Linear(layout.slot_count * width, settings.hidden_width, bias=False)
        self.cue_labels = _label_vectors(layout.word_labels, settings.hidden_width)
        self.jump_labels = _label_vectors(layout.jump_labels, settings.hidden_width)

        # A row for each target word, and then one for each number of words.
        self.output_words = sparse_embedding(target_ids + 1 + SLOTS, settings.hidden_width)
        nn.init.normal_(self.output_words.weight, std=_OUTPUT_STD)
        candidate_count = 1 + settings.later_units + settings.noise + settings.attested_noise
        self.output_bias = nn.Parameter(torch.tensor([-math.log(candidate_count)]))  # Z is near 1

    def prepare(self, dataset: DataFolder) -> None:
        """Start the embeddings of the words that it reads from word2vec, if the settings ask."""
        if not self.settings.word2vec:
            return
        source_ids = self.vocabularies.source.size
        history_words = self.history.embedding.weight
        seed = self.settings.seed
        start_from_word2vec(history_words[:source_ids], dataset, "source", seed)
        start_from_word2vec(history_words[source_ids:], dataset, "target", seed)
        start_from_word2vec(self.cue_words.weight, dataset, "source", seed)

    def row_blocks(self) -> dict[str, list[int]]:
        """The blocks of its tables of words and of labels."""
        source_ids = self.vocabularies.source.size
        target_ids = self.vocabularies.target.size
        return {
            "history.embedding.weight": [source_ids, target_ids],
            "cue_words.weight": [source_ids],
            "output_words.weight": [target_ids, 1 + SLOTS],
            "history_labels": self.layout.word_labels.blocks,
            "cue_labels": self.layout.word_labels.blocks,
            "jump_labels": self.layout.jump_labels.blocks,
        }

    def example_table(self, buffer: ShuffleBuffer) -> BatchTable:
        """The buffer's units, each with its history and its noise."""
        return BatchTable(buffer, self.vocabularies, self.layout)

    def losses(self, batch: Batch) -> Losses:
        """The losses of each example's gold unit against its noise."""
        scores = self.scores(batch)
        return contrast_losses(scores, batch.is_left_out, self.settings.alpha)

    def scores(self, batch: Batch) -> Tensor:
        """The score φ of each example's candidates [examples, candidates]."""
        history_vectors = select_rows(self._encode_history(batch.units), batch.history)
        from_history = self.from_history(history_vectors.flatten(1))  # [examples, hidden width]

        from_cues = self.from_cues(self.cue_words(batch.cue_words).flatten(1))
        from_cues = from_cues + sum_rows(self.cue_labels, batch.cue_labels)

        hidden = select_rows(from_cues, batch.contenders)  # [examples, contenders, hidden width]
        hidden = hidden + sum_rows(self.jump_labels, batch.jumps).view(hidden.shape)
        hidden = (hidden + from_history[:, None]).relu_().flatten(0, 1)

        products = row_products(hidden, self._output_vectors(batch.outputs), batch.candidates)
        return products.view(batch.is_left_out.shape) + self.output_bias

    def _encode_history(self, plan: HistoryPlan) -> Tensor:
        """The vector [units, history width] that each unit has in a history."""
        from_slots = self.history_slots(self.history.embedding(plan.slots).flatten(1))
        from_labels = sum_rows(self.history_labels, plan.labels)
        return self.history(plan.encoder) + from_slots + from_labels

    def _output_vectors(self, plan: OutputPlan) -> Tensor:
        """The vector [sides, hidden width] of each target side."""
        return sum_rows(self.output_words(plan.words), plan.sides)


def _label_vectors(labels: LabelTable, width: int) -> nn.Parameter:
    """A new table of vectors for some labels. Most are in every batch, so its gradient is dense."""
    return nn.Parameter(_LABEL_STD * torch.randn(labels.id_count, width))
