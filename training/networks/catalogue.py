"""The class of each neural model, by the name that `train --model` takes."""

from .best.model import Best
from .dbics.model import DBiCSNNLM
from .network import Network
from .rivals.dbicsffnn import DBiCSFFNN
from .rivals.jtrffnn import JTRFFNN
from .rivals.mturnn import MTURNN
from .rivals.nnjm import NNJM
from .rivals.nnlm import NNLM
from .rivals.soul import SOUL
from .swaps.model import Swaps

NETWORKS: dict[str, type[Network]] = {
    "dbicsnnlm": DBiCSNNLM,
    "best": Best,
    "swaps": Swaps,
    "nnjm": NNJM,
    "nnlm": NNLM,
    "dbicsffnn": DBiCSFFNN,
    "soul": SOUL,
    "jtrffnn": JTRFFNN,
    "mturnn": MTURNN,
}
