"""The interface of a mechanism for `EDGES`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from ...common import Array
from ...graph import Topology
from ...graph.keys import distinct
from ...graph.variants import Rewiring
from ..inputs import Inputs
from ..noise import Noise
from ..variables import Variable


@dataclass(eq=False)
class EdgeMechanism(ABC):
    """How ties follow from the parents at both of their ends. Self-loops are left as they are."""

    parents: Sequence[Variable] = ()
    is_estimated: ClassVar[bool] = False  # whether `resampled` gives another mechanism

    @property
    def is_deterministic(self) -> bool:
        """Whether the counterfactual is the same in every draw of the noise."""
        return False

    def affordable_variants(self, topology: Topology) -> int:
        """How many variants an audit or a search may ask for, given what `rewire` costs."""
        return 50

    def fit(self, inputs: Inputs, topology: Topology) -> Self:
        return self

    def resampled(self, inputs: Inputs, topology: Topology, counts: Array, power: float) -> Self:
        """As if each node occurred `counts` times, with the change in its rates to some power."""
        return self

    @abstractmethod
    def counterfactual(
        self, before: Inputs, after: Inputs, topology: Topology, noise: Noise
    ) -> Topology:
        """The edges under the parents `after`, given that `before` produced `topology`."""

    def rewire(
        self, before: Inputs, keys: Array, after: Inputs, topology: Topology, noise: Noise
    ) -> Rewiring:
        """The same for many variants, in which only `keys` have the parents `after`.

        This makes each variant's whole graph. Override it with something local where possible.
        """
        size, lost, gained = topology.size, list[Array](), list[Array]()
        for variant in distinct(keys // size):
            rows = np.flatnonzero(keys // size == variant)
            values = {parent: array.copy() for parent, array in before.values.items()}
            for parent, array in values.items():
                array[keys[rows] % size] = after.values[parent][rows]
            edges = self.counterfactual(
                before, Inputs(values, before.columns, size), topology, noise
            )
            for found, first, second in ((lost, topology, edges), (gained, edges, topology)):
                only = first.sorted_keys[~second.contains(first.sorted_keys)]
                found.append(np.stack(np.divmod(only, size)) + variant * size)
        return Rewiring(topology).edit(np.hstack(gained), np.hstack(lost))

    def sample(self, inputs: Inputs, noise: Noise, directed: bool) -> Topology:
        """Draw a graph, if the mechanism needs no fitting."""
        raise ValueError(f"{type(self).__name__} cannot sample a graph. Use Ties or Similarity.")

    def describe(self) -> str:
        return type(self).__name__.lower()
