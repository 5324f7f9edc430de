"""Scores whole translations a step at a time, and takes each step that several share only once."""

import numpy as np

from ....etl.runtime.containers import NONE
from ....etl.runtime.kernels import kernel
from ....schemas.ragged import Array, Ragged
from ....schemas.symbols import END
from ....training.networks.best.sources import with_end_tokens
from .steppers import Stepper

# A prefix of some translations. The tree's first nodes are the sentences' empty prefixes.
_NODE = np.dtype(
    [
        ("position", np.int32),  # the source position of its last step
        ("word", np.int32),  # and that step's word
        ("first_child", np.int32),  # or NONE
        ("next_sibling", np.int32),  # or NONE
    ]
)


def score_steps(stepper: Stepper, sentence: Array, positions: Ragged, words: Ragged) -> Ragged:
    """For each translation, both scores [steps, 2] of each of its words and then of its end.

    A translation has one of the stepper's sentences, and a source position and an id for each word.
    """
    positions = with_end_tokens(positions, stepper.source_lengths[sentence])
    words = with_end_tokens(words, END)
    nodes = np.empty(stepper.sentence_count + len(words.values), _NODE)
    nodes["first_child"][: stepper.sentence_count] = NONE
    node_of_step = np.empty(len(words.values), np.int32)
    node_count = _insert(sentence, positions, words, stepper.sentence_count, nodes, node_of_step)
    scores = _score_nodes(stepper, nodes[:node_count])
    return words.with_values(scores.take(node_of_step, axis=0))


def _score_nodes(stepper: Stepper, nodes: Array) -> Array:
    """Both scores [nodes, 2] of each node's last step. The nodes of one depth are one batch."""
    scores = np.zeros((len(nodes), 2), np.float32)
    all_children, all_rows = np.empty((2, len(nodes)), np.int64)
    parents = np.arange(stepper.sentence_count)
    states = stepper.start(parents)  # one for each parent
    while True:
        child_count = _list_children(nodes, parents, all_children, all_rows)
        children = all_children[:child_count]
        rows = all_rows[:child_count]
        positions = nodes["position"][children]
        words = nodes["word"][children]
        scores[children] = stepper.scores(states, positions, words, rows)

        goes_on = nodes["first_child"][children] != NONE
        if not goes_on.any():
            return scores
        parents = children[goes_on]
        states = stepper.advance(states, positions[goes_on], words[goes_on], rows[goes_on])


@kernel
def _insert(
    sentence: Array,
    positions: Ragged,
    words: Ragged,
    node_count: int,
    nodes: Array,
    node_of_step: Array,
) -> int:
    """Add the translations to a tree that has so many nodes, and return how many it then has."""
    for translation in range(len(sentence)):
        parent = sentence[translation]
        for step in range(words.offsets[translation], words.offsets[translation + 1]):
            position = positions.values[step]
            word = words.values[step]
            node = nodes[parent]["first_child"]
            while node != NONE:
                if nodes[node]["position"] == position and nodes[node]["word"] == word:
                    break
                node = nodes[node]["next_sibling"]
            if node == NONE:
                node = node_count
                node_count += 1
                nodes[node]["position"] = position
                nodes[node]["word"] = word
                nodes[node]["first_child"] = NONE
                nodes[node]["next_sibling"] = nodes[parent]["first_child"]
                nodes[parent]["first_child"] = node
            node_of_step[step] = node
            parent = node
    return node_count


@kernel
def _list_children(nodes: Array, parents: Array, children: Array, rows: Array) -> int:
    """Write these parents' children, each with its row of `parents`, and return how many."""
    count = 0
    for row in range(len(parents)):
        child = nodes[parents[row]]["first_child"]
        while child != NONE:
            children[count] = child
            rows[count] = row
            count += 1
            child = nodes[child]["next_sibling"]
    return count
