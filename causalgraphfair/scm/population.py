"""A population sampled from a hand-written SCM, whose counterfactuals are therefore known."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..common import Array, require_count
from ..graph import Column, Graph, Topology
from ..graph.inference import infer_column
from ..memory import require_room
from .diagram import Diagram
from .edges import EdgeMechanism
from .equilibrium import equilibrium
from .fitting import Mechanisms
from .inputs import Inputs
from .interventions import actions_for
from .mechanisms import Equation, Mechanism
from .noise import Noise, derive_seed
from .observed import Observed
from .variables import EDGES, Latent, Neighbors, Variable
from .world import World


@dataclass(eq=False)
class _Remembered(Equation):
    """An equation whose noise need not be inferred: it is the draw that made the population."""

    def abduct(self, inputs: Inputs, values: Array, noise: Noise) -> Array:
        return noise.uniform()


@dataclass(frozen=True, eq=False, repr=False)
class Population:
    """A `graph`, with the noise that made it."""

    graph: Graph
    diagram: Diagram
    _mechanisms: Mechanisms
    _observed: Observed
    _noise: Noise

    @property
    def parents(self) -> dict[str, list[Variable]]:
        """The true diagram without its equations and latents, ready for `SCM`."""
        return {
            name: [parent for parent in parents if not isinstance(parent, Latent)]
            for name, parents in self.diagram.parents.items()
            if parents
        }

    def counterfactual(self, do: Mapping[str, Any], *, nodes: Any = None) -> Graph:
        """The true counterfactual graph. Takes `do` and `nodes` as `SCM.counterfactual` does."""
        actions = actions_for(do, self.graph, self.graph.columns, nodes)
        return World(self.diagram, self._mechanisms, self._observed, actions, self._noise).graph()

    def __repr__(self) -> str:
        return f"Population with known counterfactuals\n{self.graph!r}"


def sample(
    diagram: Diagram,
    given: Mapping[str, Mechanism | EdgeMechanism],
    size: int,
    seed: int,
    options: dict[str, Any],
) -> Population:
    require_count("size", size)
    copies = 3 * len(diagram.order)  # each variable as drawn, as encoded, and in the graph
    require_room(8 * copies * int(size), f"A population of {size:,}", "Choose a smaller size.")
    keys = pd.util.hash_array(np.arange(size))
    noise = Noise(derive_seed("population", seed), keys)
    directed, types = options.get("directed", False), options.get("types") or {}
    coded = [*np.atleast_1d(options["sensitive"]), options.get("target")]
    columns: dict[str, Column] = {}
    values: dict[Variable, Any] = {EDGES: Topology.empty(size, directed)}
    table, mechanisms = {}, dict(given)
    memo: dict[Any, Any] = {}
    for variable in diagram.order:
        own, parents = noise.stream(variable), diagram.arrows_to(variable)
        if isinstance(variable, Latent):
            values[variable] = ndtri(own.uniform())
        elif isinstance(variable, Neighbors):
            name = variable.column
            values[variable] = variable.summarize(columns[name], values[name], values[EDGES])
        elif variable != EDGES or EDGES in diagram.parents:
            mechanism = given.get(variable)
            if diagram.has_peers(variable) and isinstance(mechanism, Equation):
                peers = Neighbors(variable)
                values[peers] = np.full((size, 1), np.nan)  # not yet known
                known = Inputs({p: values[p] for p in parents}, columns, size)
                values[peers] = _peers_mean(variable, mechanism, known, values[EDGES], own)
            inputs = memo.setdefault(
                parents, Inputs({p: values[p] for p in parents}, columns, size)
            )
            if isinstance(mechanism, EdgeMechanism):
                values[EDGES] = mechanism.sample(inputs, own, directed)
            elif isinstance(mechanism, Equation):
                table[variable] = series = pd.Series(mechanism.evaluate(inputs, own.uniform()))
                column = infer_column(
                    variable, series, types.get(variable), codes=variable in coded
                )
                columns[variable], values[variable] = column, column.encode(series)
                remembered = _Remembered(parents, mechanism.function, noise=mechanism.noise)
                mechanisms[variable] = remembered.fit(inputs, values[variable], column)
            else:
                raise ValueError(
                    f"To sample, every column needs an Equation and EDGES needs Ties, but "
                    f"{variable!r} has neither."
                )
    nodes = pd.DataFrame({name: table[name] for name in diagram.parents if name != EDGES})
    graph = replace(Graph.from_pandas(nodes, seed=seed, **options), topology=values[EDGES])
    latents = {hidden: values[hidden] for hidden in diagram.latents}
    return Population(
        graph, diagram, mechanisms, Observed(graph, columns, latents, memo | values), noise
    )


def _peers_mean(
    name: str, equation: Equation, known: Inputs, topology: Topology, noise: Noise
) -> Array:
    """In the equilibrium of a column whose equation reads it."""
    peers, column = Neighbors(name), Column(name, "continuous")

    def respond(values: Array) -> Array:
        means = peers.summarize(column, values, topology)
        inputs = Inputs({**known.values, peers: means}, known.columns, known.size)
        return equation.evaluate(inputs, noise.uniform()).astype(float)

    start = respond(np.zeros(known.size))
    spread = start.std() or 1.0
    settled = equilibrium(respond, start, lambda a, b: np.abs(a - b).max() / spread, name)
    return peers.summarize(column, settled, topology)
