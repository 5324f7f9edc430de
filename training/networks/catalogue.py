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

NETWORKS: dict[str, type[Network]] = {
    "dbicsnnlm": DBiCSNNLM,
    "best": Best,
    "nnjm": NNJM,
    "nnlm": NNLM,
    "dbicsffnn": DBiCSFFNN,
    "soul": SOUL,
    "jtrffnn": JTRFFNN,
    "mturnn": MTURNN,
}
