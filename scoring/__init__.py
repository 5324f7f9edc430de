"""Features over hypotheses, decoding, tuning, reranking and evaluation."""

from .decoding.job import decode
from .evaluation import Score, SystemScores, evaluate
from .perplexity import perplexity
from .reranking import rerank
from .rescoring import rescore
from .tuning.job import tune

__all__ = ["Score", "SystemScores", "decode", "evaluate", "perplexity", "rerank", "rescore", "tune"]
