"""The causal diagram: which variable is a parent of which."""

import graphlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..common import unknown
from ..graph import Graph
from ..graph.spelling import spelled
from ..storage import saveable
from .variables import EDGES, Latent, Neighbors, Variable

type Path = tuple[Variable, ...]

_REACH_OF_PEERS = 8  # hops; it has no end, but this many cover most graphs


@saveable
@dataclass(frozen=True)
class Diagram:
    """An acyclic diagram. `neighbors(x)` is a variable of its own, caused by x and the edges.

    The one loop that it allows is `neighbors(x)` as a parent of x. That is solved in equilibrium,
    so x counts as caused by the edges and its other parents.
    """

    parents: dict[str, tuple[Variable, ...]]
    acceptable: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        for child, parents in self.parents.items():
            for parent in parents:
                if not isinstance(parent, str | Neighbors | Latent):
                    raise TypeError(
                        f"The parent {parent!r} of {child!r} must be a column's name, "
                        "neighbors(...) or latent(...)."
                    )
                if parent == EDGES:
                    raise ValueError(
                        f"EDGES cannot be a parent of {child!r} by itself. Say what arrives along "
                        "the edges, such as neighbors('gender')."
                    )
                if parents.count(parent) > 1:
                    raise ValueError(f"{child!r} lists the parent {parent!r} twice.")
        for path in self.acceptable:
            self.require_path(path)
        _ = self.order

    def parents_of(self, variable: Variable) -> tuple[Variable, ...]:
        if isinstance(variable, Neighbors):
            return (variable.column, EDGES)
        if not isinstance(variable, str):
            return ()
        return (*self.other_parents(variable), *[EDGES] * self.has_peers(variable))

    def has_peers(self, name: str) -> bool:
        return Neighbors(name) in self.parents.get(name, ())

    def other_parents(self, name: str) -> tuple[Variable, ...]:
        """Those besides a column's peers."""
        peers = Neighbors(name)
        return tuple(parent for parent in self.parents.get(name, ()) if parent != peers)

    def arrows_to(self, variable: Variable) -> tuple[Variable, ...]:
        """The parents as the user wrote them, with any loop."""
        return (
            self.parents.get(variable, ())
            if isinstance(variable, str)
            else self.parents_of(variable)
        )

    @cached_property
    def order(self) -> tuple[Variable, ...]:
        """Every variable, parents first."""
        named = dict.fromkeys([*self.parents, *itertools.chain(*self.parents.values())])
        sorter = graphlib.TopologicalSorter({name: self.parents_of(name) for name in named})
        try:
            return tuple(sorter.static_order())
        except graphlib.CycleError as error:
            cycle = " -> ".join(map(str, error.args[1]))
            raise ValueError(
                f"The diagram has a cycle: {cycle}. Remove one of these arrows. The only loop "
                "allowed is the mean neighbors(x) as a parent of x itself."
            ) from None

    @property
    def columns(self) -> list[str]:
        return [name for name in self.order if isinstance(name, str) and name != EDGES]

    @property
    def latents(self) -> list[Latent]:
        return [name for name in self.order if isinstance(name, Latent)]

    @property
    def network_paths(self) -> tuple[Path, ...]:
        """Every way by which one node affects another."""
        return ((EDGES,), *((name,) for name in self.order if isinstance(name, Neighbors)))

    def children_of(self, variable: Variable) -> list[Variable]:
        return [child for child in self.order if variable in self.parents_of(child)]

    def descendants_of(self, variables: Sequence[Variable]) -> list[Variable]:
        reached = dict.fromkeys(variables)
        for child in self.order:
            if any(parent in reached for parent in self.parents_of(child)):
                reached[child] = None
        return [variable for variable in reached if variable not in variables]

    def columns_reached(self, changed: Sequence[str]) -> list[str]:
        """The columns, and `EDGES`, that have a changed ancestor, be they changed too or not."""
        moving = {*changed, *self.descendants_of(changed)}
        return [name for name, parents in self.parents.items() if moving.intersection(parents)]

    def hops_reached(self, changed: Sequence[str]) -> int:
        """How far along the edges a change of these at one node can alter anything."""
        hops: dict[Variable, int] = {name: int(name == EDGES) for name in changed}
        for child in self.order:
            for parent in (parent for parent in self.parents_of(child) if parent in hops):
                is_step = child == EDGES or (isinstance(child, Neighbors) and parent != EDGES)
                hops[child] = max(hops.get(child, 0), hops[parent] + is_step)
            if child in hops and isinstance(child, str) and self.has_peers(child):
                hops[child] += _REACH_OF_PEERS
        return max(hops.values(), default=0)

    def require_path(self, path: Path) -> None:
        """Raise unless `path` follows arrows of the diagram."""
        for variable in path:
            if variable not in self.order:
                raise unknown(f"variable in the path {path}:", variable, self.order)
        for parent, child in itertools.pairwise(path):
            if parent not in self.arrows_to(child):
                raise ValueError(
                    f"The path {path} needs an arrow {parent} -> {child}, which the diagram lacks."
                )

    def spelled_as(self, graph: Graph) -> "Diagram":
        """With the graph's names for those that differ from them in letter case or spacing."""

        def respelled(variable: Variable) -> Variable:
            if isinstance(variable, Neighbors):
                return replace(variable, column=spelled(variable.column, graph.columns))
            return spelled(variable, [*graph.columns, EDGES])

        parents: dict[str, tuple[Variable, ...]] = {}
        for child, own in self.parents.items():
            name = str(respelled(child))
            parents[name] = tuple(dict.fromkeys([*parents.get(name, ()), *map(respelled, own)]))
        return Diagram(parents, tuple(tuple(map(respelled, path)) for path in self.acceptable))

    def require_columns_of(self, graph: Graph) -> None:
        if EDGES in graph.columns:
            raise ValueError("A column is named 'EDGES', which stands for the edges. Rename it.")
        for name in self.columns:
            if name not in graph.columns:
                raise unknown("column in the diagram:", name, graph.columns)
        graph.require_values(self.columns)
        if graph.target is not None and (children := self.children_of(graph.target)):
            raise ValueError(
                f"The label {graph.target!r} is a parent of {children[0]!r}. Counterfactual "
                "features would then reveal test labels to the model. Remove that arrow, or use "
                "latent(...) as a cause of both."
            )

    def lines(self) -> list[str]:
        """The diagram in words, with the children of the same parents on one line."""
        children: dict[tuple[Variable, ...], list[str]] = {}
        for child, parents in self.parents.items():
            if parents:
                children.setdefault(parents, []).append(child)
        arrows = [f"{', '.join(map(str, key))} -> {', '.join(c)}" for key, c in children.items()]
        return arrows + [f"acceptable: {' -> '.join(map(str, path))}" for path in self.acceptable]


def as_paths(paths: Sequence[Variable | Sequence[Variable]]) -> tuple[Path, ...]:
    """A variable on its own stands for every path through it."""
    if isinstance(paths, str | Mapping):
        raise TypeError(f"Paths go in a list, such as [{paths!r}].")
    return tuple(tuple(path) if isinstance(path, list | tuple) else (path,) for path in paths)
