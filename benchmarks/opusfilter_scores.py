"""The peer of `filtering`: OpusFilter's scores for some pairs. It runs in OpusFilter's own Python.

Its arguments are the training pairs' two sides, a JSON file with lists of pairs, and the output.
For each filter and list, the output has a score for each pair, which is higher for a better one.
"""

import json
import sys
from pathlib import Path

from opusfilter import filters, lid, word_alignment

TOKENIZERS = {"src_tokenizer": ["moses", "en"], "tgt_tokenizer": ["moses", "fr"]}


def main():
    source, target, batches, out = sys.argv[1:]
    priors = Path(out).with_name("eflomal.priors")
    if not priors.exists():
        word_alignment.make_priors(source, target, priors, **TOKENIZERS)
    alignment = word_alignment.WordAlignFilter(priors=str(priors), **TOKENIZERS)
    others = {
        "LengthRatio": (filters.LengthRatioFilter(unit="char"), lambda ratio: -ratio),
        "Lingua": (lid.LinguaFilter(languages=["en", "fr"], lingua_mode="high"), min),
        "NonZeroNumerals": (filters.NonZeroNumeralsFilter(), min),
        "Similarity": (filters.SimilarityFilter(), lambda similarities: -max(similarities)),
        "TerminalPunctuation": (filters.TerminalPunctuationFilter(), float),
    }
    scores = {name: [] for name in ["WordAlign, sum", "WordAlign, worse", *others]}
    for pairs in json.loads(Path(batches).read_text()):
        costs = list(alignment.score(pairs))  # of the two directions
        scores["WordAlign, sum"].append([-sum(both) for both in costs])
        scores["WordAlign, worse"].append([-max(both) for both in costs])
        for name, (peer, goodness) in others.items():
            scores[name].append(list(map(goodness, peer.score(pairs))))
    Path(out).write_text(json.dumps(scores))


if __name__ == "__main__":
    main()
