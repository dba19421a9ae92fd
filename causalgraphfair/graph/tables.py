"""Check users' node and edge tables, and match edges to nodes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..common import Array, listing, plain, unknown
from .spelling import folded
from .topology import Topology

#: Nodes, edges, and keywords for `Graph.from_pandas`.
type Tables = tuple[pd.DataFrame, pd.DataFrame | None, dict[str, Any]]

END_NAMES = (("source", "target"), ("from", "to"), ("src", "dst"))
_WEIGHT_NAMES = {"weight", "weights", "edge weight"}
_SAVED_INDEX = "Unnamed: 0"  # what pandas calls the row numbers that it wrote to a file


def require_table(nodes: Any, named: list[str]) -> None:
    """Raise unless `nodes` is a table that has each named column, in one role."""
    if not isinstance(nodes, pd.DataFrame):
        raise TypeError(f"nodes must be a pandas DataFrame, not {type(nodes).__name__}.")
    if nodes.empty:
        raise ValueError("The node table is empty. It needs one row for each node.")
    if odd := [name for name in nodes.columns if not isinstance(name, str)]:
        raise ValueError(
            f"Column names must be text, unlike {listing(odd)}. Use nodes.rename(columns=str)."
        )
    if nodes.columns.has_duplicates:
        repeated = nodes.columns[nodes.columns.duplicated()]
        raise ValueError(f"Several columns are named {repeated[0]!r}. Rename or drop one.")
    if _SAVED_INDEX in nodes and _SAVED_INDEX not in named:
        raise ValueError(
            f"Column {_SAVED_INDEX!r} is a saved index, not a feature. Drop it, or name it as id."
        )
    for name in named:
        if name not in nodes.columns:
            raise unknown("column", name, nodes.columns)
        if named.count(name) > 1:
            raise ValueError(
                f"Column {name!r} is given twice among sensitive, target, id and split. "
                "Give it one role."
            )


def require_columns(table: pd.DataFrame, what: str, names: Iterable[Any]) -> None:
    """Raise unless `table` is a table with rows, and with each name that is not None."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"{what} must be a pandas DataFrame, not {type(table).__name__}.")
    if not len(table):
        raise ValueError(f"{what} has no rows.")
    for name in names:
        if name is not None and name not in table:
            raise unknown(f"column of {what}:", name, table.columns)


def node_ids(nodes: pd.DataFrame, id_column: str | None) -> pd.Index:
    ids = nodes.index if id_column is None else pd.Index(nodes[id_column])
    where = "the index of the node table" if id_column is None else f"id column {id_column!r}"
    if isinstance(ids, pd.MultiIndex):
        raise ValueError("The node table has a MultiIndex. Reset it, and name one column as id.")
    if ids.hasnans:
        raise ValueError(f"Row {np.argmax(ids.isna())} has no id in {where}. Give it one.")
    if ids.has_duplicates:
        raise ValueError(
            f"{listing(ids[ids.duplicated()].unique())} appears more than once in {where}. "
            "Each node needs one row and its own id."
        )
    return ids


def locate(ids: pd.Index, wanted: Any, where: str) -> Array:
    """The position of each wanted id."""
    wanted = pd.Index(wanted)
    if wanted.dtype.kind == "f" and ids.dtype.kind in "iu":
        rounded = wanted[np.abs(wanted) >= 2**53]
        if len(rounded):
            raise ValueError(
                f"{where} holds the id {rounded[0]:.0f} as a float, which has lost digits. "
                "Read ids as integers or text."
            )
    positions = ids.get_indexer(wanted).astype(np.int64)
    if (positions < 0).any():
        absent = wanted[positions < 0].unique()
        raise ValueError(
            f"{where} names {listing(absent)}, but no node has such an id (node ids look like "
            f"{plain(ids[0])!r}). Add the nodes, remove these entries, or name the id column "
            "with id=."
        )
    return positions


def named_ends(names: Iterable[Any]) -> list[Any]:
    """Those of `names` that say where an edge starts and ends, if any do."""
    found = {folded(str(name)): name for name in names}
    return next(([found[a], found[b]] for a, b in END_NAMES if a in found and b in found), [])


def end_columns(columns: pd.Index) -> list[Any]:
    return named_ends(columns) or list(columns[:2])


def read_edges(edges: Any, ids: pd.Index, directed: bool) -> tuple[Topology, pd.DataFrame | None]:
    """The distinct edges in the user's order, and the table's other columns for those rows."""
    if edges is not None and not isinstance(edges, pd.DataFrame):
        raise TypeError(f"edges must be a pandas DataFrame, not {type(edges).__name__}.")
    if edges is None or edges.empty:
        return Topology.empty(len(ids), directed), None
    edges = edges.drop(columns=_SAVED_INDEX, errors="ignore") if edges.shape[1] > 2 else edges
    if edges.shape[1] < 2:
        raise ValueError(
            f"The edge table has only the column {edges.columns[0]!r}. It needs 'source' and "
            "'target'."
        )
    ends = end_columns(edges.columns)
    others = edges.drop(columns=ends)
    for name in others.columns:
        if folded(str(name)) in _WEIGHT_NAMES and others[name].nunique() > 1:
            raise ValueError(
                f"Weighted edges are not supported, and edge column {name!r} holds "
                f"{listing(others[name].unique(), 3)}. Keep the edges that count as ties, then "
                "drop that column."
            )
    source, target = (locate(ids, edges[name], f"Edge column {name!r}") for name in ends)
    keys = Topology.empty(len(ids), directed).keys_of(source, target)
    # Hashing every edge is slow, so a sort first finds the nodes that have a repeated one.
    ordered, is_suspect = np.sort(keys), np.zeros(len(ids), bool)
    is_suspect[ordered[1:][ordered[1:] == ordered[:-1]] % len(ids)] = True
    first = ~is_suspect[keys % len(ids)]
    first[~first] = ~pd.Index(keys[~first]).duplicated()
    if "split" in others and len(set(zip(keys, others["split"], strict=True))) > first.sum():
        raise ValueError("An edge is listed twice, in two parts of the split. Keep one.")
    topology = Topology(len(ids), source[first], target[first], directed)
    return topology, others[first].reset_index(drop=True) if others.shape[1] else None
