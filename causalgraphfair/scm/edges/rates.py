"""Ties that form at a rate.

Each pair has a fixed Exp(1) waiting time, and is tied when that is below its rate: the two nodes'
sociabilities times an affinity of their parents. So under a new rate an observed tie survives with
probability (1 - e^-new) / (1 - e^-old), and ties arrive as a Poisson process of rate new - old.
We draw arrivals block by block at a rate that is never too low, and thin them: no step visits
all pairs.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from ...common import Array
from ...graph import Topology
from ..inputs import Inputs
from ..noise import Noise
from ..quantiles import poisson
from .base import EdgeMechanism

#: What an affinity reads of each node, as arrays with one entry per node.
Traits: TypeAlias = list[Array]

_MAX_NEW_EDGES = 100_000_000
_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class Ends:
    """Nodes as the ends of ties. In an undirected graph, `sends` is `receives`."""

    traits: Traits
    block: Array
    sends: Array
    receives: Array

    def take(self, rows: Array) -> "Ends":
        traits = [trait[rows] for trait in self.traits]
        return Ends(traits, self.block[rows], self.sends[rows], self.receives[rows])


class Pool(NamedTuple):
    """Nodes that can be drawn, by block and in proportion to their weight."""

    nodes: Array
    cumulative: Array  # of the weights of `nodes`
    starts: Array  # of each block in `nodes`
    guide: Array  # for even steps of `cumulative`, the last node that begins before each

    @classmethod
    def of(cls, nodes: Array, block: Array, weight: Array, blocks: int) -> "Pool":
        nodes = nodes[np.argsort(block[nodes], kind="stable")]
        starts = np.searchsorted(block[nodes], np.arange(blocks + 1))
        cumulative = np.r_[0, weight[nodes].cumsum()]
        steps = np.arange(2 * len(nodes) + 1) * (cumulative[-1] / (2 * len(nodes)))
        return cls(nodes, cumulative, starts, np.maximum(np.searchsorted(cumulative, steps) - 1, 0))

    @property
    def totals(self) -> Array:
        return np.diff(self.cumulative[self.starts])

    def draw(self, block: Array, uniform: Array) -> Array:
        point = self.cumulative[self.starts][block] + uniform * self.totals[block]
        # From the guide it is a step or two, where bisection would miss the cache at each of 20.
        step = point * ((len(self.guide) - 1) / max(self.cumulative[-1], 1e-300))
        found, behind = self.guide[step.astype(np.intp)], np.arange(len(point))
        while len(behind):
            ahead = found[behind] + 1
            behind = behind[(ahead < len(self.nodes)) & (self.cumulative[ahead] <= point[behind])]
            found[behind] += 1
        return self.nodes[found]


@dataclass(eq=False)
class RateMechanism(EdgeMechanism):
    """Subclasses say what the affinity is; this finds sociabilities and counterfactual ties."""

    @abstractmethod
    def traits(self, inputs: Inputs) -> tuple[Traits, Array]:
        """Each node's traits, and its block."""

    @abstractmethod
    def affinity(self, senders: Traits, receivers: Traits) -> Array: ...

    @abstractmethod
    def bounds(self) -> Array:
        """For each pair of blocks, a number that no affinity between them exceeds."""

    @abstractmethod
    def exposure(self, ends: Ends) -> tuple[Array, Array]:
        """Each node's affinity to all nodes, summed: as a sender, and as a receiver."""

    def counterfactual(
        self, before: Inputs, after: Inputs, topology: Topology, noise: Noise
    ) -> Topology:
        changed = after.differs_from(before)
        if not changed.any() or not len(topology):
            return topology
        old = self.observed_ends(before, topology, noise)
        new, changed = self.moved_ends(old, after, changed)
        touched = np.flatnonzero(changed[topology.source] | changed[topology.target])
        source, target = topology.source[touched], topology.target[touched]
        keep = np.ones(len(topology), bool)
        keep[touched] = self.survives(
            self.rate(old, source, old, target),
            self.rate(new, source, new, target),
            pair_noise(noise, source, target, topology.directed),
        ) | (source == target)
        return topology.edit(keep, *self.arrivals(old, new, changed, topology.directed, noise))

    def observed_ends(self, inputs: Inputs, topology: Topology, noise: Noise) -> Ends:
        if self not in inputs.memo:
            inputs.memo[self] = self.infer_ends(inputs, topology)
        return inputs.memo[self]

    def moved_ends(self, old: Ends, after: Inputs, changed: Array) -> tuple[Ends, Array]:
        """The nodes in the new world, and those whose rates are not what they were."""
        traits, block = self.traits(after)
        return replace(old, traits=traits, block=block), changed

    def infer_ends(self, inputs: Inputs, topology: Topology) -> Ends:
        """Each node's sociability: its degree over its exposure, shrunk towards the average."""
        ones = np.ones(inputs.size)
        ends = Ends(*self.traits(inputs), ones, ones)
        source, target = proper_edges(topology)
        affinity = self.rate(ends, source, ends, target)
        as_sender, as_receiver = self.exposure(ends)
        weight = np.ones(len(source))
        for _ in range(_ROUNDS):
            sent, received = (np.bincount(end, weight, inputs.size) for end in (source, target))
            if topology.directed:
                sends, receives = _shrunk(sent, as_sender), _shrunk(received, as_receiver)
            else:
                sends = receives = _shrunk(sent + received, as_sender)
            weight = multiplicity(affinity * sends[source] * receives[target])
        return replace(ends, sends=sends, receives=receives)

    def rate(self, senders: Ends, source: Array, receivers: Ends, target: Array) -> Array:
        affinity = self.affinity(
            [trait[source] for trait in senders.traits],
            [trait[target] for trait in receivers.traits],
        )
        return senders.sends[source] * receivers.receives[target] * affinity

    @staticmethod
    def survives(old_rate: Array, new_rate: Array, noise: Noise) -> Array:
        return (new_rate >= old_rate) | (
            noise.uniform() * np.expm1(-old_rate) > np.expm1(-new_rate)
        )

    def arrivals(
        self, old: Ends | None, new: Ends, changed: Array, directed: bool, noise: Noise
    ) -> tuple[Array, Array]:
        """The pairs whose waiting time lies between their old rate (or 0) and their new one."""
        movers, found = np.flatnonzero(changed), []
        # Movers meet the rest in a pool of everyone as they were, which is the same pool whoever
        # moves. They meet each other at half the rate, since both of a pair go looking.
        pools = [("movers", new, movers, 0.5)]
        if old is not None and not changed.all():
            pools.append(("rest", old, np.arange(len(changed)), 1.0))
        for name, others, members, share in pools:
            own_noise = noise.take(movers).stream(name)
            for rows, partner, ceiling, outgoing in self.proposals(
                new.take(movers), others, members, share, directed, own_noise
            ):
                mover = movers[rows]
                valid = (mover != partner) & (changed[partner] == (name == "movers"))
                source, target = (mover, partner) if outgoing else (partner, mover)
                excess = self.rate(new, source, new, target)
                if old is not None:
                    excess -= self.rate(old, source, old, target)
                accepted = valid & (ceiling < excess)
                found.append(np.stack([source[accepted], target[accepted]]))
        source, target = np.concatenate(found, axis=1)
        return source, target

    def proposals(
        self, movers: Ends, others: Ends, members: Array, share: float, directed: bool, noise: Noise
    ) -> Iterator[tuple[Array, Array, Array, bool]]:
        """Movers' rows, partners, the excess rate that each pair needs, and the tie's direction.

        A mover's proposals depend on its own noise and on the pool, not on who else moves.
        """
        sides = [(self.bounds(), movers.sends, others.receives, True)]
        if directed:
            sides.append((self.bounds().T, movers.receives, others.sends, False))
        for bounds, own_weight, weight, outgoing in sides:
            pool = Pool.of(members, others.block, weight, len(bounds))
            reach = (bounds * pool.totals).cumsum(axis=1)
            expected = share * own_weight * reach[movers.block, -1]
            if expected.sum() > _MAX_NEW_EDGES:
                raise ValueError(
                    f"This world would have about {expected.sum():,.0f} edges, and the limit is "
                    f"{_MAX_NEW_EDGES:,}. Use BlockModel(parents, keep_degrees=True) for EDGES."
                )
            side_noise = noise.stream(outgoing)
            counts = poisson(expected, side_noise.uniform())
            rows = np.repeat(np.arange(len(counts)), counts)
            attempt = np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
            draws, block = side_noise.take(rows).paired_with(attempt), movers.block[rows]
            # Row b of the shares, moved to between b and b + 1, lets one search serve all blocks.
            ladder = np.arange(len(bounds))[:, None] + reach / np.maximum(reach[:, -1:], 1e-300)
            cell = np.searchsorted(ladder.ravel(), block + draws.uniform("block"))
            partner = pool.draw(cell % len(bounds), draws.uniform("partner"))
            most = own_weight[rows] * weight[partner] * bounds.ravel()[cell]
            yield rows, partner, most * draws.uniform("thinning"), outgoing


def pair_noise(noise: Noise, source: Array, target: Array, directed: bool) -> Noise:
    first, second = noise.keys[source], noise.keys[target]
    if not directed:
        first, second = np.minimum(first, second), np.maximum(first, second)
    return Noise(noise.seed, first).stream("survival").paired_with(second)


def proper_edges(topology: Topology) -> tuple[Array, Array]:
    proper = topology.source != topology.target
    return topology.source[proper], topology.target[proper]


def multiplicity(rate: Array) -> Array:
    """How many arrivals one observed tie stands for. It matters in dense graphs."""
    rate = np.maximum(rate, 1e-12)
    return rate / -np.expm1(-rate)


def prior_count(observed: Array, expected: Array) -> float:
    """The shape of a Gamma prior that explains how far Poisson counts stray from expectation."""
    excess = ((observed - expected) ** 2 - observed).sum() / max((expected**2).sum(), 1e-300)
    return float(np.clip(1 / max(excess, 1e-6), 0.1, 1e6))


def _shrunk(degree: Array, exposure: Array) -> Array:
    level = degree.sum() / max(exposure.sum(), 1e-300)  # other graphs are denser or sparser
    prior = prior_count(degree, level * exposure)
    return np.sqrt(level) * (prior + degree) / (prior + level * exposure)
