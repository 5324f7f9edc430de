"""Source coverage: each word that is still untranslated votes on which word should come next."""

import torch
from torch import Tensor, nn

from ..indexing import index_tensor
from ..padding import padded
from ..precision import Linear
from .constants import VOTE_KEY_WIDTH, VOTE_SCALE
from .encoder import EncodedSource

_INITIAL_SCALE = 0.3  # of the weights, so that an untrained sentence's many votes add up to little


class CoverageVotes(nn.Module):
    """The vote of each source word on each other, by their states, their sides and their kinship.

    A word that must come before another votes against that, and one that must not be left out votes
    against the end of the sentence.
    """

    def __init__(self, width: int, kinship_classes: int) -> None:
        super().__init__()
        self.parts = [VOTE_KEY_WIDTH] * 4 + [kinship_classes] * 2
        self.projection = Linear(width, sum(self.parts))
        with torch.no_grad():
            self.projection.weight *= _INITIAL_SCALE

    def forward(self, source: EncodedSource) -> Tensor:
        """The votes [sentences, voter, candidate]. Padding has none to cast."""
        parts = padded(self.projection(source.states), source.padding).float().split(self.parts, 2)
        left_query, left_key, right_query, right_key, candidate_bias, voter_bias = parts

        # [sentences, candidate, voter]
        kinship = index_tensor(source.states, source.kinship)
        voter_is_left = kinship % 2 == 1
        content = torch.where(voter_is_left, left_query @ left_key.mT, right_query @ right_key.mT)
        votes = content / VOTE_KEY_WIDTH**0.5 + candidate_bias.gather(2, kinship)
        votes = votes.mT + voter_bias.gather(2, kinship.mT)
        return VOTE_SCALE * votes * source.padding_mask.exp()[:, :, None]
