"""The search graph: every way to a complete translation that the search came upon.

A node is a group of recombined hypotheses, and each hypothesis is an edge into its group's node.
What an edge adds to the features does not depend on the way to it, so a path's values are the sum
of its edges'. The paths are far more than any n-best list could hold.
"""

import numpy as np

from ...etl.runtime.containers import NONE, as_int64
from ...etl.runtime.kernels import allocating_kernel, inner_kernel
from ...schemas.ragged import Array, Ragged
from ...schemas.search import SearchGraph
from ...schemas.settings import SearchSettings
from .problem import SearchProblem
from .search import search_sentence
from .search_state import EMPTY_HYPOTHESIS, SearchState


def search_graph(problem: SearchProblem, settings: SearchSettings, margin: float) -> SearchGraph:
    """Search each sentence, and keep the edges of the paths within `margin` of its best score."""
    state = SearchState.allocate(problem, settings)
    node_offsets, edge_ends, values = _search_batch(problem, state, margin)
    from_nodes, to_nodes, options = edge_ends.reshape(-1, 3).T
    nodes = np.union1d(node_offsets, to_nodes)  # the numbers that are in use
    order = np.argsort(from_nodes, kind="stable")
    next_nodes = np.searchsorted(nodes, to_nodes[order])
    return SearchGraph(
        start_nodes=np.searchsorted(nodes, node_offsets),
        next_nodes=Ragged.from_row_ids(next_nodes, np.searchsorted(nodes, from_nodes), len(nodes)),
        options=options[order],
        feature_values=values.reshape(-1, len(problem.weights))[order],
    )


@inner_kernel
def _name_nodes(state: SearchState, beam_count: int, nodes: Array) -> int:
    """Give each hypothesis its node: the best of its group. Returns the number of hypotheses."""
    hypothesis_count = 0
    for beam in range(beam_count):
        node = as_int64(state.beams[beam])
        while node != NONE:
            member = node
            while member != NONE:
                nodes[member] = node
                hypothesis_count += 1
                member = as_int64(state.hypotheses[member]["recombined"])
            node = as_int64(state.hypotheses[node]["next_in_beam"])
    return hypothesis_count


@inner_kernel
def _find_losses(hypotheses: Array, nodes: Array, node_losses: Array, edge_losses: Array) -> None:
    """Find how far the best path through each node and edge falls behind the best of all.

    `node_losses` must start as 0 for the end, and infinite for the others.
    """
    for edge in range(len(edge_losses) - 1, EMPTY_HYPOTHESIS, -1):
        node = nodes[edge]
        edge_losses[edge] = (
            node_losses[node] + hypotheses[node]["score"] - hypotheses[edge]["score"]
        )
        previous = hypotheses[edge]["previous"]
        node_losses[previous] = min(node_losses[previous], edge_losses[edge])


@allocating_kernel
def _search_batch(
    problem: SearchProblem, state: SearchState, margin: float
) -> tuple[Array, Array, Array]:
    """Search every sentence of the problem, and list the edges that are kept.

    Returns the number of each sentence's start node, and two flat arrays: each edge's two nodes and
    its option, and each edge's feature values.
    """
    # An empty slice of a list is an empty list whose type Numba knows.
    node_offsets = [0][:0]
    edges = [0][:0]
    values = [np.float32(0)][:0]
    nodes = np.empty(len(state.hypotheses), np.int64)
    offset = 0
    for sentence in range(len(problem.sentence_offsets) - 1):
        length = problem.sentence_offsets[sentence + 1] - problem.sentence_offsets[sentence]
        end_node = search_sentence(problem, state, sentence)
        count = _name_nodes(state, state.stack_offsets[length + 1], nodes)
        node_losses = np.full(count, np.inf)
        node_losses[end_node] = 0
        edge_losses = np.full(count, np.inf)
        _find_losses(state.hypotheses, nodes, node_losses, edge_losses)

        for edge in np.flatnonzero(edge_losses <= margin):
            previous = as_int64(state.hypotheses[edge]["previous"])
            option = as_int64(state.hypotheses[edge]["option"])
            edges.extend([offset + previous, offset + nodes[edge], option])
            for column in range(len(problem.weights)):
                values.append(
                    problem.option_values[option, column] + state.feature_values[edge, column]
                )
        node_offsets.append(offset)
        offset += count
    return np.array(node_offsets), np.array(edges), np.array(values)
