"""The `Graph`: a table of nodes, the edges among them, and the role of each column."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..common import MAX_GROUPS, Array, listing, unknown
from ..storage import FilePath
from . import convert, files, linking, parsing, tables
from .columns import Column, label_of
from .inference import Declaration, infer_column, infer_label, refuse_numbered_groups
from .spelling import in_one_spelling, spelled, with_spelled_keys
from .split import PARTS, UNASSIGNED, read_split, stratified_split
from .topology import Topology

if TYPE_CHECKING:
    import networkx as nx
    from torch_geometric.data import Data


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """An immutable graph whose nodes have named, typed columns. Build one with `from_*`."""

    ids: pd.Index
    columns: Mapping[str, Column]
    values: Mapping[str, Array]  # encoded, see `Column`
    topology: Topology
    sensitive: tuple[str, ...]
    target: str | None
    favorable: Any  # None if the user did not say
    parts: Array  # positions in `PARTS`
    _table: pd.DataFrame
    _edge_extras: pd.DataFrame | None = None
    _changed: frozenset[str] = frozenset()  # columns whose values `_table` no longer shows
    x_columns: tuple[str, ...] | None = None  # those that were `data.x`, if it came from PyG

    @classmethod
    def from_pandas(
        cls,
        nodes: pd.DataFrame,
        edges: pd.DataFrame | None = None,
        *,
        sensitive: str | Sequence[str],
        target: str | None = None,
        id: str | None = None,
        split: str | None = None,
        favorable: Any = None,
        types: Mapping[str, Declaration] | None = None,
        directed: bool = False,
        seed: int = 0,
    ) -> "Graph":
        """Build a graph from a table of nodes and a table of edges.

        Args:
            nodes: One row for each node. Every column without another role is a feature.
            edges: Node ids in `source` and `target`, or else in the first two columns.
            sensitive: The sensitive column, or several.
            target: The label column. Nodes with an empty label are unlabelled.
            id: The column of node ids; by default the index of `nodes`.
            split: A column of "train", "val" and "test"; by default a stratified 50/25/25.
            favorable: The label that is good for the person. Recourse needs it, unless the labels
                are 0 and 1, -1 and 1, or False and True: then it is the second by default.
            types: Overrides inferred types. A kind, or an ordinal's levels from low to high.
            directed: Whether an edge carries influence only from its source to its target.
            seed: Seeds the default split.

        Examples:
            >>> people = pd.DataFrame(
            ...     {"sex": ["f", "m", "f", "m"], "pay": [31.5, 40.2, 28.0, 35.1]},
            ...     index=["ann", "bob", "cat", "dan"],
            ... )
            >>> ties = pd.DataFrame({"source": ["ann", "bob"], "target": ["bob", "ann"]})
            >>> friends = cgf.Graph.from_pandas(people, ties, sensitive="sex")
            >>> len(friends.nodes), len(friends.edges)  # an undirected edge is one row
            (4, 1)
        """
        groups = tuple(sensitive) if pd.api.types.is_list_like(sensitive) else (str(sensitive),)
        if not groups:
            raise ValueError("sensitive is empty. Name at least one column.")
        known = list(getattr(nodes, "columns", ()))
        groups = tuple(spelled(name, known) for name in groups)
        target, id, split = (spelled(name, known) for name in (target, id, split))
        tables.require_table(nodes, [*groups, *(n for n in (target, id, split) if n is not None)])
        names = [name for name in nodes.columns if name not in (id, split)]
        types = with_spelled_keys(types or {}, names)
        for name in types:
            if name not in names:
                raise unknown("column in types:", name, names)
        nodes = nodes.copy()
        for name in names:
            # Declaring a feature's type keeps codes such as "a" and "A" apart.
            if nodes[name].dtype.kind == "O" and (name in (*groups, target) or name not in types):
                nodes[name] = in_one_spelling(nodes[name])
        ids = tables.node_ids(nodes, id)
        parts = None if split is None else read_split(nodes[split])
        columns = {
            name: infer_column(name, nodes[name], types.get(name), codes=name in (*groups, target))
            for name in names
        }
        for name in groups:
            if name not in types:
                refuse_numbered_groups(columns[name], nodes[name])
        if target is not None and target not in types and parts is not None:
            columns[target] = infer_label(target, nodes[target], parts != PARTS.index("test"))
        values = {name: column.encode(nodes[name]) for name, column in columns.items()}
        for name, column in columns.items():
            column.require_possible(values[name])
        if favorable is not None:
            if target is None or columns[target].is_numeric:
                raise ValueError(f"favorable={favorable!r} needs a target that holds classes.")
            if isinstance(favorable, str):
                favorable = parsing.as_cell(favorable, columns[target])
            favorable, levels = label_of(favorable), columns[target].levels
            if len(levels) > 1 and favorable not in levels:
                raise unknown(f"favorable value of column {target!r}:", favorable, levels)
        if parts is None:
            labels = None if target is None else pd.Series(values[target])
            parts = stratified_split(labels, [values[name] for name in groups], seed)
        topology, extras = tables.read_edges(edges, ids, directed)
        return cls(ids, columns, values, topology, groups, target, favorable, parts, nodes, extras)

    @classmethod
    def from_files(cls, nodes: FilePath, edges: FilePath | None = None, **options: Any) -> "Graph":
        """Read Parquet, a workbook, GraphML or text such as CSV, going by each file's suffix.

        Takes the keywords of `from_pandas`; without `id`, rows count from 0. A GraphML file, or a
        workbook with a sheet "edges", needs no second file.
        """
        node_table, edge_table, options = files.read_tables(nodes, edges, options)
        return cls.from_pandas(node_table, edge_table, **options)

    @classmethod
    def from_csv(cls, nodes: FilePath, edges: FilePath | None = None, **options: Any) -> "Graph":
        """Read CSV files: another name for `from_files`."""
        return cls.from_files(nodes, edges, **options)

    @classmethod
    def from_networkx(cls, graph: "nx.Graph", **options: Any) -> "Graph":
        """Node attributes become columns. Takes the keywords of `from_pandas`."""
        nodes, edges, recorded = convert.networkx_tables(graph)
        return cls.from_pandas(nodes, edges, **(recorded | options))

    @classmethod
    def from_pyg(
        cls, data: "Data", *, columns: Sequence[str] | None = None, **options: Any
    ) -> "Graph":
        """Read PyG `Data`. Takes the keywords of `from_pandas`.

        `columns` names the columns of `data.x` (by default "x0", "x1", ...). `y` and any other
        attribute with one value per node become columns, and the masks become the split.
        """
        nodes, edges, recorded = convert.pyg_tables(data, columns)
        if "sensitive" not in recorded | options:
            raise ValueError(
                "Name the sensitive column with sensitive=, and data.x's with columns=."
            )
        x_columns = recorded.pop("x_columns", None)
        return replace(cls.from_pandas(nodes, edges, **(recorded | options)), x_columns=x_columns)

    def to_networkx(self) -> "nx.Graph":
        """A networkx graph, from which `from_networkx` restores this one."""
        return convert.to_networkx(self)

    def to_pyg(self) -> "Data":
        """PyG `Data` whose `x` is what models see, from which `from_pyg` restores this graph."""
        return convert.to_pyg(self)

    def to_csv(self, nodes: FilePath, edges: FilePath | None = None) -> None:
        """Write the tables. Ids that are only an index go in a first column, "id"."""
        files.write_tables(self.nodes, self.ids, self.edges, nodes, edges)

    @property
    def nodes(self) -> pd.DataFrame:
        """The node table, in the user's own units, labels and order."""
        return self._current_table.copy(deep=False)

    @property
    def edges(self) -> pd.DataFrame:
        """The edge table, with ids in `source` and `target`. An undirected edge is one row."""
        ends = {"source": self.ids[self.topology.source], "target": self.ids[self.topology.target]}
        table = pd.DataFrame(ends)
        return table if self._edge_extras is None else table.join(self._edge_extras)

    @property
    def features(self) -> list[str]:
        """Every column that a model may read, the sensitive ones included."""
        return [name for name in self.columns if name != self.target]

    @property
    def types(self) -> dict[str, str]:
        return {name: column.kind for name, column in self.columns.items()}

    @property
    def split(self) -> pd.Series:
        """Each node's part, by id."""
        return pd.Series(pd.Categorical.from_codes(self.parts, PARTS), self.ids, name="split")

    def mask(self, part: str) -> Array:
        """Which nodes are in "train", "val" or "test"."""
        if part not in PARTS:
            raise unknown("part", part, PARTS)
        return self.parts == PARTS.index(part)

    @property
    def held_out(self) -> Array:
        """The nodes that are kept from training, to be audited.

        They are the test nodes, and a like share of the unlabelled nodes that are in no part:
        those get decisions too, and may be treated otherwise.
        """
        test, is_assigned = self.mask("test"), self.parts != UNASSIGNED
        if self.target is None or is_assigned.all() or not test.any():
            return test
        is_drawn = self.node_keys / 2.0**64 < test.sum() / is_assigned.sum()
        return test | (is_drawn & ~is_assigned & np.isnan(self.values[self.target]))

    def summary(self) -> pd.DataFrame:
        """Each column's role, type, values and number of missing entries."""
        rows = {}
        for name, column in self.columns.items():
            values = pd.Series(self.values[name])
            role = "sensitive" if name in self.sensitive else "feature"
            levels = ", ".join(map(str, column.levels[:6])) + ", ..." * (len(column.levels) > 6)
            rows[name] = {
                "role": "target" if name == self.target else role,
                "type": column.kind,
                "values": f"{values.min():g} to {values.max():g}" if column.is_numeric else levels,
                "missing": int(values.isna().sum()),
            }
        return pd.DataFrame.from_dict(rows, orient="index")

    def require_values(self, names: Sequence[str]) -> None:
        """Raise if a column is empty. That is fine in people to be scored, but teaches nothing."""
        for name in names:
            if np.isnan(self.values[name]).all():
                raise ValueError(f"Column {name!r} has no values. Fill it in, or drop it.")

    def require_groups(self) -> None:
        """Raise unless each sensitive column varies: one group shows nothing about another."""
        self.require_values(self.sensitive)
        for name in self.sensitive:
            if np.nanmin(self.values[name]) == np.nanmax(self.values[name]):
                raise ValueError(
                    f"Sensitive column {name!r} has the single value "
                    f"{listing(self.nodes[name].dropna().head(1))}. Fairness needs two groups."
                )
        named = [name for name in self.sensitive if not self.columns[name].is_numeric]
        if math.prod(len(self.columns[name].levels) for name in named) > MAX_GROUPS:
            count = len(pd.DataFrame({name: self.values[name] for name in named}).value_counts())
            if count > MAX_GROUPS:
                raise ValueError(
                    f"The sensitive columns {listing(named)} make {count:,} groups, and the limit "
                    f"is {MAX_GROUPS:,}. Merge rare values, or take one column at a time."
                )

    @property
    def has_group(self) -> Array:
        """Which nodes have a value in every sensitive column."""
        return ~np.isnan(sum(self.values[name] for name in self.sensitive))

    def rows_with(self, column: str) -> Array | None:
        """The nodes that a column is about, unless that is all of them."""
        return None

    def encoded_as(self, column: Column) -> Array:
        """A column's values in the codes of another graph, such as the one a model was fit on."""
        if column.name not in self.columns:
            raise ValueError(
                f"This graph has no column {column.name!r}. It needs the columns of the graph "
                "that was used for fitting."
            )
        return column.recode(self.values[column.name], self.columns[column.name])

    def with_values(
        self, values: Mapping[Column, Array], topology: Topology | None = None
    ) -> "Graph":
        """The same nodes with other encoded values, or other edges."""
        names = {column.name: column for column in values}
        same_edges = topology is None or topology is self.topology
        return replace(
            self,
            columns={**self.columns, **names},
            values={**self.values, **{name: values[column] for name, column in names.items()}},
            topology=self.topology if topology is None else topology,
            _edge_extras=self._edge_extras if same_edges else None,
            _changed=self._changed.union(names),
        )

    def with_some_edges(self, rows: Array, without: str | None = None) -> "Graph":
        """The same nodes with these rows of `edges`, and their columns but one."""
        topology, extras = self.topology, self._edge_extras
        some = replace(topology, source=topology.source[rows], target=topology.target[rows])
        if extras is not None:
            extras = extras.loc[rows, extras.columns != without].reset_index(drop=True)
        return replace(self, topology=some, _edge_extras=extras)

    def with_similarity_edges(
        self,
        columns: str | Sequence[str] | None = None,
        *,
        neighbors: int | None = None,
        threshold: float | None = None,
        scale: bool = True,
    ) -> "Graph":
        """The same nodes, with undirected edges between similar ones in place of their own.

        Args:
            columns: Those to compare; by default every feature, the sensitive ones included.
            neighbors: Link each node to so many nearest others; by default 10.
            threshold: Instead, link it to all that are over this many times as similar to it as
                its nearest. Similarity is 1 / (1 + Euclidean distance).
            scale: Whether to standardise the columns first.
        """
        topology = linking.similarity_topology(self, columns, neighbors, threshold, scale)
        return self.with_values({}, topology)

    @cached_property
    def node_keys(self) -> Array:
        """A hash of each id, so that a node's noise does not depend on its row."""
        return pd.util.hash_array(np.asarray(self.ids), categorize=False)

    @cached_property
    def _current_table(self) -> pd.DataFrame:
        table = self._table.copy(deep=False)
        for name in self._changed:
            table[name] = self.columns[name].decode_like(self.values[name], table[name])
        return table

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        kind = "directed edges" if self.topology.directed else "edges"
        sizes = ", ".join(f"{self.mask(part).sum():,} {part}" for part in PARTS)
        table = self.summary().to_string(max_rows=40)
        return f"Graph of {len(self):,} nodes ({sizes}) and {len(self.topology):,} {kind}\n{table}"
