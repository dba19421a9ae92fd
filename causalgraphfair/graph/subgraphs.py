"""One subgraph around each of some nodes, side by side in one graph."""

from typing import NamedTuple

import numpy as np

from ..common import Array
from .keys import distinct, find
from .topology import Topology
from .variants import Rewiring

_KEYS_AT_ONCE = 20_000


class Subgraphs(NamedTuple):
    keys: Array  # of the union's nodes, sorted; subgraph v lies in variant v
    union: Topology  # directed: every message
    centers: Array  # rows of the union

    @classmethod
    def by_hops(cls, rewiring: Rewiring, focus: Array, hops: int, induced: bool) -> "Subgraphs":
        """Without `induced`, the outermost nodes only send, which is all that layers need."""
        keys, inner = focus, focus[:0]
        for _ in range(hops):
            keys, inner = distinct(np.r_[keys, rewiring.incoming(keys)[1]]), keys
        return cls.among(rewiring, keys, focus, keys if induced else inner)

    @classmethod
    def among(cls, rewiring: Rewiring, keys: Array, focus: Array, receivers: Array) -> "Subgraphs":
        """The messages to `receivers` from within `keys`."""
        found = []
        for part in np.array_split(receivers, 1 + len(receivers) // _KEYS_AT_ONCE):
            counts, senders = rewiring.incoming(part)
            rows, inside = find(keys, senders)
            found.append(
                np.stack([rows, np.repeat(np.searchsorted(keys, part), counts)])[:, inside]
            )
        source, target = np.concatenate(found, axis=1)
        union = Topology(len(keys), source, target, directed=True)
        return cls(keys, union, np.searchsorted(keys, focus))


def focus_keys(topology: Topology, nodes: Array) -> Array:
    """Each node in a variant of its own."""
    return np.arange(len(nodes)) * topology.size + nodes


def ranked_keys(topology: Topology, nodes: Array, count: int) -> Array:
    """The keys of each node's top nodes by personalised PageRank, itself included."""
    from .pagerank import top_pagerank  # loads numba

    found = top_pagerank(topology, nodes, count)
    return np.sort((found + np.arange(len(nodes))[:, None] * topology.size)[found >= 0])
