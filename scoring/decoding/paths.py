"""Each sentence's best distinct translations, as paths of options, and their features.

A path is built from its last phrase back. Its best start is known, so the first path to reach a
node with some ending is the best that does. A later one, with the same texts, is dropped.
"""

import heapq
from typing import NamedTuple

import numpy as np

from ...etl.runtime.kernels import allocating_kernel, vector_kernel
from ...schemas.ragged import Array, Ragged
from ...schemas.settings import SearchSettings
from ...schemas.symbols import END, START
from ...training.counted.trie import score_token
from .containers import mix, wide
from .nodes import ROOT, Memory
from .problem import Problem
from .search import extend, search


class Paths(NamedTuple):
    """Sorted by sentence, and then from the best."""

    sentence: Array
    options: Ragged
    values: Array  # [paths, columns]
    scores: Array  # as the search added them up


def best_paths(problem: Problem, settings: SearchSettings, size: int) -> Paths:
    """An empty sentence has one path, of no options."""
    memory = Memory.allocate(problem, settings)
    sentence, scores, *options = _search_all(problem, memory, size)
    values = np.zeros((len(sentence), len(problem.weights)), np.float32)
    paths = Paths(sentence, Ragged(*options), values, scores)
    _replay(problem, memory, paths)
    empty = paths.options.lengths == 0
    for table in problem.tables:
        if table.scores_end:
            values[empty, table.column] = score_token(table.trie, START, END)[0]
    scores[empty] = values[empty] @ problem.weights
    return paths


@allocating_kernel
def _distinct_paths(
    nodes: Array, words: Ragged, goal: int, size: int, options: list[int]
) -> list[tuple[float, int]]:
    """Append each one's options, and give its score and where they end."""
    found: list[tuple[float, int]] = []
    steps, seen = [(ROOT, -1)], {0}  # a step is a node, and the step after it
    waiting = [(-nodes[goal]["score"], goal, -1, 0)]  # cost, node, step after, hash of the ending
    while waiting and len(found) < size:
        cost, at, after, ending = heapq.heappop(waiting)
        while at != ROOT:
            node = nodes[at]
            if node["rival"] >= 0:
                loss = node["score"] - nodes[node["rival"]]["score"]
                heapq.heappush(waiting, (cost + loss, wide(node["rival"]), after, ending))
            start, end = words.offsets[node["option"]], words.offsets[node["option"] + 1]
            for token in range(end - 1, start - 1, -1):
                ending = mix(ending, words.values[token])
            if mix(~ending, node["parent"]) in seen:
                break
            seen.add(mix(~ending, node["parent"]))
            steps.append((at, after))
            at, after = wide(node["parent"]), len(steps) - 1
        if at == ROOT:
            while after >= 0:
                at, after = steps[after]
                options.append(nodes[at]["option"])
            found.append((-cost, len(options)))
    return found


@allocating_kernel
def _search_all(problem: Problem, memory: Memory, size: int) -> tuple[Array, Array, Array, Array]:
    """Each path's sentence and score, and their options as values and offsets."""
    sentences, scores, options, offsets = [0][:0], [0.0][:0], [0][:0], [0]  # typed for Numba
    for sentence in range(len(problem.sentences) - 1):
        best = problem.best[problem.sentences[sentence] : problem.sentences[sentence + 1]]
        goal = wide(search(problem, memory, best))
        for score, end in _distinct_paths(memory.nodes, problem.words, goal, size, options):
            sentences.append(sentence)
            scores.append(score)
            offsets.append(end)
    return np.array(sentences), np.array(scores), np.array(options), np.array(offsets)


@vector_kernel
def _replay(problem: Problem, memory: Memory, paths: Paths) -> None:
    """Take each path's steps again, and collect what they add to each feature."""
    for path, sentence in enumerate(paths.sentence):
        words, parent = problem.sentences[sentence + 1] - problem.sentences[sentence], ROOT
        for at in range(paths.options.offsets[path], paths.options.offsets[path + 1]):
            option = paths.options.values[at]
            for column in range(len(memory.values)):
                memory.values[column] = problem.values[option, column]
            extend(problem, memory, words, parent, option, parent + 1)
            for column in range(len(memory.values)):
                paths.values[path, column] += memory.values[column]
            parent += 1
