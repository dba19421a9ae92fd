"""Abduction, action and prediction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ..common import Array, has_missing
from ..graph import Graph
from .diagram import Diagram, Path
from .edges import EdgeMechanism
from .equilibrium import equilibrium
from .inputs import Inputs
from .interventions import Action
from .mechanisms import Mechanism
from .noise import Noise
from .observed import Observed
from .variables import EDGES, Neighbors, Variable

_DENSE = 0.4  # with more rows changed than this, gathering them costs more than it saves


@dataclass(eq=False)
class World:
    """What each variable becomes under some actions.

    Along a `blocked` path, a child sees its parent as it is in the `reference` world, which by
    default is the observed one. A variable that nothing reaches is the very object
    that was observed, and a node whose parents did not change keeps its value bit for bit.
    """

    diagram: Diagram
    mechanisms: Mapping[str, Mechanism | EdgeMechanism]
    observed: Observed
    actions: Mapping[str, Action]
    noise: Noise
    blocked: tuple[Path, ...] = ()
    reference: "World | None" = None
    _values: dict[tuple[Variable, frozenset[Path]], Any] = field(default_factory=dict, init=False)

    def graph(self) -> Graph:
        graph, columns = self.observed.graph, self.observed.columns
        reached = [*self.actions, *self.diagram.descendants_of(list(self.actions))]
        names = [name for name in reached if isinstance(name, str) and name in graph.columns]
        changed = {
            columns[n]: self.value(n) for n in names if self.value(n) is not self.observed[n]
        }
        return graph.with_values(changed, self.value(EDGES))

    def with_mechanisms(self, mechanisms: Mapping[str, Mechanism | EdgeMechanism]) -> "World":
        other = [name for name in mechanisms if mechanisms[name] is not self.mechanisms[name]]
        return replace(self, mechanisms=mechanisms).reusing(self, other)

    def reusing(self, other: "World", differing: Sequence[Variable]) -> Self:
        """Takes over what `other` has worked out, but for some variables and all they cause."""
        stale = {*differing, *self.diagram.descendants_of(differing)}
        self._values |= {key: value for key, value in other._values.items() if key[0] not in stale}
        return self

    def value(self, variable: Variable, begun: frozenset[Path] = frozenset()) -> Any:
        """The variable as one child sees it.

        We walk from effects back to causes. `begun` holds what is left of the blocked paths whose
        end the walk has followed so far; when one is used up, the walk reads the reference.
        """
        if (variable, begun) not in self._values:
            open_paths = [path for path in (*begun, *self.blocked) if path[-1] == variable]
            act = self.actions.get(variable, _as_it_is) if isinstance(variable, str) else _as_it_is
            if (variable,) in open_paths:
                found = act(self._held(variable))
            else:
                parents = {}
                for parent in self.diagram.parents_of(variable):
                    rest = frozenset(path[:-1] for path in open_paths if path[-2] == parent)
                    is_blocked = (parent,) in rest
                    parents[parent] = self._held(parent) if is_blocked else self.value(parent, rest)
                if isinstance(variable, str) and self.diagram.has_peers(variable):
                    found = self._among_peers(variable, parents, act, open_paths)
                else:
                    found = act(self._respond(variable, parents))
            self._values[variable, begun] = found
        return self._values[variable, begun]

    def inputs(self, parents: Sequence[Variable]) -> Inputs:
        values = {parent: self.value(parent) for parent in parents}
        return Inputs(values, self.observed.columns, len(self.observed.graph))

    def _among_peers(
        self, name: str, parents: dict[Variable, Any], act: Action, open_paths: list[Path]
    ) -> Any:
        """The action is inside the loop, so that peers follow those whose value is set."""
        peers = Neighbors(name)

        def given(means: Any) -> Any:
            known = parents | {peers: means}
            return act(self._respond(name, {p: known[p] for p in self.diagram.parents[name]}))

        def respond(values: Any) -> Any:
            return given(self._respond(peers, {name: values, EDGES: parents[EDGES]}))

        if (peers,) in self.blocked or (peers, name) in open_paths:
            return given(self._held(peers))
        spread = np.nanstd(self.observed[name]) or 1.0
        return equilibrium(
            respond, self._held(name), lambda *two: self._gap(name, *two) / spread, name
        )

    def _gap(self, name: str, first: Any, second: Any) -> float:
        """The largest difference between two values of a column."""
        return float(np.nanmax(np.abs(first - second), initial=0))

    def _held(self, variable: Variable) -> Any:
        return self.observed[variable] if self.reference is None else self.reference.value(variable)

    def _respond(self, variable: Variable, parents: dict[Variable, Any]) -> Any:
        observed = self.observed
        if all(value is observed[parent] for parent, value in parents.items()):
            return observed[variable]
        reference = self.reference
        if (
            reference is not None
            and not reference.blocked
            and variable not in reference.actions
            and all(value is reference.value(parent) for parent, value in parents.items())
        ):
            return reference.value(variable)
        if isinstance(variable, Neighbors):
            name = variable.column
            return variable.summarize(observed.columns[name], parents[name], parents[EDGES])
        assert isinstance(variable, str)
        before = observed.inputs(tuple(parents))
        after = Inputs(parents, observed.columns, before.size)
        mechanism, noise = self.mechanisms[variable], self.noise.stream(variable)
        if isinstance(mechanism, EdgeMechanism):
            return mechanism.counterfactual(before, after, observed[EDGES], noise)
        return respond(mechanism, before, after, observed[variable], noise)


def _as_it_is(value: Any) -> Any:
    return value


def respond(
    mechanism: Mechanism, before: Inputs, after: Inputs, values: Array, noise: Noise
) -> Array:
    """A column's values once its parents are `after`."""
    moves, is_complete = (
        after.differs_from(before),
        mechanism.takes_missing or not has_missing(values),
    )
    if not is_complete:
        moves &= ~np.isnan(values)
    if not moves.any():
        return values
    if is_complete and np.count_nonzero(moves) > _DENSE * len(moves):
        result = mechanism.counterfactual(before, after, values, noise)
        return result if moves.all() else np.where(moves, result, values)
    rows = np.flatnonzero(moves)
    result = values.copy()
    result[rows] = mechanism.counterfactual(
        before.take(rows), after.take(rows), values[rows], noise.take(rows)
    )
    return result
