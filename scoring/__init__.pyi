from .decoding.decode_job import decode
from .engines.adapters import CTranslate2Engine, TransformersEngine
from .engines.candidates import Candidate
from .evaluation.evaluate_job import Score, SystemScores, evaluate
from .explaining.units import Explanation
from .features.perplexity_job import perplexity
from .filtering.filter_job import filter_corpus
from .filtering.score_job import score
from .filtering.verdicts import PairScore
from .glossaries.glossary import Glossary
from .jobs.explain_job import explain
from .jobs.rerank_job import rerank
from .jobs.rescore_job import rescore
from .jobs.translate_job import translate
from .jobs.tune_job import tune
from .learning.learn_job import learn
from .translator import Translator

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
