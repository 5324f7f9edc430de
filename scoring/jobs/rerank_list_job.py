"""`rerank` for an n-best list: each sentence's best hypothesis, under some feature weights."""

import logging

from upath import UPath

from ...etl.formats.lines.blocks import read_lines
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.replacing import check_output
from ...schemas.limits import MAX_SENTENCE_ID
from ..nbest.best_hypotheses import choose_best
from ..nbest.weights import read_weights

log = logging.getLogger(__name__)


def rerank_list(
    *, nbest: UPath, weights: UPath, out: UPath, whole_words: bool, source: UPath | None = None
) -> dict[str, int]:
    """Write each sentence's best hypothesis. A sentence that is absent gets a blank line.

    Without `source`, the last sentence is the last that has a hypothesis. `whole_words` joins
    subword pieces; otherwise a hypothesis is written as it came.
    """
    check_output(out, [nbest, weights, source])

    feature_weights = read_weights(weights)
    if source:
        sentences = sum(1 for _ in read_lines(source))
        best = choose_best(nbest, feature_weights, sentences, whole_words)
    else:
        best = choose_best(nbest, feature_weights, MAX_SENTENCE_ID + 1, whole_words)
        sentences = max(best) + 1

    with text_output(out) as file:
        for sentence_id in range(sentences):
            text = best[sentence_id].text if sentence_id in best else ""
            file.write(f"{text}\n".encode())
    absent = sentences - len(best)
    if absent:
        log.warning(
            "%d of %d sentences have no hypothesis: their lines are blank", absent, sentences
        )
    return {"sentences": sentences, "absent": absent}
