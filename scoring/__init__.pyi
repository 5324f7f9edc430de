from .decoding.decode_job import decode
from .engines.adapters.ctranslate2_engine import CTranslate2Engine
from .engines.adapters.openai_engine import OpenAIEngine
from .engines.adapters.transformers_engine import TransformersEngine
from .engines.candidates import Candidate
from .evaluation.evaluate_job import Score, SystemScores, evaluate
from .explaining.units import Explanation
from .features.perplexity_job import perplexity
from .filtering.filter_job import filter_corpus
from .filtering.score_job import score
from .filtering.verdicts import PairScore
from .glossaries.glossary import Glossary
from .jobs.choosing import rerank, rescore, tune
from .jobs.explain_job import explain
from .jobs.translate_job import translate
from .learning.learn_job import learn
from .translator import Translator

__all__ = [
    "CTranslate2Engine",
    "Candidate",
    "Explanation",
    "Glossary",
    "OpenAIEngine",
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
