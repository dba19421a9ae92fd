"""The default mechanism of the edges: a degree-corrected block model."""

import copy
import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

import numpy as np

from ...common import Array, listing
from ...devices import cast, gpu_of, sent
from ...graph import Topology
from ...graph.variants import Rewiring
from ...storage import saveable
from ..inputs import Inputs
from ..mechanisms.regression import learned
from ..noise import Noise
from .axes import Axis, steps_of
from .base import EdgeMechanism
from .block_fit import fit_affinity
from .ends import Ends, Movers, Traits
from .rates import RateMechanism, multiplicity

MAX_BLOCKS = 3100
_MAX_BINS = 10
_COMFORTABLE_BLOCKS = 400
_MAX_ROUNDS = 8
_PRIOR_TIES = 10  # the fit shrinks sparse cells, and so moves less than their counts do
_BALANCING_ROUNDS = 100


@saveable
@dataclass(eq=False)
class BlockModel(RateMechanism):
    """The affinity of two nodes is a product of tables over their parents' values.

    So ties may run within groups or across them. A numeric parent acts through bins of its value,
    and through the distance between the two nodes.

    Args:
        keep_degrees: Keep each node's expected degree, so that only its partners change.
    """

    takes_tensors = is_estimated = True

    _: KW_ONLY
    keep_degrees: bool = False
    axes: list[Axis] = learned()
    table: Array = learned()  # by the blocks of the two ends
    by_distance: list[Array] = learned()  # for each numeric parent
    typical: Array = learned()  # the mean affinity between two blocks
    most: Array = learned()

    def fit(self, inputs: Inputs, topology: Topology) -> Self:
        edges = topology.proper_edges
        self.axes = _axes(inputs, edges)
        traits, _ = self.traits(inputs)
        weight = np.ones(len(edges[0]))
        for _ in range(_MAX_ROUNDS):
            fitted = fit_affinity(self.axes, traits, edges, weight, topology.directed)
            self.table, self.by_distance, self.typical, self.most = fitted
            ends = self.infer_ends(inputs, topology)
            weight, previous = multiplicity(self.rates_of(ends, *edges)), weight
            if weight.sum() <= 1.02 * previous.sum():
                break
        return self

    def resampled(self, inputs: Inputs, topology: Topology, counts: Array, power: float) -> Self:
        ends, (source, target) = self.observed_ends(inputs, topology), topology.proper_edges
        blocks, weight = len(self.table), counts[source] * counts[target]
        cells = ends.block[source] * np.intp(blocks) + ends.block[target]
        ties, drawn = (np.bincount(cells, w, blocks**2).reshape(blocks, -1) for w in (None, weight))
        if not topology.directed:
            ties, drawn = ties + ties.T, drawn + drawn.T
        sizes, drawn_sizes = (np.bincount(ends.block, w, blocks) for w in (None, counts))
        growth = (drawn_sizes + 1) / (sizes + 1)
        factor = ((drawn + _PRIOR_TIES) / (ties * np.outer(growth, growth) + _PRIOR_TIES)) ** power
        other = copy.copy(self)
        other.table, other.typical, other.most = (
            matrix * factor for matrix in (self.table, self.typical, self.most)
        )
        other.by_distance, numeric = [], [a for a in self.axes if a.distance_cuts is not None]
        for axis, numbers, own in zip(numeric, ends.traits[1:], self.by_distance, strict=True):
            bins = axis.distance_bin(numbers[source], numbers[target])
            was, now = (np.bincount(bins, w, len(own)) + _PRIOR_TIES for w in (None, weight))
            change = (now / was * was.sum() / now.sum()) ** power
            other.by_distance.append(own * change)
            other.most = other.most * change.max()
        return other

    def observed_ends(self, inputs: Inputs, topology: Topology) -> Ends:
        """Resampled copies share the axes, and with them the nodes' sociabilities."""
        if (key := (Ends, *self.axes)) not in inputs.memo:
            inputs.memo[key] = self.infer_ends(inputs, topology)
        return inputs.memo[key]

    def traits(self, inputs: Inputs) -> tuple[Traits, Array]:
        block, numbers = np.zeros(inputs.size, np.intp), []
        for axis in self.axes:
            values = inputs.values[axis.parent]
            block = block * axis.levels + axis.level_of(values)
            if axis.distance_cuts is not None:
                numbers.append(np.nan_to_num(values, nan=axis.middle))
        block = block.astype(np.int16)  # a quarter of the memory to fetch for each tie
        return [block, *numbers], block

    def affinity(self, senders: Traits, receivers: Traits) -> Array:
        gpu, cell = gpu_of(senders[0]), cast(senders[0], "int64") * len(self.table) + receivers[0]
        result = sent(self.table.ravel(), gpu)[cell]
        numeric = [axis for axis in self.axes if axis.distance_cuts is not None]
        for index, (axis, factors) in enumerate(zip(numeric, self.by_distance, strict=True), 1):
            result *= sent(factors, gpu)[axis.distance_bin(senders[index], receivers[index])]
        return result

    def bounds(self) -> Array:
        return self.most

    def exposure(self, ends: Ends) -> tuple[Array, Array]:
        as_sender, as_receiver = self._reach(ends.block, ends.sends, ends.receives)
        return as_sender[ends.block], as_receiver[ends.block]

    def affordable_variants(self, topology: Topology) -> int:
        kind = EdgeMechanism if self.keep_degrees else RateMechanism
        return kind.affordable_variants(self, topology)

    def rewire(
        self, before: Inputs, keys: Array, after: Inputs, topology: Topology, noise: Noise
    ) -> Rewiring:
        # Keeping degrees shifts every rate, so nothing about it is local.
        kind = EdgeMechanism if self.keep_degrees else RateMechanism
        return kind.rewire(self, before, keys, after, topology, noise)

    def movers(self, old: Ends, keys: Array, after: Inputs) -> Movers:
        movers = super().movers(old, keys, after)
        if not self.keep_degrees:
            return movers
        new = movers.at(np.arange(len(old)))
        as_sender, as_receiver = self.exposure(old)
        given, received = old.sends * as_sender, old.receives * as_receiver
        # Sinkhorn's scaling, on the blocks' totals.
        totals = [np.bincount(new.block, degree, len(self.table)) for degree in (given, received)]
        blocks, out, into = np.arange(len(self.table)), *np.ones((2, len(self.table)))
        for _ in range(_BALANCING_ROUNDS):
            out_reach, in_reach = self._reach(blocks, out * totals[0], into * totals[1])
            out, into = (
                np.sqrt(np.divide(factor, reach, out=np.zeros_like(reach), where=reach > 1e-150))
                for factor, reach in ((out, out_reach), (into, in_reach))
            )
        new = replace(new, sends=given * out[new.block], receives=received * into[new.block])
        return Movers(old, np.arange(len(old)), new)

    def describe(self) -> str:
        return "degree-corrected blocks" + ", expected degrees kept" * self.keep_degrees

    def _reach(self, block: Array, sends: Array, receives: Array) -> tuple[Array, Array]:
        senders, receivers = (np.bincount(block, w, len(self.table)) for w in (sends, receives))
        return self.typical @ receivers, senders @ self.typical


def _axes(inputs: Inputs, edges: tuple[Array, Array]) -> list[Axis]:
    if hidden := [parent for parent in inputs.parents if inputs.column(parent) is None]:
        raise ValueError(f"{listing(hidden)} cannot be a parent of fitted edges; use columns")
    steps = [steps_of(inputs, parent) for parent in inputs.parents]
    discrete = math.prod(len(values) + 1 for values in steps if values is not None)
    numeric = sum(values is None for values in steps)
    room = int((_COMFORTABLE_BLOCKS / discrete) ** (1 / max(numeric, 1))) - 1
    axes = [Axis.fit(inputs, p, min(max(room, 1), _MAX_BINS), edges) for p in inputs.parents]
    if (blocks := math.prod(axis.levels for axis in axes)) > MAX_BLOCKS:
        raise ValueError(
            f"its parents make {blocks:,} combinations, and the limit is {MAX_BLOCKS:,}; "
            "use fewer parents, or merge categories"
        )
    return axes
