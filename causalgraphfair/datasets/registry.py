"""Every data set by name. Nothing heavy is imported until one is loaded."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import datasets
from ..common import unknown

if TYPE_CHECKING:
    from ..graph import Graph, KnowledgeGraph
    from ..scm import SCM, Population


class _Entry(NamedTuple):
    load: Callable[[int], "Graph | KnowledgeGraph | Population"]
    paper_labels: int | None = None
    is_synthetic: bool = False
    task: str = "nodes"


_ENTRIES = {
    "synthetic": _Entry(lambda seed: datasets.loans_population(seed=seed), is_synthetic=True),
    "synthetic-large": _Entry(
        lambda seed: datasets.loans_population(100_000, seed=seed), is_synthetic=True
    ),
    "gear": _Entry(lambda seed: datasets.gear_population(seed=seed), is_synthetic=True),
    "german": _Entry(lambda seed: datasets.german(seed=seed), 100),
    "bail": _Entry(lambda seed: datasets.bail(seed=seed), 100),
    "bail-published": _Entry(lambda seed: datasets.bail(published=True, seed=seed), 100),
    "credit": _Entry(lambda seed: datasets.credit(seed=seed), 6000),
    "nba": _Entry(lambda seed: datasets.nba(seed=seed)),
    "facebook": _Entry(lambda seed: datasets.facebook(seed=seed)),
    "pokec-z": _Entry(lambda seed: datasets.pokec_z(seed=seed)),
    "pokec-n": _Entry(lambda seed: datasets.pokec_n(seed=seed)),
    "cora": _Entry(lambda seed: datasets.cora(seed=seed)),
    "amherst": _Entry(lambda seed: datasets.campus("amherst", seed=seed)),
    "reed": _Entry(lambda seed: datasets.campus("reed", seed=seed)),
    "hmda": _Entry(lambda seed: datasets.hmda(seed=seed)),
    "adult": _Entry(lambda seed: datasets.adult(seed=seed)),
    "law-school": _Entry(lambda seed: datasets.law_school(seed=seed)),
    "census": _Entry(lambda seed: datasets.census(seed=seed)),
    "rice": _Entry(lambda seed: datasets.rice(seed=seed), task="links"),
    "lastfm": _Entry(lambda _: datasets.lastfm(), task="links"),
    "filmtrust": _Entry(lambda seed: datasets.filmtrust(seed=seed), task="recommendation"),
    "fb15k237": _Entry(lambda _: datasets.fb15k237(), task="knowledge"),
}


@dataclass(frozen=True)
class Dataset:
    """One of `names()`, loaded on first use. `seed` draws the split, or a whole population."""

    name: str
    seed: int = 0

    def __post_init__(self) -> None:
        if self.name not in _ENTRIES:
            raise unknown("data set", self.name, _ENTRIES)

    @property
    def graph(self) -> Any:
        """A `Graph`, or for the task "knowledge" a `KnowledgeGraph`."""
        return self._loaded if self.population is None else self.population.graph

    @property
    def population(self) -> "Population | None":
        """For invented data, the population that knows the true counterfactuals."""
        return self._loaded if _ENTRIES[self.name].is_synthetic else None

    @property
    def paper_labels(self) -> int | None:
        """The size of the papers' class-balanced training set, if they use one."""
        return _ENTRIES[self.name].paper_labels

    @property
    def task(self) -> str:
        """What the command line and `benchmark` learn from it, unless they are told otherwise."""
        return _ENTRIES[self.name].task

    def task_for(self, asked: str | None) -> str:
        """That task if the data allow it, or by default their own."""
        from ..graph.tasks import task_of

        if asked == "nodes" and self.graph.target is None:
            raise ValueError(
                f"{self.name} has no node label to predict. Its task is {self.task!r}."
            )
        return task_of(self.graph, asked or self.task)

    def starting_scm(self, graph: "Graph | None" = None, task: str | None = None) -> "SCM":
        """The starting diagram, fitted to this data set or to a version of it, as a new split.

        It sees none of the edges that `task`, by default the data set's own, holds out.
        """
        from ..datasets.held_out import training_graph
        from ..scm import SCM
        from .diagrams import sketched

        if self.task == "knowledge":
            raise ValueError(f"{self.name} is a knowledge graph, and triples have no diagram.")
        task = task or self.task
        graph = training_graph(self.graph if graph is None else graph, task)
        if self.population is not None:
            return SCM(self.population.parents).fit(graph)
        return SCM(sketched(self.name, graph, task)).fit(graph)

    @cached_property
    def _loaded(self) -> Any:
        return _ENTRIES[self.name].load(self.seed)


def names() -> list[str]:
    """The names that `named` accepts."""
    return list(_ENTRIES)


def named(name: str, seed: int = 0) -> Dataset:
    """A data set with its graph, its starting diagram and, if invented, its population."""
    return Dataset(name.replace("_", "-"), seed)  # so that a loader's name works too


def starting_scm(name: str, graph: "Graph") -> "SCM":
    """The starting diagram of one of `names()`, fitted to that graph."""
    return named(name).starting_scm(graph)
