"""Tunes the weights for an engine's candidates, on a development set."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...etl.runtime.threads import ordered_map
from ...etl.writing.segmentation.segmenter import as_file_token
from ...schemas.errors import DbicsError
from ...schemas.ragged import Array, offsets_of
from ...schemas.sentences import Text
from ...schemas.settings import TOKENIZER_OF_TOKENS, DecoderTuneSettings, TuneSettings
from ..decoding.moses_list import FEATURE_DECIMALS
from ..evaluation.bleu import References
from ..nbest.weights import Weights
from ..system.search_task import PreparedSentence
from ..system.sentence_translator import SentenceTranslator
from ..tuning.decoder_tuning import tune_by_decoding
from ..tuning.optimising import tune_pool
from ..tuning.pool import Pool
from .candidate_features import FEATURE_NAMES
from .candidates import Candidate
from .combining import Combiner, CombiningTask
from .engine_weights import CombiningWeights
from .reranking import ScoredCandidate
from .system_weights import SystemWeights


def tune_reranking(
    lists: Sequence[list[ScoredCandidate]],
    references: Sequence[Sequence[str]],
    start: Weights,
    settings: TuneSettings,
) -> Weights:
    """The weights that give the best BLEU. Only a sentence's least flawed candidates can win."""
    numbers = [number for number, scored in enumerate(lists) if scored]
    if not numbers:
        raise DbicsError("nothing to tune: no sentence has a candidate")
    contenders = []
    sentence_ids = []
    for sentence_id, number in enumerate(numbers):
        least_penalty = min(each.penalty for each in lists[number])
        own = [each for each in lists[number] if each.penalty == least_penalty]
        contenders += own
        sentence_ids += [sentence_id] * len(own)

    ids = np.array(sentence_ids)
    texts = Text.from_lists([each.candidate.text.split() for each in contenders])
    own_references = References([references[number] for number in numbers], settings.tokenize)
    pool = Pool.from_arrays(
        columns=[(name, 0) for name in FEATURE_NAMES],
        features=np.array([each.features for each in contenders]).round(FEATURE_DECIMALS),
        totals=np.zeros(len(contenders)),
        statistics=own_references.statistics(texts, ids),
        sentence_ids=ids,
    )
    return tune_pool(pool, start, settings, origin="the candidates")


def tune_combining(
    combiner: Combiner,
    lines: Sequence[str],
    candidates: Sequence[list[Candidate]],
    references: Sequence[Sequence[str]],
    settings: DecoderTuneSettings,
) -> CombiningWeights:
    """The weights that give the best BLEU. The search's are tuned first, from the combiner's."""
    dev = _CombiningDevSet(combiner, lines, candidates, references, settings)
    search = tune_by_decoding(dev.decode, combiner.weights.search, settings)
    if combiner.system.search.rescorer is None:
        return CombiningWeights(search, rescoring={})
    rescored = dev.decode(search, rescores=True)
    return CombiningWeights(search, tune_pool(rescored, combiner.weights.rescoring, settings))


class _DecodedLists(NamedTuple):
    """The n-best lists of one task. Each field has a row for each translation."""

    features: Array
    totals: Array
    target: Text
    sentence: Array  # in the task


class _CombiningDevSet:
    """A development set whose candidates are linked once, and which any weights can decode."""

    def __init__(
        self,
        combiner: Combiner,
        lines: Sequence[str],
        candidates: Sequence[list[Candidate]],
        references: Sequence[Sequence[str]],
        settings: DecoderTuneSettings,
    ) -> None:
        self._combiner = combiner
        self._list_size = settings.nbest_size
        _, tasks = SentenceTranslator(combiner.system).prepare(lines, terms=None)
        if not tasks:
            raise DbicsError("nothing to tune: no sentence has words to translate")
        self._tasks = list(ordered_map(partial(combiner.prepare, candidates=candidates), tasks))
        cut_references = []
        for task in tasks:
            for sentence in task.sentences:
                texts = references[sentence.number]
                cut_references.append([self._in_model_words(text, sentence) for text in texts])
        self._references = References(cut_references, TOKENIZER_OF_TOKENS)

    def decode(self, weights: Weights, rescores: bool = False) -> Pool:
        """The pool that these weights of the search give, with its features or the rescoring's."""
        combiner = replace(self._combiner, weights=self._combiner.weights._replace(search=weights))
        names = list(combiner.weights.rescoring if rescores else weights)
        decode_task = partial(self._decode_task, combiner, names, rescores)
        parts = list(ordered_map(decode_task, self._tasks))

        task_starts = offsets_of([len(each.task.sentences) for each in self._tasks])
        ids = [start + part.sentence for start, part in zip(task_starts, parts, strict=False)]
        statistics = list(map(self._references.statistics, [part.target for part in parts], ids))
        return Pool.from_arrays(
            columns=[(name, 0) for name in names],
            features=np.concatenate([part.features for part in parts]).round(FEATURE_DECIMALS),
            totals=np.concatenate([part.totals for part in parts]),
            statistics=np.concatenate(statistics),
            sentence_ids=np.concatenate(ids),
        )

    def _decode_task(
        self, combiner: Combiner, names: list[str], rescores: bool, combining: CombiningTask
    ) -> _DecodedLists:
        """One task's lists, with the values that the weights of these names multiply."""
        task = combining.task
        search = combiner.search(combining)
        decoder = search.decoder.with_settings(nbest_size=self._list_size)
        lists = decoder.decode(task.trees, combining.extra_options, task.guide)

        features = lists.features
        columns = lists.columns
        system = SystemWeights.of_search(combiner.system.search)
        if rescores and search.rescorer:
            features = np.hstack([features, search.rescorer.scorers.score(lists.hypotheses())])
            columns = columns + search.rescorer.added_columns(decoder)
            system = SystemWeights.of_rescoring(combiner.system.search)
        values = system.project(features, columns, names)
        return _DecodedLists(values, lists.scores, lists.target(), lists.sentence)

    def _in_model_words(self, reference: str, sentence: PreparedSentence) -> str:
        """A reference in the words that the search would give for it, with spaces between."""
        preprocessor = self._combiner.system.preprocessor
        tokens = preprocessor.cut_translation(reference, sentence.source.tokens)
        return " ".join(as_file_token(token.word) for token in tokens)
