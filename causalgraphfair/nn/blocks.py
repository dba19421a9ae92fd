"""Messages for a few nodes in many variants of a graph: only what their outputs depend on."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from ..common import Array
from ..graph import Topology
from ..graph.keys import distinct, find
from ..graph.variants import Overrides, Rewiring
from .messages import Messages
from .sparse import SparseOperator


class Block(Messages):
    """One layer's messages to the `receivers` (keys), from the rows that `row_of` names."""

    def __init__(
        self,
        rewiring: Rewiring,
        receivers: Array,
        senders: Array,
        row_of: Callable[[Array], Array],
        device: torch.device,
    ) -> None:
        super().__init__(rewiring.topology, device)
        self.rewiring, self.receivers, self.senders, self.row_of = (
            rewiring,
            receivers,
            senders,
            row_of,
        )

    def own(self, x: Tensor) -> Tensor:
        return x.index_select(0, self._own_rows)

    @cached_property
    def plain(self) -> SparseOperator:
        return self._operator(looped=False)

    @cached_property
    def looped(self) -> SparseOperator:
        return self._operator(looped=True)

    @cached_property
    def inverse_root_degree(self) -> Tensor:
        starts, nodes = self.topology.looped.indptr, self.senders % self.topology.size
        degree, changes = (
            (starts[nodes + 1] - starts[nodes]).astype(np.float32),
            self.rewiring.degree_changes(),
        )
        positions, found = find(changes.keys, self.senders)
        degree[found] += changes.values[positions[found]]
        return torch.from_numpy(degree).to(self.device).rsqrt()[:, None]

    @cached_property
    def _own_rows(self) -> Tensor:
        return torch.from_numpy(self.row_of(self.receivers)).to(self.device)

    def _operator(self, looped: bool) -> SparseOperator:
        counts, senders = self.rewiring.incoming(self.receivers, looped)
        entries = (
            np.broadcast_to(np.float32(1), len(senders)),
            self.row_of(senders),
            np.r_[0, counts.cumsum()],
        )
        shape = (len(self.receivers), len(self.senders))
        return SparseOperator(scipy.sparse.csr_array(entries, shape=shape), self.device)


class Blocks(Messages):
    """The blocks that lead, in `depth` layers, from `x` to the outputs of the `focus` keys."""

    def __init__(
        self, observed: Tensor, changed: Overrides, rewiring: Rewiring, focus: Array, depth: int
    ) -> None:
        super().__init__(rewiring.topology, observed.device)
        size, self.focus = rewiring.topology.size, focus
        levels = [focus]
        for _ in range(depth - 1):
            levels.insert(0, distinct(rewiring.incoming(levels[0], looped=True)[1]))
        # The first layer reads by far the most rows. Those that no variant alters are shared.
        special = distinct(np.r_[changed.keys, rewiring.receivers])
        shared = self._shared_nodes(rewiring, levels[0])
        is_special = np.zeros(size, bool)
        is_special[special % size] = True

        def first_row_of(keys: Array) -> Array:
            nodes = keys % size
            rows = nodes if len(shared) == size else np.searchsorted(shared, nodes)
            maybe = np.flatnonzero(is_special[nodes])
            positions, found = find(special, keys[maybe])
            rows[maybe[found]] = len(shared) + positions[found]
            return rows

        # A key in a variant past the last stands for the observed node.
        senders = np.r_[shared + (focus[-1] // size + 1) * size, special]
        self.x = observed.index_select(0, torch.from_numpy(senders % size).to(self.device))
        rows = torch.from_numpy(first_row_of(changed.keys)).to(self.device)
        self.x[rows] = torch.from_numpy(changed.values).to(self.device)
        self.blocks = [Block(rewiring, levels[0], senders, first_row_of, self.device)]
        self.blocks += [
            Block(rewiring, receivers, below, below.searchsorted, self.device)
            for below, receivers in zip(levels, levels[1:], strict=False)  # noqa: RUF007
        ]

    def at(self, layers_left: int) -> Messages:
        return self.blocks[-1 - layers_left]

    def final(self, layers_left: int, x: Tensor) -> Tensor:
        rows = np.searchsorted(self.blocks[-1 - layers_left].receivers, self.focus)
        return x.index_select(0, torch.from_numpy(rows).to(self.device))

    @staticmethod
    def _shared_nodes(rewiring: Rewiring, receivers: Array) -> Array:
        size = rewiring.topology.size
        if len(receivers) * (1 + len(rewiring.topology) / size) > size:
            return np.arange(size)
        return distinct(rewiring.incoming(receivers, looped=True)[1] % size)


class Centered(Messages):
    """Only some nodes' outputs are wanted, so the last layer computes no others."""

    def __init__(self, topology: Topology, centers: Array, x: Tensor) -> None:
        super().__init__(topology, x.device, constant=x)
        self.centers = torch.from_numpy(centers).to(x.device)
        self.last = Block(
            Rewiring(topology), centers, np.arange(topology.size), np.asarray, x.device
        )

    def at(self, layers_left: int) -> Messages:
        return self if layers_left else self.last

    def final(self, layers_left: int, x: Tensor) -> Tensor:
        return x.index_select(0, self.centers) if layers_left else x
