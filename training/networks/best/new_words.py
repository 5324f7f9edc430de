"""How a network with the encoder of `best` takes new words when it is trained further."""

from dataclasses import replace

import numpy as np

from ...data.vocabularies import Vocabularies
from ..network import Network
from .sources import feature_offsets


class EncoderNetwork(Network):
    """A network whose `encoder` is a `SourceEncoder`."""

    def row_blocks(self) -> dict[str, list[int]]:
        """The blocks of the encoder's embeddings."""
        return {"encoder.embedding.weight": _block_sizes(self.vocabularies)}

    def grown_vocabularies(self, of_data: Vocabularies) -> Vocabularies:
        """Its words and the data's, unless that would give the affixes more ids.

        They would then be hashed to other rows. So a tiny source vocabulary stays as it is, and the
        network knows new source words by their affixes alone.
        """
        grown = super().grown_vocabularies(of_data)
        if _block_sizes(grown)[-1] != _block_sizes(self.vocabularies)[-1]:
            return replace(grown, source=self.vocabularies.source)
        return grown


def _block_sizes(vocabularies: Vocabularies) -> list[int]:
    """The rows of the encoder's embeddings for words, tags, relations and affixes."""
    return np.diff(feature_offsets(vocabularies)).tolist()
