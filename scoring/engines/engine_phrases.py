"""An engine's candidates as the search sees them: as more options, and as a feature."""

from collections import defaultdict
from collections.abc import Container, Sequence
from itertools import accumulate
from math import exp

import numpy as np

from ...etl.formats.escapes import escape
from ...etl.phrase_tables.phrase_spans import extract_phrase_spans
from ...schemas.limits import MAX_PHRASE_WORDS
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.search import SearchArrays
from ...schemas.sentences import Hypotheses
from ..decoding.extra_options import ExtraOption
from ..decoding.translations import joined_tokens
from .agreement import ORDERS, NgramAgreement, WeightedTranslation
from .linked_candidates import LinkedList
from .weighted_candidates import WeightedCandidate, find_new_words, gather_candidates

_PHRASE_PROBABILITY = 0.05  # for both of an option's phrase probabilities

PhraseKey = tuple[int, int, int, str]  # a sentence, a source start and end, and the target phrase


class EnginePhrases:
    """The phrase pairs of one batch's candidates, and a `SearchFeature` that favours them.

    `known_words` are the corpus's source words, if the search sees any other as code.
    """

    names = (*(f"Agreement{order}gram" for order in ORDERS), "EnginePairs", "EngineNewWords")
    untuned_weights = (0.0,) * len(names)
    needs_trees = False

    def __init__(self, lists: Sequence[LinkedList], known_words: Container[str] | None) -> None:
        self._is_new = [find_new_words(each.source, known_words) for each in lists]
        candidates = gather_candidates(lists, self._is_new)
        self._agreement = NgramAgreement(
            [WeightedTranslation(each.sentence, each.words, each.weight) for each in candidates]
        )
        self._posteriors = defaultdict[PhraseKey, float](float)
        self.options: list[ExtraOption] = []
        for each, spans in zip(candidates, _phrase_spans(candidates), strict=True):
            self._add_pairs(each, spans)

    def score(self, hypotheses: Hypotheses) -> Array:
        """The feature values of translations whose phrases are known: [hypotheses, len(names)]."""
        return np.hstack([self._agreement.score(hypotheses), self._pair_values(hypotheses)])

    def part_scores(self, hypotheses: Hypotheses) -> None:
        """Give no scores for parts, since agreement does not split over words."""

    def for_search(self, options: Hypotheses) -> SearchArrays:
        """The arrays from which the search scores these options."""
        values, estimates, parts = self._agreement.for_search(options)
        pair_values = self._pair_values(options)
        all_estimates = np.hstack([estimates, np.zeros_like(pair_values)])
        return SearchArrays(np.hstack([values, pair_values]), all_estimates, parts)

    def _add_pairs(self, candidate: WeightedCandidate, spans: list[list[int]]) -> None:
        """Count a candidate's phrase pairs, and make an option of each that is new."""
        is_blocked = _blocked_positions(candidate)
        inverse = [0.0, *accumulate(candidate.linked.word_scores.inverse.tolist())]
        direct = [0.0, *accumulate(candidate.linked.word_scores.direct.tolist())]
        for start, end, target_start, target_end in spans:
            words = candidate.words[target_start:target_end]
            key = (candidate.sentence, start, end, escape(" ".join(words)).lower())
            is_new = key not in self._posteriors
            self._posteriors[key] += candidate.weight
            if not is_new or any(is_blocked[start:end]):
                continue
            links = [
                (i - start, j - target_start) for i, j in candidate.linked.links if start <= i < end
            ]
            probabilities = (
                _PHRASE_PROBABILITY,
                exp(inverse[end] - inverse[start]),
                _PHRASE_PROBABILITY,
                exp(direct[target_end] - direct[target_start]),
            )
            option = ExtraOption(candidate.sentence, start, end, words, links, probabilities)
            self.options.append(option)

    def _pair_values(self, hypotheses: Hypotheses) -> Array:
        """The values of `EnginePairs` and `EngineNewWords`: [hypotheses, 2].

        Each phrase pair adds its posterior for each of its source words, and for each new one.
        """
        target = hypotheses.target
        rows = target.codes.row_ids()  # [tokens]
        spans = hypotheses.phrases  # [tokens, 2]
        starts_phrase = (target.codes.positions() == 0) | (np.diff(spans[:, 0], prepend=-1) != 0)
        firsts = np.flatnonzero(starts_phrase)  # [phrases]
        phrase_codes = Ragged(target.codes.values, np.append(firsts, len(rows)))
        lowered = [word.lower() for word in target.spellings]
        phrases = joined_tokens(target._replace(codes=phrase_codes, spellings=lowered)).to_pylist()

        sentences = hypotheses.sentence[rows[firsts]]
        starts, ends = spans[firsts].T
        keys = zip(sentences.tolist(), starts.tolist(), ends.tolist(), phrases, strict=True)
        posteriors = np.array([self._posteriors.get(key, 0.0) for key in keys])

        new_before = offsets_of(np.concatenate(self._is_new))  # [source words + 1]
        offsets = hypotheses.trees.heads.offsets[sentences]
        new_counts = new_before[offsets + ends] - new_before[offsets + starts]
        columns = [
            np.bincount(rows[firsts], posteriors * counts, target.codes.row_count)
            for counts in (ends - starts, new_counts)
        ]
        return np.column_stack(columns)


def _blocked_positions(candidate: WeightedCandidate) -> list[bool]:
    """Whether each source token is in a term, or is a protected span that the candidate lost."""
    linked_positions = {i for i, _ in candidate.linked.links}
    in_terms = candidate.source.term_positions
    return [
        position in in_terms or (token.is_protected and position not in linked_positions)
        for position, token in enumerate(candidate.source.tokens)
    ]


def _phrase_spans(candidates: Sequence[WeightedCandidate]) -> list[list[list[int]]]:
    """Each candidate's phrase pairs, as a source start and end and a target start and end."""
    source_offsets = offsets_of([len(each.source.tokens) for each in candidates]).astype(np.int64)
    target_offsets = offsets_of([len(each.words) for each in candidates]).astype(np.int64)
    links = Ragged.from_lists([each.linked.links for each in candidates], width=2)
    spans = extract_phrase_spans(source_offsets, target_offsets, links, MAX_PHRASE_WORDS)
    rows = np.searchsorted(source_offsets, spans["source_start"], "right") - 1
    bounds = [
        spans["source_start"] - source_offsets[rows],
        spans["source_end"] - source_offsets[rows],
        spans["target_start"] - target_offsets[rows],
        spans["target_end"] - target_offsets[rows],
    ]
    return Ragged.from_row_ids(np.column_stack(bounds), rows, len(candidates)).to_lists()
