"""Nodes as the ends of ties: as observed, as moved, and as pools to draw from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...common import Array
from ...devices import Gpu, cast, counting, gpu_of, library_of, sent
from ...graph.keys import find

#: What an affinity reads of each node, as arrays with one entry per node.
type Traits = list[Array]


class Pool(NamedTuple):
    """Nodes that can be drawn, by block and in proportion to their weight."""

    nodes: Array
    cumulative: Array  # of the weights of `nodes`
    starts: Array  # of each block in `nodes`
    guide: Array  # for even steps of `cumulative`, the last node that begins before each

    @classmethod
    def of(cls, block: Array, weight: Array, blocks: int) -> "Pool":
        nodes = np.argsort(block, kind="stable")
        starts = np.searchsorted(block[nodes], np.arange(blocks + 1))
        cumulative = np.r_[0, weight[nodes].cumsum()]
        steps = np.arange(2 * len(nodes) + 1) * (cumulative[-1] / (2 * len(nodes)))
        guide = np.maximum(np.searchsorted(cumulative, steps) - 1, 0)
        return cls(nodes.astype(np.int32), cumulative, starts, guide.astype(np.int32))

    @property
    def totals(self) -> Array:
        return library_of(self.nodes).diff(self.cumulative[self.starts])

    def sent(self, gpu: Gpu) -> "Pool":
        return Pool(*(sent(array, gpu) for array in self))

    def draw(self, block: Array, uniform: Array) -> Array:
        point = self.cumulative[self.starts][block] + uniform * self.totals[block]
        # From the guide it is a step or two, where bisection would miss the cache at each of 20.
        step = point * ((len(self.guide) - 1) / max(float(self.cumulative[-1]), 1e-300))
        found, behind = self.guide[cast(step, "int64")], counting(0, len(point), point)
        while len(behind):
            ahead = found[behind] + 1
            behind = behind[(ahead < len(self.nodes)) & (self.cumulative[ahead] <= point[behind])]
            found[behind] += 1
        return cast(self.nodes[found], "int64")


@dataclass(frozen=True, eq=False)
class Ends:
    """In an undirected graph, `sends` is `receives`."""

    traits: Traits
    block: Array
    sends: Array
    receives: Array
    _pools: dict[bool, Pool] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.block)

    def take(self, rows: Array | slice) -> "Ends":
        return self.combined(lambda array: array[rows])

    def combined(self, function: Callable[..., Array], *others: "Ends") -> "Ends":
        """A function of each field. Fields that are one array are worked out once, and stay one."""
        done: dict[tuple[int, ...], Array] = {}
        results = []
        for arrays in zip(
            *((*e.traits, e.block, e.sends, e.receives) for e in (self, *others)), strict=True
        ):
            key = tuple(map(id, arrays))
            if key not in done:
                done[key] = function(*arrays)
            results.append(done[key])
        return Ends(results[:-3], *results[-3:])

    def weight(self, receiving: bool) -> Array:
        return self.receives if receiving else self.sends

    def pool(self, receiving: bool, blocks: int) -> Pool:
        if receiving not in self._pools:
            self._pools[receiving] = Pool.of(self.block, self.weight(receiving), blocks)
        return self._pools[receiving]


@dataclass(frozen=True, eq=False)
class Movers:
    """The nodes whose rates are not what they were, by key: variant * len(old) + node."""

    old: Ends
    keys: Array
    ends: Ends

    @cached_property
    def nodes(self) -> Array:
        return self.keys % len(self.old)

    def sent(self, gpu: Gpu) -> "Movers":
        if gpu is None:
            return self
        old, ends = (some.combined(lambda a: sent(a, gpu)) for some in (self.old, self.ends))
        return Movers(old, sent(self.keys, gpu), ends)

    def includes(self, keys: Array) -> Array:
        return self._find(keys)[1]

    def at(self, keys: Array) -> Ends:
        """Any nodes, as they are in their variants."""
        rows, moved = self._find(keys)
        if moved.all():
            return self.ends.take(rows)
        where = library_of(keys).where
        old, new = self.old.take(keys % len(self.old)), self.ends.take(where(moved, rows, 0))

        def merged(before: Array, after: Array) -> Array:
            return where(moved.reshape(-1, *[1] * (before.ndim - 1)), after, before)

        return old.combined(merged, new)

    def crowds(self) -> list[slice]:
        """For each variant with several movers, their rows."""
        starts = np.flatnonzero(np.diff(self.keys // len(self.old), prepend=-1, append=-1))
        return [slice(starts[i], starts[i + 1]) for i in np.flatnonzero(np.diff(starts) > 1)]

    def _find(self, keys: Array) -> tuple[Array, Array]:
        if self._row_of_node is None:
            return find(self.keys, keys)
        rows = self._row_of_node[keys]
        return rows, rows >= 0

    @cached_property
    def _row_of_node(self) -> Array | None:
        """For one variant that moves much of the graph. `find` would build it for each piece."""
        size = len(self.old)
        if gpu_of(self.keys) is not None or self.keys[-1] >= size or len(self.keys) < size / 100:
            return None
        rows = np.full(size, -1, np.int32)
        rows[self.keys] = np.arange(len(self.keys))
        return rows
