"""Features over hypotheses, decoding, tuning, reranking, evaluation and reports."""

from typing import TYPE_CHECKING

from ..etl.runtime.lazy_exports import LazyExports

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

if TYPE_CHECKING:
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
else:
    _exports = LazyExports(
        __name__,
        {
            "decode": ".decoding.decode_job",
            "CTranslate2Engine": ".engines.adapters",
            "TransformersEngine": ".engines.adapters",
            "Candidate": ".engines.candidates",
            "Score": ".evaluate_job",
            "SystemScores": ".evaluate_job",
            "evaluate": ".evaluate_job",
            "explain": ".explaining.explain_job",
            "Explanation": ".explaining.units",
            "filter_corpus": ".filtering.filter_job",
            "score": ".filtering.score_job",
            "PairScore": ".filtering.verdicts",
            "Glossary": ".glossaries.glossary",
            "learn": ".learning.learn_job",
            "perplexity": ".perplexity_job",
            "rerank": ".rerank_job",
            "rescore": ".rescore_job",
            "translate": ".translation.translate_job",
            "Translator": ".translation.translator",
            "tune": ".tuning.tune_job",
        },
    )
    __getattr__ = _exports.load
    __dir__ = _exports.names
