"""The neural network joint model as a feature, without torch, which is slow to import."""

import numpy as np
from upath import UPath

from ...etl.runtime.distinct import distinct_rows
from ...etl.text.spelling import normalised_hypotheses
from ...schemas.manifest import Manifest
from ...schemas.ragged import Array, Ragged
from ...schemas.search import SearchArrays, SearchNetwork
from ...schemas.sentences import Hypotheses
from ...schemas.symbols import START
from ...training.data.vocabularies import Vocabularies
from ...training.networks.rivals.nnjm_windows import HISTORY_WORDS, words_and_windows
from ...training.networks.weights import WEIGHTS, load_arrays
from .layers.token_scores import score_tokens


class NNJMFeature:
    """An `nnjm` folder as a `SearchFeature`.

    Its hidden layer is a sum of one row for each word of the history and one for the source window,
    and each distinct word's and window's row is computed once (Devlin et al. 2014).
    """

    names: tuple[str, ...] = ("NNJM",)
    untuned_weights: tuple[float, ...] = (0.03,)
    needs_trees = False

    def __init__(self, folder: UPath, manifest: Manifest, device: str) -> None:
        self._keep_case = manifest.settings["keep_case"]
        self._vocabularies = Vocabularies.load(folder)
        weights = load_arrays(folder / WEIGHTS)
        self._embeddings = weights["predictors.0.embedding.weight"]  # target ids, then source ids
        self._hidden_weight = weights["predictors.0.hidden.weight"]  # [hidden, inputs]
        self._hidden_bias = weights["predictors.0.hidden.bias"]
        self._output_vectors = weights["predictors.0.output.vectors.weight"]  # [target ids, hidden]
        self._output_biases = weights["predictors.0.output.biases.weight"][:, 0]

    def score(self, hypotheses: Hypotheses) -> Array:
        """The log probability of each hypothesis's words: [hypotheses, 1]."""
        return self.part_scores(hypotheses).sums()[:, None]

    def part_scores(self, hypotheses: Hypotheses) -> Ragged:
        """The self-normalised log probability of each target word."""
        return score_tokens(self._network(hypotheses))

    def for_search(self, options: Hypotheses) -> SearchArrays:
        """The arrays with which the search scores these translation options."""
        no_values = np.zeros((len(options.sentence), 1))
        return SearchArrays(no_values, no_values, [self._network(options)])

    def _network(self, hypotheses: Hypotheses) -> SearchNetwork:
        """The network over the words and windows of these hypotheses alone. Row 0 is START's."""
        hypotheses = normalised_hypotheses(hypotheses, self._keep_case)
        target, windows, window_rows = words_and_windows(hypotheses, self._vocabularies)
        ids = np.append(START, target.values)
        id_rows, first_ids = distinct_rows(ids)
        distinct_ids = ids[first_ids]
        token_rows = np.column_stack([id_rows[1:], window_rows, id_rows[1:]])
        return SearchNetwork(
            0,
            self._hidden_rows(distinct_ids, windows),
            self._output_vectors[distinct_ids],
            self._output_biases[distinct_ids],
            target.with_values(token_rows),
        )

    def _hidden_rows(self, ids: Array, windows: Array) -> Array:
        """What words and windows add to the hidden layer: [HISTORY_WORDS + 1, rows, hidden]."""
        width = self._embeddings.shape[1]
        shape = (HISTORY_WORDS + 1, max(len(ids), len(windows)), len(self._hidden_bias))
        rows = np.zeros(shape, np.float32)
        word_vectors = self._embeddings[ids]
        for position in range(HISTORY_WORDS):
            weight = self._hidden_weight[:, position * width : (position + 1) * width]
            rows[position, : len(ids)] = word_vectors @ weight.T

        window_weight = self._hidden_weight[:, HISTORY_WORDS * width :]
        window_vectors = self._embeddings[windows + self._vocabularies.target.size]
        inputs = window_vectors.reshape(len(windows), window_weight.shape[1])
        rows[HISTORY_WORDS, : len(windows)] = inputs @ window_weight.T + self._hidden_bias
        return rows
