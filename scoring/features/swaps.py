"""`swaps` as a feature: how much less likely a translation's word order is than the likeliest.

Each pair of source words adds the log probability of the order that it has, less that of its
likelier order. So a pair adds nothing until the translation gets it wrong, and the search needs no
estimate of the pairs that are still to come.
"""

import numpy as np
from upath import UPath

from ...etl.runtime.kernels import kernel, vector_kernel
from ...etl.text.spelling import normalised
from ...schemas.manifest import Manifest, Preprocessing
from ...schemas.ragged import Array, Ragged
from ...schemas.search import KEPT, SWAPPED, SearchArrays, SearchOrder
from ...schemas.sentences import Hypotheses, Trees
from ...training.data.vocabularies import Vocabularies
from ...training.networks.best.sources import source_sentences
from ...training.networks.swaps.word_pairs import REACH, hidden_rows, nearby_pairs
from ...training.networks.weights import WEIGHTS, load_arrays
from .layers.hidden_rows import add_row, output_score
from .layers.source_encoder import encode_source

# Where a source word's translation stands in a hypothesis.
_PLACE = np.dtype(
    [
        ("phrase", np.int64),  # the index of its phrase's last target token, or _NO_PHRASE
        ("link_count", np.int64),
        ("link_sum", np.int64),  # of the target positions
        ("last_link", np.int64),
    ]
)
_NO_PHRASE = -1


class SwapsFeature:
    """A `swaps` folder as a `SearchFeature`."""

    names: tuple[str, ...] = ("Swaps",)
    untuned_weights: tuple[float, ...] = (0.015,)

    def __init__(self, folder: UPath, manifest: Manifest, device: str) -> None:
        self.needs_trees = Preprocessing.of(manifest).has_trees
        self._keep_case = manifest.settings["keep_case"]
        self._vocabularies = Vocabularies.load(folder)
        self._weights = load_arrays(folder / WEIGHTS)

    def score(self, hypotheses: Hypotheses) -> Array:
        """The sum over the pairs whose order each hypothesis shows: [hypotheses, 1]."""
        return self.part_scores(hypotheses).sums()[:, None]

    def part_scores(self, hypotheses: Hypotheses) -> Ragged:
        """For each target word, the scores of the pairs in which its source word comes first."""
        return _word_scores(hypotheses, self._pair_scores(hypotheses.trees))

    def for_search(self, options: Hypotheses) -> SearchArrays:
        """The arrays with which the search scores these translation options."""
        pair_scores = self._pair_scores(options.trees)
        values = _word_scores(options, pair_scores).sums()[:, None]  # of the pairs within each
        return SearchArrays(values, np.zeros_like(values), [SearchOrder(0, pair_scores)])

    def _pair_scores(self, trees: Trees) -> Array:
        """What each pair adds in each order, as `SearchOrder.scores` has it."""
        weights = self._weights
        trees = trees._replace(words=normalised(trees.words, self._keep_case))
        source = source_sentences(trees, self._vocabularies, self.needs_trees)
        states = encode_source(source.features, weights)  # [tokens, width]
        token_rows = states @ weights["roles.weight"].T + weights["roles.bias"]
        hidden_width = weights["shapes"].shape[1]
        table = np.vstack([weights["shapes"], token_rows.reshape(-1, hidden_width)])

        pairs = nearby_pairs(source.heads)
        rows = hidden_rows(pairs, source.heads, self.needs_trees)
        hidden_layer = np.empty(hidden_width, np.float32)
        log_odds = np.full(len(rows), weights["output.bias"], np.float32)
        _add_outputs(table, rows, weights["output.weight"][0], hidden_layer, log_odds)

        scores = np.zeros((len(trees.heads.values), REACH, 2), np.float32)
        words = pairs.left - source.heads.row_ids()[pairs.left]  # counted without end tokens
        scores[words, pairs.distance - 1, KEPT] = np.minimum(-log_odds, 0)
        scores[words, pairs.distance - 1, SWAPPED] = np.minimum(log_odds, 0)
        return scores


def _word_scores(hypotheses: Hypotheses, pair_scores: Array) -> Ragged:
    """The pairs' scores, each given to a target word of the source word that comes first."""
    phrases = hypotheses.target.codes.with_values(hypotheses.phrases)
    places = np.empty(hypotheses.trees.heads.lengths.max(initial=0), _PLACE)
    scores = np.zeros(len(phrases.values))
    _add_pairs(phrases, hypotheses.links, hypotheses.source_starts(), pair_scores, places, scores)
    return phrases.with_values(scores)


@vector_kernel
def _add_outputs(
    table: Array, rows: Array, output_vector: Array, hidden_layer: Array, log_odds: Array
) -> None:
    """Add each pair's output to its log odds. Its hidden layer is the sum of its table `rows`."""
    for pair in range(len(rows)):
        for unit in range(len(hidden_layer)):
            hidden_layer[unit] = 0
        for term in range(rows.shape[1]):
            add_row(table[rows[pair, term]], hidden_layer)
        log_odds[pair] += output_score(output_vector, hidden_layer)


@kernel
def _place_words(phrases: Ragged, links: Ragged, row: int, places: Array) -> tuple[int, int]:
    """Fill in the places of one hypothesis's source words. Returns the span that its phrases fill.

    A translation option fills only its own span, and costs no more than that.
    """
    tokens = range(phrases.offsets[row], phrases.offsets[row + 1])
    start = len(places)
    end = 0
    for token in tokens:
        start = min(start, phrases.values[token, 0])
        end = max(end, phrases.values[token, 1])
    for word in range(start, end):
        places[word]["phrase"] = _NO_PHRASE
        places[word]["link_count"] = 0
        places[word]["link_sum"] = 0
    for token in tokens:
        for word in range(phrases.values[token, 0], phrases.values[token, 1]):
            places[word]["phrase"] = token
    for link in range(links.offsets[row], links.offsets[row + 1]):
        place = places[links.values[link, 0]]
        place["link_count"] += 1
        place["link_sum"] += links.values[link, 1]
        place["last_link"] = phrases.offsets[row] + links.values[link, 1]
    return start, end


@kernel
def _add_pairs(
    phrases: Ragged,
    links: Ragged,
    source_starts: Array,
    pair_scores: Array,
    places: Array,
    word_scores: Array,
) -> None:
    """Add each pair's score to a target word. Phrases order a pair, and within one its links do."""
    for row in range(len(source_starts)):
        start, end = _place_words(phrases, links, row, places)
        for word in range(start, end):
            left = places[word]
            for distance in range(1, min(REACH + 1, end - word)):
                right = places[word + distance]
                lead = right["phrase"] - left["phrase"]
                if lead == 0:  # this has the sign of the difference of their mean positions
                    lead = right["link_sum"] * left["link_count"]
                    lead -= left["link_sum"] * right["link_count"]
                if lead == 0 or min(left["phrase"], right["phrase"]) == _NO_PHRASE:
                    continue
                order = KEPT if lead > 0 else SWAPPED
                first = left if lead > 0 else right
                token = first["last_link"] if first["link_count"] else first["phrase"]
                word_scores[token] += pair_scores[source_starts[row] + word, distance - 1, order]
