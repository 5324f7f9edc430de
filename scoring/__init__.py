"""Features over hypotheses, decoding, tuning, reranking, evaluation and reports."""

from .decoding.decode_job import decode
from .engines.adapters import CTranslate2Engine, TransformersEngine
from .engines.candidates import Candidate
from .evaluate_job import Score, SystemScores, evaluate
from .explaining.explain_job import explain
from .explaining.units import Explanation
from .filtering.filter_job import filter_corpus
from .filtering.score_job import score
from .filtering.verdicts import PairScore
from .glossaries.glossary import Glossary
from .learning.learn_job import learn
from .perplexity_job import perplexity
from .rerank_job import rerank
from .rescore_job import rescore
from .translation.translate_job import translate
from .translation.translator import Translator
from .tuning.tune_job import tune

__all__ = [
    "CTranslate2Engine",
    "Candidate",
    "Explanation",
    "Glossary",
    "PairScore",
    "Score",
    "SystemScores",
    "TransformersEngine",
    "Translator",
    "decode",
    "evaluate",
    "explain",
    "filter_corpus",
    "learn",
    "perplexity",
    "rerank",
    "rescore",
    "score",
    "translate",
    "tune",
]
