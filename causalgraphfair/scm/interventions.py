"""What `do` asks for, checked and encoded."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..common import Array, has_missing, unknown
from ..graph import Column, Graph, Topology
from ..graph.spelling import with_spelled_keys
from ..graph.tables import locate, read_edges
from .inputs import differs
from .variables import EDGES

#: Takes the value that a variable would have had, and gives the one that it is set to.
type Action = Callable[[Any], Any]


@dataclass(frozen=True)
class EdgeChange:
    """For `do={EDGES: ...}`: pairs of ids to add and to remove."""

    add: Any = ()
    remove: Any = ()

    def edges(self, ids: pd.Index, directed: bool) -> tuple[Topology, Topology]:
        """Those to add, and those to remove."""
        added, removed = (_pairs(pairs, ids, directed) for pairs in (self.add, self.remove))
        if removed.contains(added.sorted_keys).any():
            raise ValueError("An edge is both added and removed. List it once.")
        return added, removed

    def apply(self, topology: Topology, ids: pd.Index) -> Topology:
        added, removed = self.edges(ids, topology.directed)
        keep = ~removed.contains(topology.keys_of(topology.source, topology.target))
        return topology.edit(keep, added.source, added.target)


@dataclass(frozen=True)
class Setting:
    """The value that `do` gives a column."""

    value: Any
    graph: Graph
    column: Column

    def values(self, natural: Array, rows: Array | None) -> Array:
        """Encoded, for nodes that would have had `natural`. Without `rows`, those are all."""
        graph, column = self.graph, self.column
        if callable(self.value):
            ids = graph.ids if rows is None else graph.ids[rows]
            wanted = call_on(self.value, pd.Series(column.decode(natural), ids, copy=False))
        else:
            wanted = _for_rows(self.value, graph, column.name, rows)
        encoded = column.encode(wanted if pd.api.types.is_list_like(wanted) else [wanted])
        if len(encoded) not in (1, len(natural)):
            raise ValueError(
                f"do[{column.name!r}] has {len(encoded)} values for {len(natural)} nodes. "
                "Give one value, or one for each node."
            )
        column.require_possible(encoded)
        if has_missing(encoded):
            observed = graph.values[column.name][slice(None) if rows is None else rows]
            if (np.isnan(encoded) & ~np.isnan(natural + observed)).any():
                raise ValueError(f"do[{column.name!r}] has missing values. Give each node a value.")
        return encoded if len(encoded) == len(natural) else np.repeat(encoded, len(natural))

    def action(self, rows: Array | None) -> Action:
        def act(natural: Array) -> Array:
            if rows is None:
                result = self.values(natural, None)
            else:
                result = natural.copy()
                result[rows] = self.values(natural[rows], rows)
            return result if differs(result, natural).any() else natural

        return act


def checked_do(do: Mapping[str, Any], columns: Mapping[str, Column]) -> dict[str, Any]:
    """`do`, with its names spelled as the columns are."""
    if not isinstance(do, Mapping):
        raise TypeError(f"do must map columns to values, such as {{'age': 30}}, not {do!r}.")
    checked = with_spelled_keys(do, columns)
    for name in checked:
        if name != EDGES and name not in columns:
            raise unknown("column in do:", name, columns)
    return checked


def actions_for(
    do: Mapping[str, Any], graph: Graph, columns: Mapping[str, Column], nodes: Any
) -> dict[str, Action]:
    do = checked_do(do, columns)
    rows = None if nodes is None else rows_of(graph, nodes)
    return {
        name: _edge_action(value, graph)
        if name == EDGES
        else Setting(value, graph, columns[name]).action(
            graph.rows_with(name) if rows is None else rows
        )
        for name, value in do.items()
    }


def for_every_node(do: Mapping[str, Any], graph: Graph, rows: Array) -> dict[str, Any]:
    """`do` with its values for `rows` laid out by node, so that any batch of them can use it."""
    do = checked_do(do, graph.columns)
    laid_out = dict(do)
    for name, value in do.items():
        if name != EDGES and pd.api.types.is_list_like(value):
            if len(np.unique(rows)) < len(rows):
                raise ValueError("nodes repeats an id. Ask once for each value of a node.")
            laid_out[name] = np.empty(len(graph), object)
            laid_out[name][rows] = np.asarray(_for_rows(value, graph, name, rows), object)
    return laid_out


def rows_of(graph: Graph, nodes: Any) -> Array:
    """The positions of one id or several."""
    wanted = list(nodes) if pd.api.types.is_list_like(nodes) else [nodes]
    return locate(graph.ids, wanted, "nodes") if wanted else np.empty(0, np.int64)


def _pairs(pairs: Iterable[Any], ids: pd.Index, directed: bool) -> Topology:
    table = pairs if isinstance(pairs, pd.DataFrame) else pd.DataFrame(list(pairs))
    return read_edges(table, ids, directed)[0]


def _edge_action(value: Any, graph: Graph) -> Action:
    if isinstance(value, EdgeChange):
        return lambda natural: value.apply(natural, graph.ids)
    if not isinstance(value, pd.DataFrame):
        raise TypeError("do[EDGES] must be an EdgeChange(add=..., remove=...) or a table of edges.")
    given = _pairs(value, graph.ids, graph.topology.directed)
    return lambda natural: (
        natural if np.array_equal(given.sorted_keys, natural.sorted_keys) else given
    )


def call_on(function: Callable[[Any], Any], values: pd.Series) -> Any:
    """A function may be written for a whole column or for one value."""
    try:
        result = function(values)
    except (TypeError, ValueError, AttributeError):
        return values.map(function, na_action="ignore")
    return result if pd.api.types.is_list_like(result) else values.map(function, "ignore")


def _for_rows(value: Any, graph: Graph, name: str, rows: Array | None) -> Any:
    """A Series is matched by id, unless it shares the node table's index. Arrays go by position."""
    if isinstance(value, Mapping):
        raise TypeError(f"do[{name!r}] is a dict. Use a Series indexed by id, or a function.")
    if not pd.api.types.is_list_like(value):
        return value
    if isinstance(value, pd.Series):
        named_by_id = value.index.name is not None and value.index.name == graph.ids.name
        if named_by_id or not value.index.equals(graph.nodes.index):
            ids = graph.ids if rows is None else graph.ids[rows]
            if not ids.isin(value.index).all():
                absent = ids[~ids.isin(value.index)].tolist()[0]
                raise ValueError(f"do[{name!r}] is matched by id, and has no value for {absent!r}.")
            return value.loc[ids]
    series = pd.Series(value)
    if len(series) not in (len(graph), len(graph) if rows is None else len(rows)):
        raise ValueError(
            f"do[{name!r}] has {len(series)} values for {len(graph)} nodes. "
            "Give a single value, or a list with one for each node."
        )
    return series.iloc[rows] if rows is not None and len(series) == len(graph) else series
