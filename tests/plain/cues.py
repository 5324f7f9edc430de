"""DBiCSNNLM's default network, one unit at a time, as docs/how-it-works/models.md describes it."""

from typing import NamedTuple

import torch

from . import network

EMPTY, START = 2, 3
END = EMPTY
REACH = 20


class Sentence(NamedTuple):
    """In a model's ids. Heads count from 1."""

    words: list
    heads: list
    tags: list
    relations: list

    def ancestors(self, at):
        """The word and those above it. Position -1 is above every root."""
        return [at] if at < 0 else [at, *self.ancestors(self.heads[at] - 1)]

    def subtree(self, root):
        return [at for at in range(len(self.words)) if root in self.ancestors(at)]

    def around(self, column, at, reach):
        padded = [START] * reach + column + [END] * reach
        return padded[at : at + 2 * reach + 1]

    def of_parent(self, column, at):
        return column[self.heads[at] - 1] if self.heads[at] else EMPTY


def label_sum(table, facts):
    """Each fact is its value and its number of values. Their blocks follow a row of padding."""
    total, block = 0, 1
    for value, size in facts:
        total, block = total + table[block + value], block + size
    return total


def word_facts(sentence, at, tag_ids, relation_ids):
    facts = []
    for column, size in [(sentence.tags, tag_ids), (sentence.relations, relation_ids)]:
        values = [*sentence.around(column, at, 1), sentence.of_parent(column, at)]
        facts += [(value, size) for value in values]
    return [*facts, (not 0 < sentence.heads[at] <= at, 2)]


def jump_facts(sentence, start, end, relation_ids):
    length = max(-REACH, min(end - start, REACH))
    facts = [(length + REACH, 2 * REACH + 1)]
    if abs(length) == REACH:
        return facts

    def branch(word, other):
        """Its edges, its word's place in it, its span and its relation."""
        own = [at for at in sentence.ancestors(word) if at not in sentence.ancestors(other)]
        if not own:
            return 0, 0, [word], EMPTY
        span = sentence.subtree(own[-1])
        place = 1 + (word == span[0]) + 2 * (word == span[-1])
        return min(len(own), 4), place, span, sentence.relations[own[-1]]

    up, leaving, left, from_relation = branch(start, end)
    down, entering, entered, to_relation = branch(end, start)
    gap = start >= 0 and (entered[0] > left[-1] + 1 or left[0] > entered[-1] + 1)
    path = [(up * 5 + down, 25), ((leaving * 5 + entering) * 2 + gap, 50)]
    path += [(from_relation, relation_ids), (to_relation, relation_ids)]
    return facts + [(2 * value + (length > 0), 2 * size) for value, size in path]


def scores(weights, sentence, units, id_counts):
    """Each unit's score. A unit is its source position, and its two sides' ten ids."""
    source_ids, target_ids, tag_ids, relation_ids = id_counts

    def labels(table, at):
        return label_sum(weights[table], word_facts(sentence, at, tag_ids, relation_ids))

    def in_history(at, source, target):
        sides = torch.tensor([source]), torch.tensor([target])
        vector = network.bicnn(weights, "history", *sides, source_ids)[0]
        own = [sentence.words[at] if at >= 0 else START, source_ids + target[-1]]
        slots = weights["history.embedding.weight"][own].flatten()
        vector = vector + weights["history_slots.weight"] @ slots
        return vector + labels("history_labels", at) if at >= 0 else vector

    start_side = [0] * 9 + [START]
    history = [in_history(-1, start_side, start_side)] * 3
    previous = -1
    for at, source, target in units:
        cues = [*sentence.around(sentence.words, at, 2), sentence.of_parent(sentence.words, at)]
        hidden = weights["from_history.bias"] + labels("cue_labels", at)
        hidden += weights["from_history.weight"] @ torch.cat(history[-3:])
        hidden += weights["from_cues.weight"] @ weights["cue_words.weight"][cues].flatten()
        jump = jump_facts(sentence, previous, at, relation_ids)
        hidden += label_sum(weights["jump_labels"], jump)
        words = [word for word in target if word]
        output = weights["output_words.weight"][[*words, target_ids + len(words)]].sum(0)
        yield (output @ hidden.relu() + weights["output_bias"]).item()
        history.append(in_history(at, source, target))
        previous = at
