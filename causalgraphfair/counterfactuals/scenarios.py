"""The interventions on the sensitive columns that training and audits range over."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..common import Array
from ..graph import Column, Graph
from ..scm.noise import Noise, derive_seed
from .generators import Generator

EVERYONE_CHANGED = "everyone changed"
RANDOM_MIX = "random mix"
MAX_DRAWS = 10_000  # of the noise, wherever a user chooses how many
_MAX_UNIFORM_WORLDS = 8
_ENDS = (0.1, 0.9)


class Scenario(NamedTuple):
    """Rates are averaged over the scenarios of one `subject`, and the worst subject counts.

    Otherwise a column that has no effect would water down one that has.
    """

    name: str
    subject: str  # the columns that it changes

    @property
    def is_uniform(self) -> bool:
        """Whether it puts everyone in one group."""
        return self.name.startswith(f"everyone {self.subject} = ")

    @property
    def is_mix(self) -> bool:
        return self.name.startswith(RANDOM_MIX)


def scenarios(graph: Graph, seed: int) -> dict[str, dict[str, Array]]:
    """Everyone in one group, for the largest groups; everyone changed; and groups at random.

    For a numeric column the "groups" are a low and a high value, and a changed value is half the
    population away. A node whose value is missing is never changed.
    """
    graph.require_groups()
    found: dict[str, dict[str, Array]] = {}
    changed, mixed = {}, {}
    for name in graph.sensitive:
        column, values = graph.columns[name], graph.values[name]
        uniform = Noise(seed, graph.node_keys).stream("scenario").uniform(name)
        common, other, drawn = (_numbers if column.is_numeric else _groups)(values, uniform)
        for value in common:
            label = column.decode(np.array([value]))[0]
            found[f"everyone {name} = {label}"] = {name: _where_known(column, values, value)}
        changed[name] = _where_known(column, values, other)
        mixed[name] = _where_known(column, values, drawn)
        if len(graph.sensitive) > 1:
            found[f"everyone's {name} changed"] = {name: changed[name]}
            found[f"{RANDOM_MIX} of {name}"] = {name: mixed[name]}
    return found | {EVERYONE_CHANGED: changed, RANDOM_MIX: mixed}


def interventions(
    graph: Graph, draws: int, seed: int, purpose: str
) -> Iterator[tuple[Scenario, dict[str, Array], int]]:
    """Each scenario `draws` times, with its `do` and a seed that no other `purpose` has."""
    for draw in range(draws):
        for name, do in scenarios(graph, derive_seed(purpose, seed, draw)).items():
            yield Scenario(name, ", ".join(do)), do, derive_seed(purpose, seed, draw, name)


def worlds(
    generator: Generator, graph: Graph, draws: int, seed: int, purpose: str
) -> Iterator[tuple[Scenario, Callable[[], Graph]]]:
    """Each of those with a function that makes its world."""
    for scenario, do, own_seed in interventions(graph, draws, seed, purpose):
        yield scenario, partial(generator.world, graph, do, seed=own_seed)


def column_sets(graph: Graph) -> list[tuple[str, ...]]:
    """Each sensitive column alone, and then all together. Their effects may cancel, or add up."""
    return list(dict.fromkeys([*((name,) for name in graph.sensitive), graph.sensitive]))


def common_values(graph: Graph) -> dict[str, Array]:
    """For each sensitive column, the encoded values of the scenarios with everyone in one group."""
    found, unused = {}, np.zeros(len(graph))
    for name in graph.sensitive:
        choose = _numbers if graph.columns[name].is_numeric else _groups
        found[name] = choose(graph.values[name], unused)[0]
    return found


def _groups(values: Array, uniform: Array) -> tuple[Array, Array, Array]:
    groups, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    largest = np.sort(np.argsort(-sizes, kind="stable")[:_MAX_UNIFORM_WORLDS])
    other = np.searchsorted(groups, values) + 1 + (uniform * (len(groups) - 1)).astype(np.intp)
    drawn = (uniform * len(groups)).astype(np.intp)
    return groups[largest], groups[other % len(groups)], groups[drawn]


def _numbers(values: Array, uniform: Array) -> tuple[Array, Array, Array]:
    ordered = np.sort(values[~np.isnan(values)])
    ends = ordered[[int(end * len(ordered)) for end in _ENDS]]
    rank = (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) // 2
    other = ordered[(rank + len(ordered) // 2) % len(ordered)]
    common = ends if ends[0] < ends[1] else ordered[[0, -1]]
    return common, other, ordered[(uniform * len(ordered)).astype(np.intp)]


def _where_known(column: Column, values: Array, wanted: Array) -> Array:
    return column.decode(np.where(np.isnan(values), np.nan, wanted))
