"""The scores of a beam search of transformers, in memory that its vocabulary does not swell.

transformers gives them only with `output_scores`, which keeps every step's whole distribution: with
NLLB's 256,000 pieces, 33 MB a step.
"""

import math
from typing import Any


class BeamScores:
    """A logits processor that changes nothing, and notes the steps that the beam could take."""

    def __init__(self, beam: int, end: int) -> None:
        self._beam = beam
        self._end = end
        # By a sentence and the hash of a prefix: the log probability of each likely next piece.
        self._steps: dict[tuple[int, int], dict[int, float]] = {}

    def __call__(self, prefixes: Any, log_probabilities: Any) -> Any:
        """Note one step, given as [sentences * beam, pieces so far] and [..., vocabulary]."""
        width = min(2 * self._beam, log_probabilities.shape[1])  # as many as the search considers
        values, pieces = log_probabilities.topk(width)
        rows = zip(prefixes.tolist(), pieces.tolist(), values.tolist(), strict=True)
        for row, (prefix, next_pieces, next_values) in enumerate(rows):
            step = dict(zip(next_pieces, next_values, strict=True))
            self._steps[row // self._beam, hash(tuple(prefix))] = step
        return log_probabilities

    def mean(self, sentence: int, ids: list[int]) -> float:
        """The mean log probability of a sequence's pieces, from after its start to its end."""
        values = []
        for position in range(1, len(ids)):
            step = self._steps.get((sentence, hash(tuple(ids[:position]))), {})
            values.append(step.get(ids[position], -math.inf))
            if ids[position] == self._end:
                break
        return sum(values) / len(values)
