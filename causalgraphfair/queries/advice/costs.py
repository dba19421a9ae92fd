"""What it costs to move a column, or to make or break a tie."""

import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...common import Array, mid_ranks
from ...graph import Column, Graph
from ...scm.interventions import call_on
from .actions import as_user_value

#: A factor on the default cost, or a function of the old and new value (of a tie's two ids).
type Cost = float | Callable[[Any, Any], Any]

_BINARY_SHIFT = 0.5  # between the mid-ranks of any two groups that make up everyone
_MAX_KNOTS = 5000


class ColumnCost:
    """By default the percentile shift: the share of people that the move passes.

    People with the very same value count half. Otherwise, where nearly all have zero, the way from
    there to the very top would cost next to nothing.
    """

    def __init__(self, column: Column, observed: Array, given: Cost) -> None:
        self.column, self.given = column, checked(column.name, given)
        values, counts = np.unique(observed[~np.isnan(observed)], return_counts=True)
        ranks = mid_ranks(counts) / counts.sum()
        marks = np.linspace(0, 1, _MAX_KNOTS) if len(values) > _MAX_KNOTS else ranks
        kept = np.unique(np.searchsorted(ranks, marks).clip(max=len(ranks) - 1))
        # The least step off a value that many share already passes half of them.
        half = (counts[kept] - 1) / (2 * counts.sum())
        sides = [np.nextafter(values[kept], side) for side in (-np.inf, values[kept], np.inf)]
        width = np.ptp(values) or abs(values[0]) or 1
        values = np.column_stack(sides).ravel()
        ranks = (ranks[kept, None] + half[:, None] * [-1, 0, 1]).ravel()
        # Past the data, one more width of the data costs as much as passing everyone.
        far = 1e6 * width
        self.knots = np.r_[values[0] - far, values, values[-1] + far]
        self.ranks = np.r_[ranks[0] - 1e6, ranks, ranks[-1] + 1e6]

    def of(self, current: float, values: Array) -> Array:
        given, column = self.given, self.column
        if not len(values):
            return values
        if callable(given):
            old = as_user_value(column, current)
            found = call_on(lambda new: given(old, new), pd.Series(column.decode(values)))
            return valid(column.name, found)
        if column.kind in ("categorical", "binary"):
            return np.full(len(values), given * _BINARY_SHIFT)
        start, ends = (np.interp(v, self.knots, self.ranks) for v in (current, values))
        return given * np.abs(ends - start)


def tie_costs(graph: Graph, source: Array, target: Array, given: Cost) -> Array:
    """By default the percentile shift in degree that one more tie brings, on average."""
    if callable(checked("EDGES", given)):
        pairs = zip(graph.ids[source], graph.ids[target], strict=True)
        return valid("EDGES", [given(*pair) for pair in pairs])  # type: ignore[operator]
    shares = np.r_[np.bincount(graph.topology.degree) / len(graph), 0]
    return np.full(len(source), given * (shares[:-1] @ (shares[:-1] + shares[1:])) / 2)


def checked(name: str, given: Cost) -> Cost:
    if not callable(given) and not (isinstance(given, numbers.Real) and 0 <= given < math.inf):
        raise ValueError(f"costs[{name!r}] must be a number from 0, or a function, not {given!r}.")
    return given


def valid(name: str, found: Any) -> Array:
    costs = np.asarray(found, float)
    if not (costs >= 0).all():
        raise ValueError(
            f"costs[{name!r}] gave {costs[~(costs >= 0)][0]:g}. A cost is a number from 0, or "
            "infinity for what cannot be done. Use abs() on a difference."
        )
    return costs
