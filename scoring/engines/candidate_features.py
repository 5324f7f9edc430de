"""The features by which candidates are reranked."""

from collections.abc import Sequence

import numpy as np
from fastchrf import aggregate_chrf

from ...etl.formats.escapes import unescape
from ...schemas.limits import MAX_TOKENS
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses, Text, Trees
from ..decoding.rescored_search import RescoredSearch
from ..system.search_task import SearchTask
from .agreement import NgramAgreement, WeightedTranslation
from .engine_weights import DEFAULT_RERANKING, SYSTEM_NAME
from .linked_candidates import LinkedCandidate, LinkedList
from .system_weights import SystemWeights

FEATURE_NAMES = tuple(DEFAULT_RERANKING)

_FULL_CHRF = 100  # that of two equal texts
# The system's own search, whose translations need only say which n-grams are likely.
_OWN_LIST_SIZE = 30
_OWN_POP_LIMIT = 40
_POSTERIOR_SHARPNESS = 0.3  # its log probabilities are too sure of themselves, and are scaled so


def compute_features(
    system: RescoredSearch, task: SearchTask, lists: Sequence[LinkedList]
) -> Array:
    """The features of all of a task's candidates, in order: [candidates, len(FEATURE_NAMES)].

    What the system says of a candidate is scaled by the trust in it on that sentence.
    """
    by_list = [_engine_features(linked) for linked in lists if linked.candidates]
    if not by_list:
        return np.zeros((0, len(FEATURE_NAMES)))
    columns = {name: np.concatenate([each[name] for each in by_list]) for name in by_list[0]}

    candidates = [each for linked in lists for each in linked.candidates]
    sentence = np.repeat(np.arange(len(lists)), [len(linked.candidates) for linked in lists])
    hypotheses = _as_hypotheses(task.trees, sentence, candidates)
    system_columns = _model_features(system, hypotheses) | {
        "SystemAgreement0": _system_agreement(system, task, hypotheses),
        "InverseLexical0": np.array([each.word_scores.inverse.sum() for each in candidates]),
        "DirectLexical0": np.array([each.word_scores.direct.sum() for each in candidates]),
        "Length0": hypotheses.target.codes.lengths,
    }
    trust = np.array([linked.trust for linked in lists])[sentence]
    columns |= {name: trust * values for name, values in system_columns.items()}
    return np.column_stack([columns[name] for name in FEATURE_NAMES])


def _engine_features(linked: LinkedList) -> dict[str, Array]:
    """The features that one sentence's candidates have without the system's models."""
    candidates = linked.candidates
    texts = [" ".join(each.words) for each in candidates]
    (chrf,) = aggregate_chrf([texts], [texts], beta=1.0)
    scores = [each.candidate.score for each in candidates]
    return {
        "EngineScore0": _relative_scores(scores),
        "EngineRank0": -np.log1p(_ranks(scores)),
        # It grows with the sentence, as the models' log probabilities do.
        "EngineAgreement0": np.array(chrf) / _FULL_CHRF * len(linked.source.tokens),
        "LostSpans0": np.array([each.lost_spans for each in candidates]),
    }


def _ranks(scores: list[float | None]) -> list[int]:
    """How many candidates are ahead of each, given their scores in the engine's order.

    Equal scores share a rank, unless the scores tell nothing and only the order can.
    """
    if None in scores or len(set(scores)) == 1:
        return list(range(len(scores)))
    return [scores.index(score) for score in scores]


def _relative_scores(scores: Sequence[float | None]) -> Array:
    """How far each score is below the best, as a share of their mean size; 0 if any is missing.

    That is the same for log probabilities that are summed over words and that are averaged.
    """
    if None in scores or not any(scores):
        return np.zeros(len(scores))
    values = np.array(scores, float)
    values /= np.abs(values).max()  # so that no sum of huge scores overflows
    return (values - values.max()) / np.abs(values).mean()


def _as_hypotheses(trees: Trees, sentence: Array, candidates: list[LinkedCandidate]) -> Hypotheses:
    """Candidates as models read them, given the row of `trees` that each translates."""
    target = Text.from_lists([each.words[:MAX_TOKENS] for each in candidates])
    return Hypotheses(
        trees=trees,
        sentence=sentence,
        target=target,
        links=Ragged.from_lists([each.links for each in candidates], width=2),
        phrases=Hypotheses.unsegmented_phrases(trees.heads.lengths[sentence], target.codes),
    )


def _system_agreement(system: RescoredSearch, task: SearchTask, hypotheses: Hypotheses) -> Array:
    """How many n-grams each hypothesis is expected to share with the system's own translation."""
    decoder = system.decoder.with_settings(nbest_size=_OWN_LIST_SIZE, pop_limit=_OWN_POP_LIMIT)
    own = decoder.decode(task.trees, task.forced_options, task.guide)
    margins = own.scores - own.scores[own.best_indices()][own.sentence]
    probabilities = np.exp(_POSTERIOR_SHARPNESS * margins / SystemWeights.of_search(system).unit)
    probabilities /= np.bincount(own.sentence, probabilities)[own.sentence]

    target = own.target()
    words = target._replace(spellings=[unescape(word) for word in target.spellings]).to_lists()
    translations = map(WeightedTranslation, own.sentence.tolist(), words, probabilities.tolist())
    return NgramAgreement(list(translations)).score(hypotheses).sum(axis=1)


def _model_features(system: RescoredSearch, hypotheses: Hypotheses) -> dict[str, Array]:
    """The system's tuned sum of its models' scores, and the scores of `best` by themselves."""
    decoder = system.decoder
    values = [feature.score(hypotheses) for feature in decoder.features]
    columns = decoder.columns.of_models
    if system.rescorer:
        values.append(system.rescorer.scorers.score(hypotheses))
        columns = columns + system.rescorer.added_columns(decoder)
    names = [SYSTEM_NAME, "BestOrder0", "BestWords0"]
    projected = SystemWeights.of_rescoring(system).project(np.hstack(values), columns, names)
    return dict(zip(names, projected.T, strict=True))
