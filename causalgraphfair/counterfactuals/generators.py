"""Ways of turning an intervention into a graph."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..graph import Graph
from ..scm import SCM


class Generator(ABC):
    @abstractmethod
    def world(
        self, graph: Graph, do: Mapping[str, Any], *, nodes: Any = None, seed: int = 0
    ) -> Graph:
        """Takes the arguments of `SCM.counterfactual`."""


@dataclass
class CausalGenerator(Generator):
    """Everything downstream follows, except along the SCM's acceptable paths.

    With `uncertain`, each world has its own draw of the SCM's estimation error.
    """

    scm: SCM
    uncertain: bool = False

    def world(
        self, graph: Graph, do: Mapping[str, Any], *, nodes: Any = None, seed: int = 0
    ) -> Graph:
        blocked = self.scm.diagram.acceptable
        self.scm.observe(graph)  # which the perturbed copy then shares
        scm = self.scm.perturbed(seed) if self.uncertain else self.scm
        return scm.counterfactual(graph, do, nodes=nodes, seed=seed, blocked=blocked)


class ColumnFlip(Generator):
    """The columns change and nothing follows: the world of a diagram without arrows."""

    def world(
        self, graph: Graph, do: Mapping[str, Any], *, nodes: Any = None, seed: int = 0
    ) -> Graph:
        return SCM({}).fit(graph).counterfactual(graph, do, nodes=nodes)
