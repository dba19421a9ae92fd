"""The structural causal model."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from .. import storage
from ..common import Array
from ..graph import Column, Graph
from ..graph.columns import require_room_to_expand
from .bridges.optional import require_dowhy
from .default import DEFAULT_TERMS, default_spec
from .diagram import Diagram, Path, as_paths
from .edges import EdgeMechanism
from .fitting import Mechanisms, fit_mechanisms, refit_mechanisms
from .interventions import actions_for
from .mechanisms import Equation, Linear, Mechanism
from .mechanisms.growth import MAX_TERMS
from .noise import Noise
from .observed import Observed
from .population import Population, sample
from .posterior import Posterior
from .text import read_diagram
from .variables import EDGES, Latent, Variable
from .world import World

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

    from .bridges.falsification import Falsification
    from .bridges.identification import Identification

_WORK_OF_EQUILIBRIA = 2_000_000  # nodes and edges


@storage.saveable
@dataclass(init=False, eq=False, repr=False)
class SCM:
    """How columns and edges cause one another.

    Args:
        spec: Maps a column, a tuple of columns, or `EDGES` to a list of parents or to a
            mechanism. A column that is no key is a root: only an intervention changes it.
        acceptable: Paths along which the sensitive column may influence a decision, such as
            `("gender", "department")`. A path counts if it contains one of these, and a column
            on its own stands for every path through it.

    Examples:
        >>> spec = {cgf.EDGES: ["gender"], "income": ["gender", cgf.neighbors("gender")]}
        >>> print(cgf.SCM(spec).fit(graph))
        SCM
          gender -> EDGES
          gender, neighbors(gender) -> income
    """

    diagram: Diagram
    given: Mechanisms  # as the user wrote them, so that fitting again starts afresh
    mechanisms: Mechanisms
    columns: dict[str, Column]
    explained: dict[str, float]
    assumed: bool  # made by `SCM.default`, not by the user

    def __init__(self, spec: Mapping[Any, Any], *, acceptable: Sequence[Any] = ()) -> None:
        if not isinstance(spec, Mapping):
            raise TypeError("An SCM takes a dict, such as {'income': ['gender', 'age']}.")
        parents: dict[str, tuple[Variable, ...]] = {}
        self.given = {}
        for key, entry in spec.items():
            for name in key if isinstance(key, tuple) else (key,):
                if name in parents:
                    raise ValueError(f"{name!r} is a key twice. List all its parents in one place.")
                parents[name] = _parents_in(name, entry)
                if isinstance(entry, Mechanism | EdgeMechanism):
                    self.given[name] = entry
        self.diagram = Diagram(parents, as_paths(acceptable))
        self.mechanisms, self.columns, self.explained, self.assumed = {}, {}, {}, False

    @classmethod
    def default(cls, graph: Graph) -> "SCM":
        """The fitted model in which the sensitive columns drive every feature and the edges."""
        scm = cls(default_spec(graph))
        scm.assumed = True
        return scm.fit(graph)

    @classmethod
    def from_file(cls, path: storage.FilePath) -> "SCM":
        """Read lines such as `gender, age -> income`, or a JSON object of lists of parents."""
        spec, acceptable = read_diagram(path)
        return cls(spec, acceptable=acceptable)

    @classmethod
    def from_networkx(cls, network: "nx.DiGraph") -> "SCM":
        """Nodes are names of columns, "EDGES", or text such as "neighbors(gender)"."""
        from .bridges.networks import spec_of

        return cls(spec_of(network))

    @classmethod
    def from_dowhy(cls, model: Any) -> "SCM":
        """The diagram of a `dowhy.gcm` model, with its additive-noise regressors, to be fitted."""
        require_dowhy("SCM.from_dowhy")
        from .bridges.gcm import spec_from_dowhy

        return cls(spec_from_dowhy(model))

    def fit(self, graph: Graph) -> Self:
        """Learn the mechanisms from every node's features and the labels outside the test set."""
        if not self.given:  # mechanism objects hold names of their own
            self.diagram = self.diagram.spelled_as(graph)
        self.diagram.require_columns_of(graph)
        if self.diagram.descendants_of(graph.sensitive):
            graph.require_groups()
        columns = {name: graph.columns[name] for name in (*graph.sensitive, *self.diagram.columns)}
        for name, parents in self.diagram.parents.items():
            if name != EDGES and not isinstance(self.given.get(name), Equation):
                read = [columns[parent] for parent in parents if parent in columns]
                require_room_to_expand(read, len(graph), copies=3)  # scaled, joined and whitened
        observed = Observed(graph, graph.columns)
        terms = DEFAULT_TERMS if self.assumed else MAX_TERMS
        self.mechanisms, self.explained = fit_mechanisms(self.diagram, self.given, observed, terms)
        self.columns, self._last = columns, observed
        self._fitted: Observed | None = observed
        return self

    def counterfactual(
        self,
        graph: Graph,
        do: Mapping[str, Any],
        *,
        nodes: Any = None,
        seed: int = 0,
        blocked: Sequence[Any] = (),
    ) -> Graph:
        """The graph as it would have been under `do`, every node keeping its own noise.

        Args:
            do: For each column, a value, one value per node, or a function of the value that it
                would have had. For `EDGES`, an `EdgeChange` or a table of edges.
            nodes: The ids that `do` applies to; by default all.
            seed: Draws the noise that the data leave open, as for discrete columns and edges.
            blocked: Paths along which no change travels, written like `acceptable`.

        Examples:
            >>> world = scm.counterfactual(graph, {"gender": "male"}, nodes=[17])
            >>> print(world.nodes["income"][17] > graph.nodes["income"][17])
            True
            >>> world.nodes["age"].equals(graph.nodes["age"])  # gender does not cause it
            True
        """
        return self.world(graph, do, nodes=nodes, seed=seed, blocked=as_paths(blocked)).graph()

    def world(
        self,
        graph: Graph,
        do: Mapping[str, Any],
        *,
        nodes: Any = None,
        seed: int = 0,
        blocked: tuple[Path, ...] = (),
    ) -> World:
        """Like `counterfactual`, but each variable is worked out only when asked for."""
        for path in blocked:
            self.diagram.require_path(path)
        observed, noise = self.observe(graph), Noise(seed, graph.node_keys)
        latents = {
            hidden: self._posterior(hidden, observed).draw(noise.stream(hidden).uniform())
            for hidden in self.diagram.latents
        }
        actions = actions_for(do, graph, observed.columns, nodes)
        return World(
            self.diagram, self.mechanisms, observed.given(latents), actions, noise, blocked
        )

    def perturbed(self, seed: int) -> "SCM":
        """This model as another sample might have estimated it.

        Only `Linear` mechanisms move. It needs no graph, unlike `refitted`, which moves them all.
        """
        other, generator = copy.copy(self), np.random.default_rng(seed)
        other.mechanisms = {
            name: mechanism.perturbed(generator) if isinstance(mechanism, Linear) else mechanism
            for name, mechanism in self.mechanisms.items()
        }
        other._fitted = None
        return other

    def refitted(self, graph: Graph, rows: Array) -> "SCM":
        """The same mechanisms of columns, fitted to some rows, as for a bootstrap."""
        observed = self.world(graph, {}).observed
        other = copy.copy(self)
        forms = self.mechanisms
        other.mechanisms, other._fitted = (
            refit_mechanisms(self.diagram, forms, observed, rows, forms),
            None,
        )
        return other

    def is_fitted_to(self, graph: Graph) -> bool:
        """Whether it is known to be. A loaded SCM does not remember its graph."""
        fitted = getattr(self, "_fitted", None)
        return fitted is not None and fitted.graph is graph

    def observe(self, graph: Graph) -> Observed:
        """The graph in this model's codes. What is inferred about the latest graph is kept."""
        if not self.columns:
            raise ValueError("This SCM is not fitted. Call scm.fit(graph) first.")
        last = getattr(self, "_last", None)
        if last is None or last.graph is not graph:
            last = self._last = Observed(graph, {**graph.columns, **self.columns})
        return last

    def is_deterministic(self, changed: Sequence[str], unread: Sequence[Any] = ()) -> bool:
        """Whether all that follows from changing these is the same in every draw of the noise."""
        return set(self.noisy(changed)) <= set(unread)

    def noisy(self, changed: Sequence[str]) -> list[str]:
        """The columns, and `EDGES`, whose response to changing these depends on the draw."""
        return [
            name
            for name in self.diagram.columns_reached(changed)
            if not self.mechanisms[name].is_deterministic
            or any(isinstance(parent, Latent) for parent in self.diagram.parents[name])
        ]

    def affordable_variants(self, graph: Graph, changed: Sequence[str]) -> int:
        """How many ways of changing these at one node can be worked out in a few seconds."""
        edges, reached = self.mechanisms.get(EDGES), self.diagram.columns_reached(changed)
        if any(map(self.diagram.has_peers, reached)):  # each is then an equilibrium of all nodes
            return max(_WORK_OF_EQUILIBRIA // (len(graph) + len(graph.topology)), 20)
        if isinstance(edges, EdgeMechanism) and EDGES in reached:
            return edges.affordable_variants(graph.topology)
        return 100_000

    def latents(self, graph: Graph) -> pd.DataFrame:
        """Each node's posterior mean and spread of each latent, from its features alone."""
        table: dict[str, Any] = {}
        for hidden in self.diagram.latents:
            posterior = self._posterior(hidden, self.observe(graph))
            table |= {hidden.name: posterior.mean, f"{hidden.name}_sd": posterior.spread}
        return pd.DataFrame(table, graph.ids)

    def exogenous(self, graph: Graph, column: str, *, seed: int = 0) -> pd.DataFrame:
        """Each node's own noise in a column: for a linear mechanism, its scaled residual."""
        world, mechanism = self.world(graph, {}, seed=seed), self.mechanisms.get(column)
        if not isinstance(mechanism, Mechanism):
            raise ValueError(f"{column!r} is not a column with parents, so it has no such noise.")
        known = ~np.isnan(world.observed[column])
        inputs = world.observed.inputs(self.diagram.parents[column]).take(known)
        noise = world.noise.stream(column).take(known)
        found = mechanism.abduct(inputs, world.observed[column][known], noise)
        table = pd.DataFrame(found, graph.ids[known]).reindex(graph.ids)
        return (
            table.set_axis([column], axis=1) if found.ndim == 1 else table.add_prefix(f"{column}_")
        )

    def sample(self, size: int, *, seed: int = 0, **options: Any) -> Population:
        """Draw a population from hand-written mechanisms. Takes `Graph.from_pandas`'s keywords."""
        if "sensitive" not in options:
            raise TypeError("sample() needs sensitive=, the name of the sensitive column.")
        return sample(self.diagram, self.given, size, seed, options)

    def summary(self) -> pd.DataFrame:
        """Each variable's parents, its mechanism, and the R² of its parents."""
        rows = {
            name: {
                "parents": ", ".join(map(str, parents)),
                "mechanism": self.mechanisms[name].describe() if self.columns else "not fitted",
                "r2": self.explained.get(name, np.nan),
            }
            for name, parents in self.diagram.parents.items()
            if parents
        }
        return pd.DataFrame(rows.values(), list(rows), ["parents", "mechanism", "r2"])

    def falsify(
        self, graph: Graph, *, columns: Sequence[str] | None = None, seed: int = 0
    ) -> "Falsification":
        """Test the independences that the diagram implies. It need not be fitted.

        `columns` are the features outside the diagram to include; by default all.
        """
        from .bridges.falsification import falsify

        self.diagram.require_columns_of(graph)
        return falsify(self.diagram, Observed(graph, graph.columns), columns, seed)

    def identify(self, treatment: str, outcome: str) -> "Identification":
        """Whether the diagram lets data determine the total effect of one column on another."""
        require_dowhy("SCM.identify")
        from .bridges.identification import identify

        return identify(self.diagram, treatment, outcome)

    def draw(self, sensitive: str | Sequence[str] = (), *, axes: Any = None) -> "Figure":
        """A matplotlib figure of the diagram, which colours `sensitive` and all that it reaches."""
        from .bridges.drawing import draw

        return draw(self.diagram, [sensitive] if isinstance(sensitive, str) else sensitive, axes)

    def to_networkx(self) -> "nx.DiGraph":
        from .bridges.networks import to_networkx

        return to_networkx(self.diagram)

    def to_dowhy(self, graph: Graph) -> tuple[Any, pd.DataFrame]:
        """A fitted `dowhy.gcm` model with our mechanisms, and its table.

        DoWhy has no edges, so summaries of neighbours and latents become roots of that table.
        """
        require_dowhy("SCM.to_dowhy")
        from .bridges.gcm import to_dowhy

        return to_dowhy(self.world(graph, {}))

    def save(self, path: storage.FilePath) -> None:
        """Write one file, which `load` opens. It holds no node's row."""
        storage.write(path, self)

    def _posterior(self, hidden: Latent, observed: Observed) -> Posterior:
        if hidden not in observed.memo:
            graph = observed.graph
            children = {
                name: mechanism
                for name, mechanism in self.mechanisms.items()
                if isinstance(mechanism, Mechanism) and hidden in mechanism.parents
                if name in graph.columns and name != graph.target
            }
            observed.memo[hidden] = Posterior.of(hidden, children, observed)
        return observed.memo[hidden]

    def __repr__(self) -> str:
        return "\n  ".join(["SCM" if self.columns else "SCM (not fitted)", *self.diagram.lines()])


def _parents_in(name: Any, entry: Any) -> tuple[Variable, ...]:
    if not isinstance(name, str):
        raise TypeError(f"A key of an SCM must be a column's name or EDGES, not {name!r}.")
    if isinstance(entry, Mechanism | EdgeMechanism):
        if isinstance(entry, EdgeMechanism) != (name == EDGES):
            role = "the edges" if isinstance(entry, EdgeMechanism) else "a column"
            raise TypeError(f"{type(entry).__name__} describes {role}, so it cannot be {name!r}.")
        entry = entry.parents
    if not isinstance(entry, list | tuple):
        raise TypeError(
            f"The parents of {name!r} must be a list, such as [{entry!r}], or a mechanism."
        )
    return tuple(entry)
