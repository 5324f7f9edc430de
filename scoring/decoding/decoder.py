"""The decoder as an object: it is loaded once, and translates sentences in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np
from upath import UPath

from ...etl.meaning.meanings import Meanings
from ...etl.runtime.files.manifests import read_manifest
from ...etl.runtime.files.paths import PathLike, as_path, as_paths
from ...etl.writing.preprocessing import load_preprocessor
from ...etl.writing.preprocessor import Preprocessor
from ...etl.writing.span_classes import SpanClasses, unmask
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_SOURCE_PHRASE_WORDS, MAX_TOKENS
from ...schemas.protocols import SearchFeature
from ...schemas.ragged import Array
from ...schemas.search import SearchGraph
from ...schemas.sentences import Text, Trees
from ...schemas.settings import SearchSettings
from ...training.sequences.tagging import FROM_TAGGER, Tagger
from ..features.counted import CountedFeature
from ..features.loading import load_search_feature
from ..nbest.weights import UNKNOWN_WORD_NAME, Weights, check_weights_match
from .columns import FeatureColumns
from .derivations import Derivations, best_derivations
from .doubts import meaning_costs
from .extra_options import ExtraOption, as_options, merge_options
from .forced_spans import respects_forced_spans
from .graph import search_graph
from .options import OptionFinder, TranslationOptions
from .phrase_lookup import PhraseLookup, StoredPhraseLookup, layout_of
from .problem import SearchProblem, build_problem
from .translations import Translations
from .word_fallback import WordFallback

Guide = Callable[[TranslationOptions], Array]  # gives a further bonus to each option of a batch

_GRAPH_MARGIN = 12.0  # in log probability: how far behind the best a path of the graph may fall
_TARGET_MODELS = ("lm", "endlm", "nnlm")  # which read no links


class Decoder:
    """A phrase-based decoder: phrase pairs, the models of its search, weights and search limits.

    It never changes once it is built, so several threads may decode with it at once. It pickles,
    for Spark's executors.

    Without `weights` it has untuned ones. A feature that the weights leave out counts for nothing,
    except the unknown word penalty, whose weight is then 1 as in Moses. With `span_classes`, the
    search sees protected spans as their classes, and the translations get their text back. With
    `meanings`, a phrase pair pays for each word that matters and that it loses or gains.
    """

    def __init__(
        self,
        phrases: PhraseLookup,
        features: Sequence[SearchFeature] = (),
        weights: Weights | None = None,
        settings: SearchSettings | None = None,
        span_classes: SpanClasses | None = None,
        meanings: Meanings | None = None,
    ) -> None:
        self.meanings = meanings
        self.span_classes = span_classes
        self.phrases = phrases
        self.features = tuple(features)
        self.settings = settings or SearchSettings()
        self._layout = layout_of(phrases)
        self.columns = FeatureColumns(self.features, phrases.has_reordering, self._layout)
        if weights is None:
            weights = self.columns.untuned_weights
        check_weights_match(weights, set(self.columns.untuned_weights) - {UNKNOWN_WORD_NAME})
        self.weights: Weights = {UNKNOWN_WORD_NAME: [1.0]} | weights
        self._weight_vector = self.columns.weight_vector(self.weights)
        self.bonus_weight = self.columns.bonus_weight(self._weight_vector)

    @classmethod
    def load(
        cls,
        tables: PathLike,
        models: PathLike | Iterable[PathLike] = (),
        weights: Weights | None = None,
        settings: SearchSettings | None = None,
        preprocessor: Preprocessor | None = None,
    ) -> Decoder:
        """Open a tables folder, and the folders of the models that join the search.

        A caller that has the tables' `preprocessor` already gives it, so that it is loaded once.
        """
        folder = as_path(tables)
        phrases = StoredPhraseLookup(folder)
        model_folders = as_paths(models)
        features = [load_search_feature(model) for model in model_folders]
        _check_links(folder, model_folders)
        preprocessor = preprocessor or load_preprocessor(folder)
        known_words = preprocessor.known_words
        if known_words is None or preprocessor.span_classes is None:
            return cls(phrases, features, weights, settings)
        span_classes = replace(preprocessor.span_classes, known_words=known_words)
        with_fallback = WordFallback(phrases, known_words)
        return cls(with_fallback, features, weights, settings, span_classes, Meanings.load(folder))

    def replacing(self, **parts: Any) -> Decoder:
        """A decoder with other parts, by their keywords, which shares the rest with this one."""
        own_parts = {name: getattr(self, name) for name in signature(Decoder).parameters}
        return Decoder(**own_parts | parts)

    def with_weights(self, weights: Weights) -> Decoder:
        """A decoder with other weights, which shares this one's tables and models."""
        return self.replacing(weights=weights)

    def with_settings(self, settings: SearchSettings | None = None, **changes: int) -> Decoder:
        """A decoder with other search settings, which shares this one's tables and models.

        Give whole settings, or the fields to change, as in `with_settings(nbest_size=100)`.
        """
        return self.replacing(settings=(settings or self.settings).with_overrides(changes))

    @property
    def needs_trees(self) -> bool:
        """Whether a model reads the source's trees. If none does, `Trees.from_words` will do."""
        return any(feature.needs_trees for feature in self.features)

    def decode(
        self, trees: Trees, extra_options: Sequence[ExtraOption] = (), guide: Guide | None = None
    ) -> Translations:
        """The best distinct translations of each sentence, up to the settings' `nbest_size`.

        The sentences are one batch, whose memory grows with its words: cut a long text by
        `batch_slices` first. The `extra_options` join the phrase table's.
        """
        options, problem = self._prepare_search(trees, extra_options, guide)
        return self.translations(options, best_derivations(problem, self.settings))

    def search_graph(
        self, trees: Trees, extra_options: Sequence[ExtraOption] = (), guide: Guide | None = None
    ) -> tuple[TranslationOptions, SearchGraph]:
        """The options of a batch, which is given as to `decode`, and the graph of its search."""
        options, problem = self._prepare_search(trees, extra_options, guide)
        return options, search_graph(problem, self.settings, _GRAPH_MARGIN * self.bonus_weight)

    def translations(self, options: TranslationOptions, derivations: Derivations) -> Translations:
        """Some derivations from these options, as translations."""
        used_bonuses = derivations.options.with_values(options.bonuses[derivations.options.values])
        return Translations(
            sentence=derivations.sentence,
            scores=derivations.scores,
            bonuses=used_bonuses.sums(),
            features=self.columns.used_values(derivations.feature_values),
            columns=self.columns.used,
            options=options,
            used_options=derivations.options,
        )

    def _prepare_search(
        self, trees: Trees, extra_options: Sequence[ExtraOption], guide: Guide | None
    ) -> tuple[TranslationOptions, SearchProblem]:
        """A batch's options, spelt as they will be written, and what the search needs of them."""
        if trees.heads.lengths.max(initial=0) > MAX_TOKENS:
            raise DbicsError(f"sentence too long: over {MAX_TOKENS} tokens")
        longest_extra = max((extra.end - extra.start for extra in extra_options), default=0)
        if longest_extra > MAX_SOURCE_PHRASE_WORDS:
            raise DbicsError(f"an extra option is too long: over {MAX_SOURCE_PHRASE_WORDS} tokens")
        finder = OptionFinder(
            phrases=self.phrases,
            table_limit=self.settings.table_limit,
            weights=self._weight_vector,
            bonus_weight=self.bonus_weight,
            estimate_targets=self.estimate_targets,
            tagger=self._target_tagger(),
        )
        options = finder.find(self.span_classes.mask_source(trees) if self.span_classes else trees)
        if self.meanings:
            costs = meaning_costs(self.meanings, options)
            options = options._replace(bonuses=options.bonuses - costs)
        if extra_options:
            options = self._with_extra_options(options, extra_options, trees)
        if guide:
            options = options._replace(bonuses=options.bonuses + guide(options))
        problem = build_problem(
            options,
            models=[feature.for_search(options.hypotheses) for feature in self.features],
            weights=self._weight_vector,
            longest_phrase=max(finder.longest_phrase, longest_extra),
            has_reordering=self.phrases.has_reordering,
            is_hierarchical=self._layout.reordering.is_hierarchical,
            bonus_weight=self.bonus_weight,
        )
        if self.span_classes:
            options = options._replace(hypotheses=unmask(options.hypotheses, trees))
        return options, problem

    def _with_extra_options(
        self, options: TranslationOptions, extras: Sequence[ExtraOption], trees: Trees
    ) -> TranslationOptions:
        """The extra options, and those of the table that cannot lose a forced translation."""
        keep = np.ones(len(options.spans), bool)
        forced = [extra for extra in extras if extra.is_forced]
        if forced:
            written = unmask(options.hypotheses, trees) if self.span_classes else options.hypotheses
            keep = respects_forced_spans(written, options.spans, forced)
        added = as_options(extras, options.hypotheses.trees, self._target_tagger())
        return merge_options(options, added, keep)

    def estimate_targets(self, targets: Text) -> Array:
        """The weighted score that the target language models give each phrase out of context."""
        estimates = np.zeros(targets.codes.row_count)
        for feature, column in zip(self.features, self.columns.model_starts, strict=True):
            if isinstance(feature, CountedFeature) and feature.reads_target_only:
                estimates += self._weight_vector[column] * feature.estimate(targets)
        return estimates

    def _target_tagger(self) -> Tagger | None:
        """The tagger of the first model that reads the phrase table's tags, if there is one."""
        if not self.phrases.tagged:
            return None
        for feature in self.features:
            tagger = feature.tagger if isinstance(feature, CountedFeature) else None
            if tagger and tagger.origin == FROM_TAGGER:
                return tagger
        return None


def _check_links(tables: UPath, models: Sequence[UPath]) -> None:
    """Refuse a model that reads links, beside an imported table most of whose pairs have none."""
    counts = read_manifest(tables, "tables").counts
    if 2 * counts.get("unlinked", 0) <= counts["pairs"]:
        return
    for model in models:
        if read_manifest(model, "model").settings["model"] not in _TARGET_MODELS:
            raise DbicsError(f"the model {model} reads links, and the pairs of {tables} have none")
