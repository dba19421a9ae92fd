"""Single numbers that are read off a variable, to test whether something depends on it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..common import Array
from .observed import Observed
from .variables import EDGES, Neighbors, Variable
from .world import World

_MOST_LEVELS = 12
_TAIL = 0.005  # that is clipped, so that no single row decides a test

#: Gives any variable's values, in the observed graph or in a world.
type Lookup = Callable[[Variable], Any]


@dataclass(frozen=True, eq=False)
class Clue:
    """One number for each of some nodes."""

    variable: Variable
    observed: Array
    read: Callable[[Lookup], Array]
    is_plain: bool = True  # the value itself or a category, and no square or flag
    group: Variable | None = None  # the column that it is multiplied by

    @classmethod
    def of_degree(cls, observed: Observed, rows: Array) -> "Clue":
        def read(value_of: Lookup) -> Array:
            return np.log1p(value_of(EDGES).degree[rows])

        return cls(EDGES, read(observed.__getitem__), read)

    def within(self, group: "Clue") -> "Clue":
        """For an effect that differs between groups."""
        return replace(
            self,
            observed=self.observed * group.observed,
            read=lambda value_of: self.read(value_of) * group.read(value_of),
            group=group.variable,
        )

    def in_world(self, world: World) -> Array:
        return self.read(world.value)

    def is_open_to(self, parents: Collection[Variable], barred: Collection[Variable]) -> bool:
        """Whether it could be a further parent of a column, which causes the `barred`."""
        variable = self.variable
        sources = (variable.column, EDGES) if isinstance(variable, Neighbors) else (variable,)
        is_barred = any(source in barred for source in (*sources, self.group))
        return variable not in parents and not is_barred and self.group in (None, *parents)


def clues_in(variable: str | Neighbors, observed: Observed, rows: Array) -> list[Clue]:
    """An indicator for each common category, or a number and its square; and one for missing."""
    values, column = observed[variable][rows], observed.columns[_column_of(variable)]
    readers: list[tuple[Callable[[Array], Array], bool]] = []
    if isinstance(variable, Neighbors):
        for index in np.argsort(-np.nansum(values, axis=0), kind="stable")[:_MOST_LEVELS]:
            scale = _scaling(values[:, index])
            readers.append((partial(_of_part, scale, index), True))
    elif column.kind == "categorical":
        codes, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        common = codes[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]
        readers += [(partial(np.equal, code), True) for code in common]
    else:
        scale = _scaling(values)
        readers.append((scale, True))
        readers += [(lambda values: scale(values) ** 2, False)] * (column.kind != "binary")
    readers += [(np.isnan, False)] * isinstance(variable, str)

    def clue(reader: Callable[[Array], Array], is_plain: bool) -> Clue:
        def read(value_of: Lookup) -> Array:
            return reader(value_of(variable)[rows]).astype(float)

        return Clue(variable, reader(values).astype(float), read, is_plain)

    clues = (clue(*reader) for reader in readers)
    return [found for found in clues if len(rows) and np.ptp(found.observed)]


def _column_of(variable: str | Neighbors) -> str:
    return variable.column if isinstance(variable, Neighbors) else variable


def _of_part(scale: Callable[[Array], Array], index: int, table: Array) -> Array:
    return scale(table[:, index])


def _scaling(values: Array) -> Callable[[Array], Array]:
    """Standardises like these values, and makes a missing one the mean."""
    known = values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1)
    low, high = np.quantile(known, [_TAIL, 1 - _TAIL])
    low, high = (low, high) if low < high else (known.min(), known.max())
    # Counterfactual values may go further than any observed, and must not be cut short.
    low, high = low - (high - low), high + (high - low)
    mean, spread = known.clip(low, high).mean(), known.clip(low, high).std() or 1.0
    return lambda values: np.nan_to_num((values.clip(low, high) - mean) / spread)
