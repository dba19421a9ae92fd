"""For the default diagram: how an effect travels on, through other columns and along the edges.

Data seldom tell which of two columns causes the other, so arrows follow the order of the table.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from ..common import Array
from ..graph import Graph
from .autocorrelation import TieSample
from .likeness import normal_scores
from .variables import EDGES, Variable, neighbors
from .whitening import Whitened

_MOST_ROWS, _FEWEST_ROWS = 20_000, 100
_MOST_COLUMNS, _MOST_PARENTS, _MOST_LEVELS = 30, 2, 8
_MOST_CIRCLES = 40
_SIGNIFICANT = 0.001

# The least that earns an arrow: a gap in standard deviations, two partial R², and a correlation.
_LEAST_EFFECT, _LEAST_BY_COLUMN, _LEAST_BY_NEIGHBORS, _LEAST_LIKENESS = 0.3, 0.02, 0.002, 0.05


def knock_on_arrows(graph: Graph, names: list[str]) -> list[tuple[Variable, str]]:
    """Pairs of a further parent and its child, which is one of the named columns or `EDGES`."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(graph.has_group))[:_MOST_ROWS]
    if len(rows) < _FEWEST_ROWS:
        return []
    search = _Search(graph, rows)
    numbers = [name for name in names if graph.columns[name].is_numeric]
    categories = [name for name in names if graph.columns[name].kind == "categorical"]
    arrows = search.among_columns(numbers)
    if len(graph.topology):
        arrows += search.from_neighbors(numbers, arrows) + search.to_edges(categories)
    return arrows


@dataclass(eq=False)
class _Search:
    graph: Graph
    rows: Array

    def __post_init__(self) -> None:
        self.groups = np.hstack([self._numbers(name, self.rows) for name in self.graph.sensitive])
        self.ties = TieSample.of(self.graph.topology, 0)

    def among_columns(self, names: list[str]) -> list[tuple[Variable, str]]:
        """Among those that the group clearly moves, from each to later ones that go with it."""
        if len(names) < 2:
            return []
        table = self._table(names, self.rows)
        effects = np.array([self._effect(column) for column in table.T])
        sources = np.sort(np.argsort(-effects, kind="stable")[:_MOST_COLUMNS])
        sources = sources[effects[sources] > _LEAST_EFFECT]
        arrows: list[tuple[Variable, str]] = []
        for child in sources:
            parents = self._best(table, child, sources[sources < child], [])
            # An unaffected cause would bias the effect that is passed on, if it were left out.
            parents += self._best(table, child, np.arange(child), parents)[:1]
            arrows += [(names[parent], names[child]) for parent in parents]
        return arrows

    def from_neighbors(
        self, names: list[str], arrows: list[tuple[Variable, str]]
    ) -> list[tuple[Variable, str]]:
        """To a column that follows the neighbours' groups, beyond a node's own."""
        graph, found = self.graph, list[tuple[Variable, str]]()
        for group in (
            name for name in graph.sensitive if graph.columns[name].width <= _MOST_LEVELS
        ):
            summary = neighbors(group)
            means = summary.summarize(graph.columns[group], graph.values[group], graph.topology)
            around = np.column_stack([normal_scores(part) for part in means[self.rows].T])
            for name in names:
                own = self._numbers(name, self.rows)
                parents = [str(parent) for parent, child in arrows if child == name]
                given = [self.groups, *(self._numbers(parent, self.rows) for parent in parents)]
                follows = _clearly_explained(own, around, given, _LEAST_BY_NEIGHBORS).any()
                if follows and not self._shapes_ties(name, np.nan_to_num(means)):
                    found.append((summary, name))
        return found[:_MOST_COLUMNS]

    def to_edges(self, names: list[str]) -> list[tuple[Variable, str]]:
        """From the category that ties follow most, such as a city, if the group hardly moves it."""
        found = {}
        for name in names[:_MOST_COLUMNS]:
            if 1 < self.graph.columns[name].width <= _MOST_CIRCLES:
                p_value, size = min(map(self.ties.likeness, self._numbers(name, self.ties.rows).T))
                effects = (self._effect(part) for part in self._numbers(name, self.rows).T)
                is_clear = p_value * _MOST_CIRCLES < _SIGNIFICANT and size > _LEAST_LIKENESS
                if is_clear and max(effects) < _LEAST_EFFECT:
                    found[name] = size
        blocks = np.prod([self.graph.columns[name].width + 2 for name in self.graph.sensitive])
        fits = blocks <= _MOST_CIRCLES and not any(
            self.graph.columns[n].is_numeric for n in self.graph.sensitive
        )
        return [(max(found, key=lambda name: found[name]), EDGES)] if found and fits else []

    def _shapes_ties(self, name: str, around: Array) -> bool:
        """Then the neighbours' groups are its effect rather than its cause."""
        rows = self.ties.rows
        groups = [self._numbers(group, rows) for group in self.graph.sensitive]
        rest = _beyond(self._numbers(name, rows), [*groups, around[rows]])
        p_value, size = self.ties.likeness(rest[:, 0])
        return p_value < _SIGNIFICANT and size > _LEAST_LIKENESS

    def _best(self, table: Array, child: int, among: Array, chosen: list[int]) -> list[int]:
        """One at a time, the column that says most about the child beyond those before it."""
        found: list[int] = []
        while len(among) and len(found) < _MOST_PARENTS:
            given = [self.groups, table[:, chosen + found]]
            shares = _clearly_explained(table[:, among], table[:, [child]], given, _LEAST_BY_COLUMN)
            if not shares.any():
                break
            found.append(int(among[shares.argmax()]))
        return found

    def _effect(self, values: Array) -> float:
        """The largest clear gap between one group and the rest, in standard deviations."""
        groups, spread = self.groups - self.groups.mean(axis=0), values.std() or 1
        is_indicator = np.isin(self.groups, (0, 1)).all(axis=0)
        variance = groups.var(axis=0) + 1e-12
        slopes = np.abs(values @ groups) / (len(values) * variance * spread)
        is_clear = chdtrc(1, len(values) * variance * slopes**2) * len(slopes) < _SIGNIFICANT
        return float((slopes * np.where(is_indicator, 1, 2) * is_clear).max())

    def _table(self, names: list[str], rows: Array) -> Array:
        return np.hstack([self._numbers(name, rows) for name in names])

    def _numbers(self, name: str, rows: Array) -> Array:
        column, values = self.graph.columns[name], self.graph.values[name][rows]
        if column.is_numeric:
            return normal_scores(values)[:, None]
        return np.nan_to_num(column.expand(values))


def _clearly_explained(table: Array, block: Array, given: list[Array], least: float) -> Array:
    """For each column, the partial R² of `block`; or 0 if that is too small, or may be chance."""
    size, rest = len(table), _beyond(np.hstack([table, block]), given)
    table, block = np.hsplit(rest, [table.shape[1]])
    if np.abs(block).max() < 1e-6:
        return np.zeros(table.shape[1])
    directions = Whitened.of(block).matrix
    shares = ((directions.T @ table) ** 2).sum(axis=0) / (size * (table**2).sum(axis=0) + 1e-3)
    is_clear = chdtrc(directions.shape[1], size * shares) < _SIGNIFICANT
    return shares * (is_clear & (shares > least))


def _beyond(table: Array, given: list[Array]) -> Array:
    return Whitened.of(np.hstack([np.ones((len(table), 1)), *given])).unexplained(table)
