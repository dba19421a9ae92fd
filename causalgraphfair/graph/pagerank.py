"""The nodes that matter most to a node, by personalised PageRank."""

import numpy as np

from ..common import Array
from ..compiled import compiled
from .topology import Topology

RESTART = 0.15


def top_pagerank(topology: Topology, nodes: Array, count: int, tolerance: float = 2e-4) -> Array:
    """For each node, itself and then the `count - 1` highest ranked others; -1 pads a short row.

    Walks run against the messages. Each rank is right to within `tolerance` times the degree, and
    the work for a node does not depend on the size of the graph.
    """
    adjacency = topology.adjacency
    return _push(adjacency.indptr, adjacency.indices, nodes.astype(np.int64), count, tolerance)


@compiled
def _push(starts: Array, senders: Array, nodes: Array, count: int, tolerance: float) -> Array:
    """The forward push of Andersen, Chung and Lang."""
    size = len(starts) - 1
    found = np.full((len(nodes), count), -1, np.int64)
    rank, waiting = np.zeros(size), np.zeros(size)
    touched, queue = np.empty(size, np.int64), np.empty(size + 1, np.int64)
    is_touched, is_queued = np.zeros(size, np.bool_), np.zeros(size, np.bool_)
    for row, seed in enumerate(nodes):
        waiting[seed], touched[0], queue[0] = 1.0, seed, seed
        is_touched[seed] = is_queued[seed] = True
        seen, head, tail = 1, 0, 1
        while head != tail:
            node, head = queue[head], (head + 1) % (size + 1)
            mass, waiting[node], is_queued[node] = waiting[node], 0.0, False
            rank[node] += mass
            share = (1 - RESTART) * mass / max(starts[node + 1] - starts[node], 1)
            for other in senders[starts[node] : starts[node + 1]]:
                waiting[other] += share
                if not is_touched[other]:
                    is_touched[other], touched[seen] = True, other
                    seen += 1
                degree = max(starts[other + 1] - starts[other], 1)
                if not is_queued[other] and waiting[other] > tolerance * degree:
                    is_queued[other], queue[tail] = True, other
                    tail = (tail + 1) % (size + 1)
        others = touched[1:seen]
        best = others[np.argsort(-(rank[others] + waiting[others]), kind="mergesort")[: count - 1]]
        found[row, 0], found[row, 1 : 1 + len(best)] = seed, best
        for node in touched[:seen]:
            rank[node], waiting[node], is_touched[node] = 0.0, 0.0, False
    return found
