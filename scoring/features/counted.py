"""A counted model as a feature, for rescoring and for the search.

Each n-gram table of the model gives a log probability, its sequencer's measures, and the number of
tokens that it did not know.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from upath import UPath

from ...etl.text.spelling import normalised, normalised_hypotheses
from ...schemas.manifest import Manifest
from ...schemas.models import MODELS
from ...schemas.ragged import Array, Ragged, concat_ranges, offsets_of
from ...schemas.search import SearchArrays, SearchNgrams, SearchOperations
from ...schemas.sentences import Hypotheses, Text
from ...schemas.settings import CountSettings
from ...schemas.symbols import UNKNOWN
from ...training.counted.lookup import first_known_form
from ...training.counted.table import NgramTable
from ...training.sequences.labels import Labels
from ...training.sequences.operations import Operations
from ...training.sequences.sequencer import Sequencer, Sequences, model_sequencers
from ...training.sequences.steps import LABEL
from ...training.sequences.tagging import Tagger

# The decoder's weights for a table's log probability before tuning. Its other features get 0.
_UNTUNED_LM_WEIGHT = 0.1
_UNTUNED_BILINGUAL_WEIGHT = 0.02


class EncodedSequences(NamedTuple):
    """Sequences in the ids of one table."""

    ids: Ragged
    # [sequences, features after the log probability]: any measures, the unknown tokens and, if
    # tokens have several forms, the back-offs
    counts: Array


@dataclass(frozen=True)
class SequenceModel:
    """One n-gram table with the sequencer of its tokens. It takes normalised hypotheses."""

    sequencer: Sequencer
    table: NgramTable

    @property
    def names(self) -> list[str]:
        """The names of its features: the log probability, the measures, the vocabulary misses."""
        endings = ["", *self.sequencer.measure_names, "Unknown"]
        if self.sequencer.form_count > 1:
            endings.append("Backoffs")
        return [self.sequencer.name + ending for ending in endings]

    def encode(self, sequences: Sequences) -> EncodedSequences:
        """The sequences as the table's ids, with each token in the first form that it knows."""
        ids_by_form = [self.table.spelling_ids(form)[form.codes] for form in sequences.forms]
        token_ids, backoffs = first_known_form(ids_by_form)
        ids = Ragged(token_ids, sequences.offsets)
        counts = [] if sequences.measures is None else [sequences.measures]
        counts.append(_count_unknown(ids))
        if len(sequences.forms) > 1:
            counts.append(ids.with_values(backoffs).sums())
        return EncodedSequences(ids, np.column_stack(counts))

    def score(self, hypotheses: Hypotheses) -> Array:
        """The values of its features, [hypotheses, len(names)]."""
        ids, counts = self.encode(self.sequencer(hypotheses))
        log_probabilities = self.table.score(ids, with_end=self.sequencer.scores_end)
        return np.column_stack([log_probabilities, counts])

    def token_scores(self, hypotheses: Hypotheses) -> Ragged:
        """The log probability of each token: what its prefix scores over the prefix before it."""
        ids = self.encode(self.sequencer(hypotheses)).ids
        prefix_starts = ids.offsets[ids.row_ids()]  # [tokens]: a prefix ends at each token
        prefix_lengths = ids.positions() + 1
        prefix_ids = ids.values[concat_ranges(prefix_starts, prefix_lengths)]
        prefixes = Ragged(prefix_ids, offsets_of(prefix_lengths))
        prefix_scores = self.table.score(prefixes, with_end=False)
        previous_scores = np.where(prefix_lengths > 1, np.roll(prefix_scores, 1), 0)
        return ids.with_values(prefix_scores - previous_scores)

    def for_search(self, options: Hypotheses, column: int) -> SearchArrays:
        """The arrays from which the search scores translation options with this table.

        `column` is the index of its log probability among all the names of the model.
        """
        if isinstance(self.sequencer, Operations):
            return self._operations_for_search(self.sequencer, options, column)
        return self._ngrams_for_search(options, column)

    def _ngrams_for_search(self, options: Hypotheses, column: int) -> SearchArrays:
        """The search's arrays for a table whose tokens, and so its counts, each option fixes."""
        ids, counts = self.encode(self.sequencer(options))
        values = np.zeros((ids.row_count, len(self.names)))
        values[:, 1:] = counts
        estimates = np.zeros_like(values)
        estimates[:, 0] = self.table.score_without_context(ids)
        ngrams = SearchNgrams(column, self.table.trie, ids, self.sequencer.scores_end)
        return SearchArrays(values, estimates, [ngrams])

    def _operations_for_search(
        self, sequencer: Operations, options: Hypotheses, column: int
    ) -> SearchArrays:
        """The search's arrays for the operation sequence model.

        Gaps and jumps depend on where an option is placed, so the search computes every feature.
        The estimates are those of the option's lexical operations alone.
        """
        steps, labels = sequencer.steps(options)
        id_of_label = self.table.spelling_ids(labels)
        lexical_ids = steps.with_values(id_of_label[steps.values[:, LABEL]])
        values = np.zeros((steps.row_count, len(self.names)))
        estimates = np.zeros_like(values)
        estimates[:, 0] = self.table.score_without_context(lexical_ids)
        estimates[:, -1] = _count_unknown(lexical_ids)
        operations = SearchOperations(column, self.table.trie, steps, id_of_label)
        return SearchArrays(values, estimates, [operations])


class CountedFeature:
    """A counted model's folder as a `SearchFeature`, with the features of each table in turn."""

    def __init__(self, folder: UPath, manifest: Manifest) -> None:
        model_name = manifest.settings["model"]
        tag_origin = manifest.settings["target_tags"]
        self.keep_case = manifest.settings["keep_case"]
        self.tagger = Tagger.load(folder, tag_origin) if tag_origin else None
        self.reads_target_only = model_name == "lm"

        settings = CountSettings.from_stored(manifest.settings)
        sequencers = model_sequencers(model_name, settings, self.tagger)
        self.needs_trees = MODELS[model_name].needs_trees(settings)
        self.models = [
            SequenceModel(sequencer, NgramTable(folder / sequencer.name))
            for sequencer in sequencers
        ]

        names = []
        for model in self.models:
            names += model.names
        self.names = tuple(names)
        score_names = {sequencer.name for sequencer in sequencers}
        weight = _UNTUNED_LM_WEIGHT if self.reads_target_only else _UNTUNED_BILINGUAL_WEIGHT
        self.untuned_weights = tuple(weight if name in score_names else 0.0 for name in names)

    def score(self, hypotheses: Hypotheses) -> Array:
        """The values of the features, [hypotheses, len(names)]."""
        hypotheses = normalised_hypotheses(hypotheses, self.keep_case)
        return np.hstack([model.score(hypotheses) for model in self.models])

    def part_scores(self, hypotheses: Hypotheses) -> Ragged | None:
        """The first table's log probability for each target word or unit of each hypothesis.

        It is None for the operation sequence model, whose tokens are neither.
        """
        model = self.models[0]
        if isinstance(model.sequencer, Operations):
            return None
        return model.token_scores(normalised_hypotheses(hypotheses, self.keep_case))

    def for_search(self, options: Hypotheses) -> SearchArrays:
        """The arrays from which the search scores translation options: a part for each table."""
        options = normalised_hypotheses(options, self.keep_case)
        values = []
        estimates = []
        parts = []
        column = 0
        for model in self.models:
            arrays = model.for_search(options, column)
            values.append(arrays.values)
            estimates.append(arrays.estimates)
            parts.append(arrays.parts[0])
            column += len(model.names)
        return SearchArrays(np.hstack(values), np.hstack(estimates), parts)

    def estimate(self, phrases: Text) -> Array:
        """The log probability of each target phrase without context. Only an `lm` can give it."""
        table = self.models[0].table
        words = normalised(phrases, self.keep_case)
        ids = words.map_tokens(table.spelling_ids(Labels.from_text(words)))
        return table.score_without_context(ids)


def _count_unknown(ids: Ragged) -> Array:
    """The number of unknown tokens in each row of ids."""
    unknown_tokens = np.flatnonzero(ids.values == UNKNOWN)
    return np.diff(np.searchsorted(unknown_tokens, ids.offsets))
