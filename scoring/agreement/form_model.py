"""`FormModel`: a log-linear choice of each word's form in its place (Toutanova et al. 2008).

The search can only use a form that the corpus had for the same source word, and its n-grams know
nothing of a rare word. This model learns from endings, which all words share.
"""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.runtime.files.parquet import read_batch, write_batch
from ...schemas.ragged import Array, Ragged, chunk_bounds
from ...schemas.sentences import Hypotheses, Text
from .choices import FEATURE_BITS, FormChoices
from .paradigms import Paradigms

_PARADIGMS_FILE = "paradigms.parquet"
_WEIGHTS_FILE = "weights.parquet"

_MOST_CHOICES = 80_000  # that it learns from
_EPOCHS = 3
_BATCH_CHOICES = 128
_LEARNING_RATE = 0.2  # of AdaGrad
_STARTING_SQUARES = 1.0  # so that a feature which is seen once moves little
_MOST_ROUNDS = 4  # in each of which a choice follows those that the last made before it
_SEED = 1


@dataclass(frozen=True)
class FormModel:
    """The target's paradigms, and the weight of each feature of a form in a place."""

    paradigms: Paradigms
    weights: Array

    @classmethod
    def learn(cls, pairs: Hypotheses, fixed: Container[str] = ()) -> FormModel:
        """The model of some aligned pairs. It will neither change nor choose a `fixed` word."""
        paradigms = Paradigms.learn(pairs, fixed)
        rng = np.random.default_rng(_SEED)
        choices = FormChoices(pairs, paradigms, np.ones(len(pairs.target.codes.values), bool))
        if len(choices.tokens) > _MOST_CHOICES:
            is_drawn = np.zeros(len(pairs.target.codes.values), bool)
            is_drawn[rng.choice(choices.tokens, _MOST_CHOICES, replace=False)] = True
            choices = FormChoices(pairs, paradigms, is_drawn)
        history = choices.history_features(_firsts(choices.forms))
        features = choices.forms.with_values(np.hstack([choices.fixed_features(), history]))
        return cls(paradigms, _fit(features, rng).astype(np.float16))

    @classmethod
    def load(cls, folder: UPath) -> FormModel:
        """Read the model that `save` wrote."""
        paradigms = Paradigms(read_batch(folder / _PARADIGMS_FILE))
        return cls(paradigms, read_batch(folder / _WEIGHTS_FILE)["weight"].to_numpy())

    def save(self, folder: UPath) -> None:
        """Write it into a folder."""
        write_batch(folder / _PARADIGMS_FILE, self.paradigms.table, small=True)
        write_batch(folder / _WEIGHTS_FILE, pa.record_batch({"weight": self.weights}), small=True)

    def agreeing(self, translations: Hypotheses, is_free: Array, margin: float) -> Text:
        """The translations' words, with the likeliest form of each token that `is_free` marks.

        Another form must beat the one that a token has by the `margin`, a log probability.
        """
        choices = FormChoices(translations, self.paradigms, is_free)
        forms = choices.forms
        fixed_scores = self._scores(choices.fixed_features())
        fixed_scores[forms.offsets[:-1]] += margin
        chosen = _firsts(forms)
        for _ in range(_MOST_ROUNDS):
            scores = fixed_scores + self._scores(choices.history_features(chosen))
            falling = np.lexsort((-scores, forms.row_ids()))
            earlier, chosen = chosen, _firsts(forms.with_values(forms.values[falling]))
            if np.array_equal(earlier, chosen):
                break
        codes = translations.target.codes.values.copy()
        codes[choices.tokens] = chosen
        return Text(translations.target.codes.with_values(codes), choices.spellings)

    def _scores(self, features: Array) -> Array:
        """The score of each row of features."""
        scores: Array = self.weights[features].sum(axis=1, dtype=np.float32)
        return scores


def _firsts(rows: Ragged) -> Array:
    """The first item of each row."""
    return rows.values[rows.offsets[:-1]]


def _fit(features: Ragged, rng: np.random.Generator) -> Array:
    """The weights under which each choice's first form is likely, given its forms' features."""
    weights = np.zeros(1 << FEATURE_BITS, np.float32)
    squares = np.full(len(weights), _STARTING_SQUARES, np.float32)
    for _ in range(_EPOCHS):
        order = rng.permutation(features.row_count)
        for start, end in chunk_bounds(0, len(order), _BATCH_CHOICES):
            batch = features.take(order[start:end])
            errors = _softmax(batch.with_values(weights[batch.values].sum(axis=1)))  # [forms]
            errors[batch.offsets[:-1]] -= 1
            used = batch.values.ravel()
            gradients = np.repeat(errors, batch.values.shape[1])
            np.add.at(squares, used, gradients**2)
            np.subtract.at(weights, used, _LEARNING_RATE * gradients / np.sqrt(squares[used]))
    return weights


def _softmax(scores: Ragged) -> Array:
    """Each item's probability in its row."""
    starts, lengths = scores.offsets[:-1], scores.lengths
    odds = np.exp(scores.values - np.repeat(np.maximum.reduceat(scores.values, starts), lengths))
    probabilities: Array = odds / np.repeat(np.add.reduceat(odds, starts), lengths)
    return probabilities
