"""Many small interventions at once, each in a world of its own.

Variant v equals `SCM.counterfactual` with the same seed, applied to that variant's nodes alone.
A variable's value here is its difference from the observed one, or None for no difference.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..common import Array
from ..graph import Column, Topology
from ..graph.keys import distinct, find
from ..graph.variants import Overrides, Pairs, Rewiring, entries_of
from .edges import EdgeMechanism
from .inputs import Inputs, differs
from .interventions import Action, EdgeChange, Setting, checked_do
from .observed import Observed
from .variables import EDGES, Neighbors, Variable
from .world import World, respond

_TRIED_ALONE = 8


@dataclass(eq=False)
class Variants(World):
    @classmethod
    def of(cls, world: World, *requests: tuple[Mapping[str, Any], Array]) -> "Variants":
        """Each request is a `do`, and the sorted keys (variant * size + node) that it is for."""
        observed, actions = world.observed, dict[str, list[Action]]()
        for do, keys in requests:
            for name, value in checked_do(do, observed.columns).items():
                act = _set_edges if name == EDGES else _set_column
                actions.setdefault(name, []).append(act(observed, name, value, keys))
        chained = {name: _in_turn(steps) for name, steps in actions.items()}
        return cls(world.diagram, world.mechanisms, observed, chained, world.noise, world.blocked)

    def pinned(self, values: Mapping[str, Overrides], add: Pairs, remove: Pairs) -> "Variants":
        """With encoded values and ties besides, which may differ from variant to variant."""
        observed = self.observed
        steps: dict[str, Action] = {
            name: partial(_overwritten, observed[name], wanted) for name, wanted in values.items()
        }
        if len(add[0]) or len(remove[0]):
            steps[EDGES] = partial(_edited, observed[EDGES], add, remove)
        earlier = {n: _in_turn([a, steps[n]]) if n in steps else a for n, a in self.actions.items()}
        return replace(self, actions=steps | earlier)

    @property
    def rewiring(self) -> Rewiring:
        return self.value(EDGES) or Rewiring(self.observed[EDGES])

    def changed_keys(self, names: list[str]) -> Array:
        """The nodes at which any of these columns differs."""
        found = [change.keys for name in names if (change := self.value(name)) is not None]
        return distinct(np.concatenate([np.empty(0, np.int64), *found]))

    def at(self, column: Column, keys: Array) -> Array:
        """A column's values, in the codes of `column`."""
        values = _at(self.value(column.name), keys, self.observed[column.name])
        return column.recode(values, self.observed.columns[column.name])

    def _held(self, variable: Variable) -> None:
        return None

    def _gap(self, name: str, first: Overrides | None, second: Overrides | None) -> float:
        changed = [change.keys for change in (first, second) if change is not None]
        keys = np.concatenate([np.empty(0, np.int64), *changed])
        return super()._gap(name, *(_at(c, keys, self.observed[name]) for c in (first, second)))

    def _respond(self, variable: Variable, parents: dict[Variable, Any]) -> Any:
        if all(change is None for change in parents.values()):
            return None
        if isinstance(variable, Neighbors):
            return self._summarize(variable, parents[variable.column], parents[EDGES])
        assert isinstance(variable, str)
        observed, noise = self.observed, self.noise.stream(variable)
        keys = distinct(np.concatenate([c.keys for c in parents.values() if c is not None]))
        nodes, everyone = keys % len(observed.graph), observed.inputs(tuple(parents))
        values = {parent: _at(change, keys, observed[parent]) for parent, change in parents.items()}
        after, mechanism = Inputs(values, observed.columns, len(keys)), self.mechanisms[variable]
        if isinstance(mechanism, EdgeMechanism):
            return mechanism.rewire(everyone, keys, after, observed[EDGES], noise) or None
        own = observed[variable][nodes]
        moved = respond(mechanism, everyone.take(nodes), after, own, noise.take(nodes))
        return _differences(keys, moved, observed[variable])

    def _summarize(
        self, summary: Neighbors, change: Overrides | None, rewiring: Rewiring | None
    ) -> Overrides | None:
        """The observed sums, corrected for each neighbour that changed, came or went."""
        column, values = self.observed.columns[summary.column], self.observed[summary.column]
        topology, memo = self.observed[EDGES], self.observed.memo
        if ("sums", summary) not in memo:
            memo["sums", summary] = topology.sums(summary.terms(column, values))
        size, receivers, amounts = topology.size, [], []
        if change is not None:
            nodes = change.keys % size
            counts, heard_by = entries_of(topology.outgoing, nodes)
            receivers.append(heard_by + np.repeat(change.keys - nodes, counts))
            step = summary.terms(column, change.values) - summary.terms(column, values[nodes])
            amounts.append(np.repeat(step, counts, axis=0))
        if rewiring is not None:
            senders = rewiring.receivers - rewiring.receivers % size + rewiring.senders
            receivers.append(rewiring.receivers)
            amounts.append(
                rewiring.sign[:, None] * summary.terms(column, _at(change, senders, values))
            )
        keys, rows = np.unique(np.concatenate(receivers), return_inverse=True)
        sums = memo["sums", summary][keys % size]
        for index, amount in enumerate(np.concatenate(amounts).T):
            sums[:, index] += np.bincount(rows, amount, len(keys))
        return _differences(keys, summary.from_sums(sums), self.observed[summary])


def _at(change: Overrides | None, keys: Array, observed: Array) -> Array:
    return observed[keys % len(observed)] if change is None else change.at(keys, observed)


def _differences(keys: Array, values: Array, observed: Array) -> Overrides | None:
    changed = differs(values, observed[keys % len(observed)])
    return Overrides(keys[changed], values[changed]) if changed.any() else None


def _in_turn(steps: list[Action]) -> Action:
    def act(natural: Any) -> Any:
        for step in steps:
            natural = step(natural)
        return natural

    return act


def _set_column(observed: Observed, name: str, value: Any, keys: Array) -> Action:
    setting = Setting(value, observed.graph, observed.columns[name])

    def act(natural: Overrides | None) -> Overrides | None:
        if not len(keys):
            return natural
        current, (variant, rows) = (
            _at(natural, keys, observed[name]),
            np.divmod(keys, len(observed.graph)),
        )
        wanted = setting.values(current, rows)
        if callable(value):
            # A function of a Series, such as one that takes its mean, must see one variant only.
            parts = np.split(np.arange(len(keys)), np.flatnonzero(np.diff(variant)) + 1)
            tried = parts[:: 1 + len(parts) // _TRIED_ALONE]
            if any(differs(setting.values(current[p], rows[p]), wanted[p]).any() for p in tried):
                wanted = np.concatenate([setting.values(current[p], rows[p]) for p in parts])
        return _overwritten(observed[name], Overrides(keys, wanted), natural)

    return act


def _overwritten(observed: Array, wanted: Overrides, natural: Overrides | None) -> Overrides | None:
    touched = wanted.keys if natural is None else distinct(np.r_[wanted.keys, natural.keys])
    values = _at(natural, touched, observed)
    values[find(touched, wanted.keys)[0]] = wanted.values
    return _differences(touched, values, observed)


def _set_edges(observed: Observed, name: str, value: Any, keys: Array) -> Action:
    if not isinstance(value, EdgeChange):
        raise TypeError("Here, do[EDGES] must be an EdgeChange(add=..., remove=...).")
    topology = observed[EDGES]
    offsets = distinct(keys - keys % topology.size)[:, None]
    added, removed = (
        ((offsets + edges.source).ravel(), (offsets + edges.target).ravel())
        for edges in value.edges(observed.graph.ids, topology.directed)
    )
    return partial(_edited, topology, added, removed)


def _edited(
    topology: Topology, add: Pairs, remove: Pairs, natural: Rewiring | None
) -> Rewiring | None:
    return (natural or Rewiring(topology)).edit(add, remove) or None
