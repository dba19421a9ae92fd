"""What measures the models of one data set and seed, whatever the task."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

from .grounds import Ground

type Figures = dict[str, float]


@dataclass(eq=False)
class Judge(ABC):
    graph: Any  # as in `Ground`
    task: str

    @staticmethod
    @abstractmethod
    def require(ground: Ground) -> None:
        """Raise if the data set leaves nothing to choose by or to test on."""

    @staticmethod
    def untrained(ground: Ground) -> dict[str, Figures]:
        """The test figures of the baselines that need no training, by name."""
        return {}

    @staticmethod
    def further_data(ground: Ground) -> tuple[Any, ...]:
        """What decides a run besides a `Graph`'s columns, split of nodes and ends of edges."""
        return ()

    @classmethod
    @abstractmethod
    def of(cls, ground: Ground, seed: int) -> "Judge": ...

    def fresh_graph(self) -> Any:
        """A copy, or later runs would be spared what the first has worked out and left on it."""
        return replace(self.graph, topology=replace(self.graph.topology))

    @abstractmethod
    def figures(self, model: Any) -> tuple[Figures, Figures]:
        """Those for validation and those of the test, each with whether it is "degenerate"."""
