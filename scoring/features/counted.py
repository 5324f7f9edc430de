"""A counted model as a feature: for each of its tables a score, and the tokens it did not know."""

from dataclasses import dataclass, fields

import numpy as np
from upath import UPath

from ...etl.text.spelling import normalised_hypotheses
from ...schemas.manifest import Manifest
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses
from ...schemas.settings import CountSettings
from ...schemas.symbols import UNKNOWN
from ...training.counted.hashes import first_known
from ...training.counted.table import NgramTable
from ...training.sequences.models import SEQUENCERS
from ...training.sequences.sequencer import Sequencer, Sequences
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
        return rows, np.column_stack([rows.holding(values).sums() for values in counted])

    def score(self, hypotheses: Hypotheses) -> Array:
        sequences = self.sequencer(hypotheses)
        ids, counted = self.encode(sequences)
        measures = [] if sequences.measures is None else [sequences.measures]
        return np.column_stack(
            [self.table.score(ids, self.sequencer.scores_end), *measures, counted]
        )


class CountedFeature:
    def __init__(self, folder: UPath, manifest: Manifest) -> None:
        stored = manifest.settings
        self.keep_case = stored["keep_case"]
        settings = CountSettings(
            **{f.name: stored[f.name] for f in fields(CountSettings) if f.name in stored}
        )
        tagger = Tagger.load(folder, stored["target_tags"]) if stored["target_tags"] else None
        sequencers = SEQUENCERS[stored["model"]](settings, tagger)
        self.models = [SequenceModel(each, NgramTable(folder / each.name)) for each in sequencers]
        self.names = tuple(name for model in self.models for name in model.names)

    def score(self, hypotheses: Hypotheses) -> Array:
        hypotheses = normalised_hypotheses(hypotheses, self.keep_case)
        return np.hstack([model.score(hypotheses) for model in self.models])
