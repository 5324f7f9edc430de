"""The plain network run on every unit of a Moses list, in batches."""

from itertools import islice

import pyarrow.parquet as pq
import torch
from safetensors.torch import load_file

from . import files, network, units

START = [0] * 9 + [3]


def phrase_numbers(segmentation, length):
    phrases = [0] * length
    for number, span in enumerate(segmentation.split()):
        ends = [int(end) for end in span.split("=")[1].split("-")]
        phrases[ends[0] : ends[-1] + 1] = [number] * (ends[-1] + 1 - ends[0])
    return phrases


@torch.no_grad()
def scores(lines, trees, model, batch_lines=50):
    """Each line's score and number of units. Its last fields are [segmentation and] links."""
    weights, trees = load_file(model / "weights.safetensors"), list(files.trees(trees))
    source, target = (
        {w: at for at, w in enumerate(pq.read_table(model / name)["word"].to_pylist(), 4)}
        for name in ("source.vocabulary.parquet", "target.vocabulary.parquet")
    )
    lines = iter(lines)
    while batch := list(islice(lines, batch_lines)):
        grams, counts = [], []
        for line in batch:
            fields = line.split("|||")
            words = files.words(fields[1])
            phrases = phrase_numbers(fields[4], len(words)) if len(fields) > 5 else None
            found = units.units(*trees[int(fields[0])], words, files.links(fields[-1]), phrases)
            ids = [
                units.slots(u, lambda w: source.get(w, 1), lambda w: target.get(w, 1))
                for u in found
            ]
            padded = [(START, START)] * 3 + ids
            grams += [padded[at : at + 4] for at in range(len(ids))]
            counts.append(len(ids))
        sides = torch.tensor(grams).unbind(2)  # each [units, 4, 10]
        history, predicted = [s[:, :3] for s in sides], [s[:, 3:] for s in sides]
        phi = network.phi(weights, history, predicted, 4 + len(source))
        yield from ((part.sum().item(), len(part)) for part in phi.split(counts))
