"""DBiCSNNLM's plain networks run on every unit of a Moses list."""

import json

import pyarrow.parquet as pq
import torch
from safetensors.torch import load_file

from . import cues, files, network, units

START = [0] * 9 + [3]


def phrase_numbers(segmentation, length):
    phrases = [0] * length
    for number, span in enumerate(segmentation.split()):
        ends = [int(end) for end in span.split("=")[1].split("-")]
        phrases[ends[0] : ends[-1] + 1] = [number] * (ends[-1] + 1 - ends[0])
    return phrases


def vocabulary(model, name):
    words = pq.read_table(model / f"{name}.vocabulary.parquet")["word"].to_pylist()
    return {word: at for at, word in enumerate(words, 4)}


def literal_scores(weights, sides, source_ids):
    padded = [(START, START)] * 3 + sides
    grams = torch.tensor([padded[at : at + 4] for at in range(len(sides))]).unbind(2)
    history, predicted = [side[:, :3] for side in grams], [side[:, 3:] for side in grams]
    return network.phi(weights, history, predicted, source_ids)[:, 0].tolist()


@torch.no_grad()
def scores(lines, trees, model):
    """Each line's score and number of units. Its last fields are [segmentation and] links."""
    weights, labels = load_file(model / "weights.safetensors"), list(files.tree_labels(trees))
    trees = list(files.trees(trees))
    is_literal = json.loads((model / "manifest.json").read_text())["settings"]["literal"]
    ids = [vocabulary(model, name) for name in ("source", "target", "tags", "relations")]
    id_counts = [4 + len(each) for each in ids]
    source, target, tag, relation = (lambda word, known=each: known.get(word, 1) for each in ids)
    for line in lines:
        fields = line.split("|||")
        (forms, heads), (tags, relations) = trees[int(fields[0])], labels[int(fields[0])]
        words, links = files.words(fields[1]), files.links(fields[-1])
        phrases = phrase_numbers(fields[4], len(words)) if len(fields) > 5 else None
        found = units.units(forms, heads, words, links, phrases)
        sides = [units.slots(unit, source, target) for unit in found]
        if is_literal:
            yield sum(literal_scores(weights, sides, id_counts[0])), len(found)
            continue
        places = units.units(range(len(forms)), heads, words, links, phrases)
        placed = [(unit["source"][0], *both) for unit, both in zip(places, sides, strict=True)]
        sentence = cues.Sentence(
            [*map(source, forms)], heads, [*map(tag, tags)], [*map(relation, relations)]
        )
        yield sum(cues.scores(weights, sentence, placed, id_counts)), len(found)
