"""A graph as layers read it: its operators on a device, each built once."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..common import Array
from ..graph import Topology
from .bounds import bounded
from .sparse import SparseOperator


class Messages:
    """The ways of combining each node's neighbours.

    If `constant` is given, whatever is aggregated from that very tensor is kept, because a first
    layer reads the same features in every epoch.
    """

    AGGREGATES = ("sum", "mean", "normalized")

    def __init__(
        self,
        topology: Topology,
        device: torch.device,
        constant: Tensor | None = None,
        kept: dict[str, Any] | None = None,
        groups: Array | None = None,
        keys: Array | None = None,
    ) -> None:
        self.topology, self.device, self.constant = topology, device, constant
        self._kept = kept or {}
        self.groups = groups  # of each node, for the layers that treat groups differently
        self.keys = keys  # the hash of each id, for the layers that know nodes by it

    def at(self, layers_left: int) -> "Messages":
        """What a layer reads, with so many after it. On a whole graph, all layers read the same."""
        return self

    def final(self, layers_left: int, x: Tensor) -> Tensor:
        """Of a layer's output, the rows of the nodes that the last layer is about."""
        return x

    def own(self, x: Tensor) -> Tensor:
        """The rows of the nodes that receive."""
        return x

    def sum(self, x: Tensor) -> Tensor:
        return self.keep("sum", x, lambda: self.plain @ x)

    def mean(self, x: Tensor) -> Tensor:
        return self.keep("mean", x, lambda: (self.plain @ x) * self.inverse_degree)

    def normalized(self, x: Tensor) -> Tensor:
        """The GCN's D^-1/2 (A + I) D^-1/2 x. A node that has a self-loop does not get a second."""
        scale = self.inverse_root_degree
        return self.keep("normalized", x, lambda: (self.looped @ (x * scale)) * self.own(scale))

    def is_constant(self, x: Tensor) -> bool:
        return x is self.constant and not x.requires_grad

    @cached_property
    def plain(self) -> SparseOperator:
        return SparseOperator(self.topology.adjacency, self.device, not self.topology.directed)

    @cached_property
    def looped(self) -> SparseOperator:
        return SparseOperator(self.topology.looped, self.device, not self.topology.directed)

    @cached_property
    def inverse_degree(self) -> Tensor:
        return 1 / self.plain.starts.diff().clamp(min=1)[:, None]

    @cached_property
    def inverse_root_degree(self) -> Tensor:
        return self.looped.starts.diff().float().rsqrt()[:, None]

    @cached_property
    def edge_index(self) -> Tensor:
        return torch.from_numpy(np.stack(self.topology.messages())).to(self.device)

    def once[Made](self, name: str, make: Callable[[], Made]) -> Made:
        """Anything else that a layer works out from the graph alone."""
        if name not in self._kept:
            self._kept[name] = make()
        return self._kept[name]

    def keep(self, name: str, x: Tensor, aggregate: Callable[[], Tensor]) -> Tensor:
        return self.once(name, aggregate) if self.is_constant(x) else aggregate()


class Weighted(Messages):
    """Messages with a weight for each entry of `plain`, through which gradients flow."""

    def __init__(self, messages: Messages, weights: Tensor) -> None:
        super().__init__(messages.topology, messages.device)
        self.operator, self.weights = messages.plain, weights
        self.degree = self.operator.totals(weights)

    def sum(self, x: Tensor) -> Tensor:
        return self.operator.weighted(self.weights, x)

    def mean(self, x: Tensor) -> Tensor:
        return self.sum(x) / bounded(self.degree, 1)

    def normalized(self, x: Tensor) -> Tensor:
        scale = (self.degree + 1).rsqrt()
        return (self.sum(x * scale) + x * scale) * scale
