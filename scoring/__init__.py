"""Features over hypotheses, tuning, reranking and evaluation."""

from .evaluation import Score, SystemScores, evaluate
from .perplexity import perplexity
from .reranking import rerank
from .rescoring import rescore
from .tuning.job import tune

__all__ = ["Score", "SystemScores", "evaluate", "perplexity", "rerank", "rescore", "tune"]
