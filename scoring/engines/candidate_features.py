"""The features by which candidates are reranked."""

from collections.abc import Sequence

import numpy as np
from fastchrf import aggregate_chrf

from ...etl.segmentation.protected import CLASSES
from ...etl.text.spelling import unescape
from ...schemas.limits import MAX_TOKENS
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses, Text
from ..nbest.values import Column
from ..translation.rescored_search import RescoredSearch
from ..translation.search_task import SearchTask
from ..translation.source import SourceSentence
from .agreement import NgramAgreement, WeightedTranslation
from .engine_weights import DEFAULT_RERANKING
from .linked_candidates import LinkedCandidate
from .system_weights import SystemWeights

FEATURE_NAMES = tuple(DEFAULT_RERANKING)

# The system's own search, whose translations need only say which n-grams are likely.
_OWN_LIST_SIZE = 30
_OWN_POP_LIMIT = 40
_POSTERIOR_SHARPNESS = 0.3  # its log probabilities are too sure of themselves, and are scaled so


def compute_features(
    system: RescoredSearch, task: SearchTask, lists: Sequence[list[LinkedCandidate]]
) -> Array:
    """The features of all of a task's candidates, in order: [candidates, len(FEATURE_NAMES)]."""
    own_features = []
    for sentence, linked in zip(task.sentences, lists, strict=True):
        if linked:
            own_features.append(_list_features(sentence.source, linked))
    if not own_features:
        return np.zeros((0, len(FEATURE_NAMES)))
    columns = {
        name: np.concatenate([each[name] for each in own_features]) for name in own_features[0]
    }

    hypotheses = _as_hypotheses(task, lists)
    columns["SystemAgreement0"] = _system_agreement(system, task, hypotheses)
    model_names = [name for name in FEATURE_NAMES if name not in columns]
    columns.update(
        zip(model_names, _model_features(system, hypotheses, model_names).T, strict=True)
    )
    return np.column_stack([columns[name] for name in FEATURE_NAMES])


def _list_features(source: SourceSentence, linked: list[LinkedCandidate]) -> dict[str, Array]:
    """The features that one sentence's candidates have without the system's models."""
    texts = [" ".join(each.words) for each in linked]
    (chrf,) = aggregate_chrf([texts], [texts], beta=1.0)
    span_count = sum(token.is_protected for token in source.tokens)
    kept_spans = np.array([sum(word in CLASSES for word in each.words) for each in linked])
    return {
        "EngineScore0": _relative_scores([each.candidate.score for each in linked]),
        "EngineRank0": -np.log1p(np.arange(len(linked))),
        "Length0": np.array([len(each.words) for each in linked]),
        # It grows with the sentence, as the models' log probabilities do.
        "EngineAgreement0": np.array(chrf) / 100 * len(source.tokens),
        "InverseLexical0": np.array([each.word_scores.inverse.sum() for each in linked]),
        "DirectLexical0": np.array([each.word_scores.direct.sum() for each in linked]),
        "LostSpans0": span_count - kept_spans,
    }


def _relative_scores(scores: Sequence[float | None]) -> Array:
    """How far each score is below the best, as a share of their mean size; 0 if any is missing.

    That is the same for log probabilities that are summed over words and that are averaged.
    """
    if None in scores or not any(scores):
        return np.zeros(len(scores))
    values = np.array(scores, float)
    values /= np.abs(values).max()  # so that no sum of huge scores overflows
    return (values - values.max()) / np.abs(values).mean()


def _as_hypotheses(task: SearchTask, lists: Sequence[list[LinkedCandidate]]) -> Hypotheses:
    """All of a task's candidates, as models read them."""
    candidates = [each for linked in lists for each in linked]
    sentence = np.repeat(np.arange(len(lists)), [len(linked) for linked in lists])
    target = Text.from_lists([each.words[:MAX_TOKENS] for each in candidates])
    return Hypotheses(
        trees=task.trees,
        sentence=sentence,
        target=target,
        links=Ragged.from_lists([each.links for each in candidates], width=2),
        phrases=Hypotheses.unsegmented_phrases(task.trees.heads.lengths[sentence], target.codes),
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


def _model_features(system: RescoredSearch, hypotheses: Hypotheses, names: list[str]) -> Array:
    """The system's tuned sum of its models' scores, and those of single models, by these names."""
    decoder = system.decoder
    values = [feature.score(hypotheses) for feature in decoder.features]
    columns: list[Column] = decoder.columns.of_models
    if system.rescorer:
        values.append(system.rescorer.scorers.score(hypotheses))
        columns = columns + system.rescorer.added_columns(decoder)
    return SystemWeights.of_rescoring(system).project(np.hstack(values), columns, names)
