"""A counted model as a feature: for each of its tables a score, and the tokens it did not know."""

from dataclasses import dataclass

import numpy as np
from upath import UPath

from ...etl.text.spelling import normalised, normalised_hypotheses
from ...schemas.manifest import Manifest
from ...schemas.ragged import Array, Ragged, concat_ranges, offsets_of
from ...schemas.search import SearchArrays, SearchNgrams, SearchOperations
from ...schemas.sentences import Hypotheses, Text
from ...schemas.settings import CountSettings
from ...schemas.symbols import UNKNOWN
from ...training.counted.lookup import first_known
from ...training.counted.table import NgramTable
from ...training.sequences.catalogue import SEQUENCERS
from ...training.sequences.labels import Labels
from ...training.sequences.operations import Operations
from ...training.sequences.sequencer import Sequencer, Sequences
from ...training.sequences.steps import LABEL
from ...training.sequences.tagging import Tagger


@dataclass(frozen=True)
class SequenceModel:
    sequencer: Sequencer
    table: NgramTable

    @property
    def names(self) -> list[str]:
        """The score's, the measures', and those of what `encode` counts."""
        counted = ["Unknown", "Backoffs"] if self.sequencer.forms > 1 else ["Unknown"]
        return [self.sequencer.name + end for end in ("", *self.sequencer.measures, *counted)]

    def encode(self, sequences: Sequences) -> tuple[Ragged, Array]:
        """The ids; and for each sequence its unknown tokens, and the forms that it passed over."""
        forms = [self.table.spelling_ids(form)[form.codes] for form in sequences.forms]
        ids, passed = first_known(forms)
        counted = [ids == UNKNOWN, passed][: len(forms)]
        rows = Ragged(ids, sequences.offsets)
        return rows, np.column_stack([rows.with_values(values).sums() for values in counted])

    def score(self, hypotheses: Hypotheses) -> Array:
        sequences = self.sequencer(hypotheses)
        ids, counted = self.encode(sequences)
        measures = [] if sequences.measures is None else [sequences.measures]
        return np.column_stack(
            [self.table.score(ids, self.sequencer.scores_end), *measures, counted]
        )

    def for_search(self, options: Hypotheses, column: int) -> SearchArrays:
        values, estimates = np.zeros((2, len(options.sentence), len(self.names)))
        part: SearchNgrams | SearchOperations
        if isinstance(self.sequencer, Operations):
            steps, labels = self.sequencer.steps(options)
            part = SearchOperations(column, self.table.trie, steps, self.table.spelling_ids(labels))
            ids = steps.with_values(part.ids[steps.values[:, LABEL]])
            estimates[:, -1] = ids.with_values(ids.values == UNKNOWN).sums()
        else:
            ids, values[:, 1:] = self.encode(self.sequencer(options))
            part = SearchNgrams(column, self.table.trie, ids, self.sequencer.scores_end)
        estimates[:, 0] = self.table.estimate(ids)
        return SearchArrays(values, estimates, [part])


class CountedFeature:
    def __init__(self, folder: UPath, manifest: Manifest) -> None:
        stored = manifest.settings
        self.keep_case = stored["keep_case"]
        settings = CountSettings.from_stored(stored)
        self.tagger = Tagger.load(folder, stored["target_tags"]) if stored["target_tags"] else None
        sequencers = SEQUENCERS[stored["model"]](settings, self.tagger)
        self.models = [SequenceModel(each, NgramTable(folder / each.name)) for each in sequencers]
        self.names = tuple(name for model in self.models for name in model.names)
        self.needs_trees = any(each.needs_trees for each in sequencers)
        self.reads_target_only = stored["model"] == "lm"
        weight, scores = 0.1 if self.reads_target_only else 0.02, {s.name for s in sequencers}
        self.untuned_weights = tuple(weight * (name in scores) for name in self.names)

    def score(self, hypotheses: Hypotheses) -> Array:
        hypotheses = normalised_hypotheses(hypotheses, self.keep_case)
        return np.hstack([model.score(hypotheses) for model in self.models])

    def part_scores(self, hypotheses: Hypotheses) -> Ragged | None:
        """By the first table: a token adds what its prefix scores over the one before."""
        model = self.models[0]
        if isinstance(model.sequencer, Operations):
            return None
        ids, _ = model.encode(model.sequencer(normalised_hypotheses(hypotheses, self.keep_case)))
        starts, sizes = ids.offsets[ids.row_ids()], ids.positions() + 1
        prefixes = Ragged(ids.values[concat_ranges(starts, sizes)], offsets_of(sizes))
        totals = model.table.score(prefixes, with_end=False)
        return ids.with_values(totals - np.where(sizes > 1, np.roll(totals, 1), 0))

    def for_search(self, options: Hypotheses) -> SearchArrays:
        options = normalised_hypotheses(options, self.keep_case)
        values, estimates, parts = zip(
            *(each.for_search(options, self.names.index(each.names[0])) for each in self.models),
            strict=True,
        )
        return SearchArrays(np.hstack(values), np.hstack(estimates), [part for (part,) in parts])

    def estimate(self, phrases: Text) -> Array:
        """A language model's score for target phrases on their own."""
        table, words = self.models[0].table, normalised(phrases, self.keep_case)
        return table.estimate(words.map_tokens(table.spelling_ids(Labels.of(words))))
