"""The interface of a mechanism for `EDGES`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ...graph import Topology
from ..inputs import Inputs
from ..noise import Noise
from ..variables import Variable


@dataclass(eq=False)
class EdgeMechanism(ABC):
    """How ties follow from the parents at both of their ends. Self-loops are left as they are."""

    parents: Sequence[Variable] = ()

    def fit(self, inputs: Inputs, topology: Topology) -> Self:
        return self

    @abstractmethod
    def counterfactual(
        self, before: Inputs, after: Inputs, topology: Topology, noise: Noise
    ) -> Topology:
        """The edges under the parents `after`, given that `before` produced `topology`."""

    def sample(self, inputs: Inputs, noise: Noise, directed: bool) -> Topology:
        """Draw a graph, if the mechanism needs no fitting."""
        raise ValueError(f"{type(self).__name__} cannot sample a graph. Use Ties or Similarity.")

    def describe(self) -> str:
        return type(self).__name__.lower()
