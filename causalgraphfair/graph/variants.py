"""Many small variations of one graph, held as their differences from it.

A node of variant v is known by the key v * size + node.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse

from ..common import Array
from .keys import distinct, find, spans
from .topology import Topology

type Pairs = tuple[Array, Array] | Array


def entries_of(pattern: scipy.sparse.csr_array, rows: Array) -> tuple[Array, Array]:
    """How many entries each of some rows has, and their columns, one row after another."""
    starts = pattern.indptr[rows].astype(np.int64)
    counts = pattern.indptr[rows + 1] - starts
    return counts, pattern.indices[spans(starts, counts)]


class Overrides(NamedTuple):
    """Values that replace the observed ones, at sorted keys."""

    keys: Array
    values: Array

    def at(self, keys: Array, observed: Array) -> Array:
        if len(keys) == len(self.keys) and (keys == self.keys).all():
            return self.values.copy()
        result = observed[keys % len(observed)]
        positions, found = find(self.keys, keys)
        result[found] = self.values[positions[found]]
        return result


UNCHANGED = Overrides(np.empty(0, np.int64), np.empty(0))


def _nothing() -> Array:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Rewiring:
    """The messages that each variant gains (`sign` 1) and loses (`sign` -1), by receiver."""

    topology: Topology
    receivers: Array = field(default_factory=_nothing)  # keys, sorted
    senders: Array = field(default_factory=_nothing)  # nodes
    sign: Array = field(default_factory=_nothing)

    def __bool__(self) -> bool:
        return len(self.receivers) > 0

    def edit(self, add: Pairs, remove: Pairs) -> "Rewiring":
        """With some edges present and others absent, given as the keys of their two ends."""
        topology, size = self.topology, self.topology.size
        parts = [(self.receivers, self.senders, self.sign)]
        for (source, target), sign in ((remove, -1), (add, 1)):
            if not topology.directed:
                source, target = np.r_[source, target], np.r_[target, source]
            parts.append((target, source % size, np.full(len(source), sign)))
        receivers, senders, signs = map(np.concatenate, zip(*parts, strict=True))
        # The last word on each message stands, and counts only if the observed graph disagrees.
        order = np.lexsort((senders, receivers))
        receivers, senders, signs = receivers[order], senders[order], signs[order]
        is_last = (np.diff(receivers, append=-1) != 0) | (np.diff(senders, append=-1) != 0)
        kept = is_last & (
            topology.contains(topology.keys_of(senders, receivers % size)) == (signs < 0)
        )
        return Rewiring(topology, receivers[kept], senders[kept], signs[kept])

    def incoming(self, keys: Array, looped: bool = False) -> tuple[Array, Array]:
        """For sorted keys: how many messages each receives, and the keys of their senders.

        With `looped`, each node also sends to itself, once.
        """
        size = self.topology.size
        nodes = keys % size
        counts, senders = entries_of(
            self.topology.looped if looped else self.topology.adjacency, nodes
        )
        senders = senders + np.repeat(keys - nodes, counts)
        rows, applies = find(keys, self.receivers)
        if looped:
            applies &= self.senders != self.receivers % size
        if not applies.any():
            return counts, senders
        rows, sign, others = rows[applies], self.sign[applies], self.senders[applies]
        others = others + (keys - nodes)[rows]
        # Each row's senders are sorted, so bisection finds where a change belongs.
        high = counts.cumsum()[rows]
        low = high - counts[rows]
        while (open_rows := low < high).any():
            middle = (low + high) // 2
            is_before = open_rows & (senders.take(middle, mode="clip") < others)
            low, high = (
                np.where(is_before, middle + 1, low),
                np.where(open_rows & ~is_before, middle, high),
            )
        senders[low[sign < 0]] = -1
        senders = np.insert(senders, low[sign > 0], others[sign > 0])
        return counts + np.bincount(rows, sign, len(keys)).astype(np.int64), senders[senders >= 0]

    def looped_degrees(self, keys: Array) -> tuple[Array, Array]:
        """How many messages each key receives, with one from itself: observed, and now."""
        starts, nodes = self.topology.looped.indptr, keys % self.topology.size
        before = starts[nodes + 1] - starts[nodes]
        after, (positions, found) = before.astype(float), find(self.degree_changes.keys, keys)
        after[found] += self.degree_changes.values[positions[found]]
        return before, after

    @cached_property
    def degree_changes(self) -> Overrides:
        """By how much the number of other senders differs from the observed one."""
        proper = self.senders != self.receivers % self.topology.size
        keys = distinct(self.receivers[proper])
        change = np.bincount(
            np.searchsorted(keys, self.receivers[proper]), self.sign[proper], len(keys)
        )
        return Overrides(keys, change)
