"""Each neural model, by its name."""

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
    network.__name__.lower(): network
    for network in (DBiCSNNLM, Best, NNJM, NNLM, DBiCSFFNN, SOUL, JTRFFNN, MTURNN)
}
