"""The diagram that is assumed when the user gives none."""

import itertools

import numpy as np

from ..common import Array
from ..graph import Graph, UserItemGraph
from ..graph.columns import require_room_to_expand
from ..graph.cooccurrence import empty_cells
from .knock_on import knock_on_arrows
from .likeness import uniform_scores
from .mechanisms.ruled import ENOUGH_EXCEPTIONS
from .variables import EDGES, Variable

#: Curves and products for each column. Arrows that nobody vouched for get no elaborate mechanism.
DEFAULT_TERMS = 2

_MAX_ROWS = 20_000
_MIN_GROUP = 30
_MAX_GROUPS = 8
_MAX_PARTNERS = 3
_LARGE_DIFFERENCE = 0.35  # between two groups' correlations
_STANDARD_ERRORS = 5


def default_spec(graph: Graph) -> dict[str, list[Variable]]:
    """The sensitive columns drive every feature and the edges.

    Changing each column by itself would give worlds in which rows are impossible, or in which two
    columns together still reveal the old group. Those columns also get an earlier one as a parent.
    Further arrows follow an effect from one column to the next, and along the edges.
    """
    # A model will read them all, and fitting that many categories first would take hours.
    require_room_to_expand([graph.columns[name] for name in graph.features], len(graph), copies=1)
    of_items = graph.item_columns if isinstance(graph, UserItemGraph) else ()
    driven = [name for name in graph.features if name not in (*graph.sensitive, *of_items)]
    spec: dict[str, list[Variable]] = {name: list(graph.sensitive) for name in driven}
    if len(graph.topology):
        # Without a column of the items, a user's group could change only how many they have.
        tastes = [getattr(graph, "item_group", None) or name for name in of_items[:1]]
        spec[EDGES] = [*graph.sensitive, *tastes]
    arrows: list[tuple[Variable, str]] = [
        *_logical_pairs(graph, driven),
        *_revealing_pairs(graph, driven),
    ]
    arrows += [] if of_items else knock_on_arrows(graph, driven)
    for parent, child in dict.fromkeys(arrows):
        spec[child].append(parent)
    return spec


def _logical_pairs(graph: Graph, names: list[str]) -> list[tuple[str, str]]:
    """Among successive binary columns: dummies of one category, and one that implies the next."""
    names = [name for name in names if graph.columns[name].kind == "binary"]
    ones = [graph.values[name] == 1 for name in names]
    pairs: list[tuple[str, str]] = []
    start, latest = 0, np.full(len(graph), -1)  # the last column with a 1 in each row
    for end in range(len(names) + 1):
        overlap = latest[ones[end]].max(initial=-1) if end < len(names) else end
        if overlap >= start:  # so the run of columns that never overlap ends here
            run, counts = names[start:end], np.array([np.count_nonzero(o) for o in ones[start:end]])
            if (counts.sum() ** 2 - counts @ counts) / 2 / len(graph) >= ENOUGH_EXCEPTIONS:
                pairs += itertools.combinations(run, 2)
            start = overlap + 1
        if end < len(names):
            latest[ones[end]] = end
            if end and empty_cells(ones[end - 1], ones[end], ENOUGH_EXCEPTIONS).any():
                pairs.append((names[end - 1], names[end]))
    return pairs


def _revealing_pairs(graph: Graph, names: list[str]) -> list[tuple[str, str]]:
    """Columns whose rank correlation differs much between a group and the rest."""
    names = [name for name in names if graph.columns[name].kind != "categorical"]
    if len(names) < 2:
        return []
    rows = np.random.default_rng(0).permutation(len(graph))[:_MAX_ROWS]
    table = np.column_stack([uniform_scores(graph.values[name][rows]) for name in names])
    strength = np.zeros((len(names), len(names)))
    for name in graph.sensitive:
        values = graph.values[name][rows]
        groups = values > np.nanmedian(values) if graph.columns[name].is_numeric else values
        levels, sizes = np.unique(groups[~np.isnan(values)], return_counts=True)
        for level in levels[np.argsort(-sizes)][: _MAX_GROUPS if len(levels) > 2 else 1]:
            sides = [table[(groups == level) == side] for side in (True, False)]
            if min(map(len, sides)) >= _MIN_GROUP:
                (first, first_error), (second, second_error) = map(_correlations, sides)
                least = np.maximum(
                    _STANDARD_ERRORS * np.sqrt(first_error + second_error), _LARGE_DIFFERENCE
                )
                strength = np.fmax(strength, np.abs(first - second) / least)
    return [
        (names[parent], child)
        for index, child in enumerate(names)
        for parent in np.argsort(-strength[index, :index])[:_MAX_PARTNERS]
        if strength[index, parent] > 1
    ]


def _correlations(table: Array) -> tuple[Array, Array]:
    """With their squared standard errors, which are large for rare values. NaN if constant."""
    with np.errstate(invalid="ignore"):
        scaled = (table - table.mean(axis=0)) / np.where(
            np.ptp(table, axis=0), table.std(axis=0), np.nan
        )
        squares = scaled * scaled
        return scaled.T @ scaled / len(table), np.maximum(
            squares.T @ squares / len(table), 1
        ) / len(table)
