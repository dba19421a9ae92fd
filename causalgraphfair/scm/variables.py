"""What a diagram may name besides columns: the edges, summaries of neighbours, hidden causes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..common import Array, plain, unknown
from ..graph import Column, Topology
from ..storage import saveable

EDGES = "EDGES"
_SUMMARIES = ("mean", "sum", "count", "share")


@saveable
@dataclass(frozen=True, repr=False)
class Neighbors:
    """A summary of one column over each node's neighbours. See `neighbors`."""

    column: str
    how: str = "mean"
    value: Any = None

    def terms(self, column: Column, values: Array) -> Array:
        """What each node adds to its neighbours' sums. The last entry says if it counts at all."""
        if self.value is not None:
            numbers = (values == column.encode([self.value])[0])[:, None]
        elif column.is_numeric and self.how == "share":
            raise ValueError(
                f"{self} needs the value to take the share of, since {self.column!r} is a number. "
                "Pass value=, or use the mean."
            )
        elif column.is_numeric and self.how == "count":
            numbers = np.ones((len(values), 1))
        else:
            numbers = column.expand(values)
        terms = np.column_stack([numbers, np.ones(len(values))])
        terms[np.isnan(values)] = 0
        return terms

    def from_sums(self, sums: Array) -> Array:
        """The summary, from sums of `terms`. The mean of no neighbours is missing."""
        if self.how in ("sum", "count"):
            return sums[:, :-1]
        return sums[:, :-1] / np.where(sums[:, -1:] > 0, sums[:, -1:], np.nan)

    def summarize(self, column: Column, values: Array, topology: Topology) -> Array:
        return self.from_sums(topology.sums(self.terms(column, values)))

    def __repr__(self) -> str:
        how = "" if self.how == "mean" and self.value is None else f", {self.how}"
        value = "" if self.value is None else f", {self.value}"
        return f"neighbors({self.column}{how}{value})"


@saveable
@dataclass(frozen=True, repr=False)
class Latent:
    """A hidden cause. See `latent`."""

    name: str

    def __repr__(self) -> str:
        return f"latent({self.name})"


type Variable = str | Neighbors | Latent


def neighbors(column: str, how: str = "mean", value: Any = None) -> Neighbors:
    """A parent that summarises `column` over a node's neighbours, on the world's own edges.

    Args:
        column: Any column that is not downstream of the child. Or, with the mean, the child itself:
            then peers influence one another, in equilibrium.
        how: "mean", "sum", "count" or "share". A categorical column gives one number for each
            category; a binary one is about its second level.
        value: Count, or take the share of, the neighbours that have this value.
    """
    if how not in _SUMMARIES:
        raise unknown("summary of neighbours", how, _SUMMARIES)
    return Neighbors(column, how, plain(value))


def latent(name: str) -> Latent:
    """A hidden, standard normal cause that is shared by the columns that list it as a parent."""
    return Latent(name)
