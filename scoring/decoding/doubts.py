"""Keeps the search from phrase pairs that change a meaning, and finds those that it had to use."""

from typing import Any, NamedTuple

import numpy as np

from ...etl.meaning.meanings import Meanings
from ...etl.runtime.distinct import distinct_rows
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses
from .options import GIVEN, LEARNT, TranslationOptions
from .translations import Translations

# What a lost or gained word costs, as a log probability, by its importance. Less is known of a
# rarer word, and at a higher cost the search flees to pairs that are worse in ways unseen.
ESSENTIAL_COST = 4.0
_COSTS = np.array([0.0, 1.5, ESSENTIAL_COST])


class Doubts(NamedTuple):
    """Where one translation may have changed its source's meaning."""

    lost: list[int]  # source positions
    gained: list[int]  # target positions
    support: list[float]  # for each source word, in no order, as `Judgement.support` gives it


def meaning_costs(meanings: Meanings, options: TranslationOptions) -> Array:
    """What each of the table's options is to pay for the words that it loses or gains."""
    pair_of_option, firsts = distinct_rows(options.pairs)
    pairs = _take(options.hypotheses, firsts)
    judgement = meanings.judge(pairs, options.spans[firsts], options.origins[firsts] == LEARNT)
    lost = judgement.lost.with_values(_COSTS[judgement.lost.values]).sums()
    gained = judgement.gained.with_values(_COSTS[judgement.gained.values]).sums()
    costs: Array = lost + gained
    return costs[pair_of_option]


def find_doubts(meanings: Meanings | None, translations: Translations) -> list[Doubts]:
    """The doubts about each translation. Without meanings there are none."""
    if meanings is None or len(translations) == 0:
        return [Doubts([], [], []) for _ in range(len(translations))]
    options = translations.options
    used = translations.used_options
    origins = options.origins[used.values]  # [phrases]
    pairs = _take(options.hypotheses, used.values)
    judgement = meanings.judge(pairs, options.spans[used.values], origins == LEARNT)
    source_starts, _, target_starts, _ = translations.segmentation().values.T  # [phrases]
    is_judged = origins != GIVEN

    def by_translation(by_phrase: Ragged) -> list[list[Any]]:
        """From a row for each phrase, a list for each translation."""
        return Ragged(by_phrase.values, by_phrase.offsets[used.offsets]).to_lists()

    def positions(importance: Ragged, starts: Array) -> list[list[int]]:
        """For each translation, the positions of one side's words that lack a counterpart."""
        phrases = importance.row_ids()
        places = importance.with_values(starts[phrases] + importance.positions())
        return by_translation(places.filter((importance.values > 0) & is_judged[phrases]))

    lost = positions(judgement.lost, source_starts)
    gained = positions(judgement.gained, target_starts)
    support = by_translation(judgement.support.filter(is_judged[judgement.support.row_ids()]))
    return list(map(Doubts, lost, gained, support))


def _take(options: Hypotheses, rows: Array) -> Hypotheses:
    """Some options, with no more than their sentences, words and links."""
    return options._replace(
        sentence=options.sentence[rows],
        target=options.target.take(rows),
        links=options.links.take(rows),
    )
