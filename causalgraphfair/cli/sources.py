"""Where a command's graph and diagram come from: a named data set, or the user's files."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import causalgraphfair as cgf

from .. import datasets
from ..common import unknown

_NAMES = datasets.names()


def add_arguments(parser: argparse.ArgumentParser, also: str = "") -> None:
    parser.add_argument(
        "data", nargs="?", help=f"{also}a node file, or one of: {', '.join(_NAMES)}"
    )
    files = parser.add_argument_group("your own files")
    files.add_argument(
        "--nodes", help="CSV, TSV, Parquet, xlsx or GraphML file of nodes (or give it as data)"
    )
    files.add_argument("--edges", help="file with the columns source and target, or a bare list")
    files.add_argument("--sensitive", action="append", help="sensitive column; may be repeated")
    files.add_argument("--target", help="label column")
    files.add_argument("--id", help="column of node ids (default: row numbers from 0)")
    files.add_argument("--split", help="column of train, val and test (default: 50/25/25)")
    files.add_argument("--favorable", "--favourable", help="the label that is good for the person")
    files.add_argument("--directed", action="store_true", help="edges run from source to target")
    files.add_argument(
        "--type",
        action="append",
        dest="types",
        metavar="COLUMN=KIND",
        help="override a column's type, or list an ordinal's levels: grade=low,mid,high",
    )


def add_task(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--task",
        choices=("nodes", "links", "embedding"),
        help="what is learned (default: a named data set's own task, or else nodes)",
    )


@dataclass
class Source:
    """Enough to build the same graph again."""

    data: str | None = None
    seed: int = 0
    nodes: str | None = None
    edges: str | None = None
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_arguments(cls, given: argparse.Namespace) -> "Source":
        names = ("sensitive", "target", "id", "split", "favorable", "directed", "types")
        options = {name: getattr(given, name) for name in names if getattr(given, name)}
        if given.data in _NAMES:
            if options or given.nodes or given.edges:
                raise ValueError(f"{given.data} comes with its own columns and edges.")
            if datasets.named(given.data).task == "knowledge":
                raise ValueError(
                    f"{given.data} is a knowledge graph, with no node label and no diagram. Use "
                    f"`causalgraphfair benchmark {given.data}`, or train and audit it in Python."
                )
            return cls(given.data, given.seed)
        if bool(given.data) == bool(given.nodes):
            raise ValueError(f"Give one node file, or one of: {', '.join(_NAMES)}.")
        nodes = Path(given.nodes or given.data)
        if given.data and not nodes.suffix and not nodes.exists():
            raise unknown("data set", given.data, _NAMES)
        needed = ["sensitive"] + ["target"] * (getattr(given, "task", None) in (None, "nodes"))
        if not options.keys() >= set(needed):
            raise ValueError(f"Your own files need --{' and --'.join(needed)}.")
        options["types"] = dict(map(_declaration, options.get("types", [])))
        edges = given.edges and str(Path(given.edges).resolve())
        return cls(None, given.seed, str(nodes.resolve()), edges, options)

    @property
    def name(self) -> str:
        return self.data or Path(str(self.nodes)).stem

    @cached_property
    def dataset(self) -> datasets.Dataset | None:
        return None if self.data is None else datasets.named(self.data, self.seed)

    def graph(self, without: Sequence[str] = ()) -> "cgf.Graph":
        from ..graph.files import read_tables

        if self.dataset is not None:
            return self.dataset.graph
        nodes, edges, options = read_tables(str(self.nodes), self.edges, self.options)
        nodes = nodes.drop(columns=list(without))
        return cgf.Graph.from_pandas(nodes, edges, seed=self.seed, **options)

    def task(self, asked: str | None) -> str:
        return (asked or "nodes") if self.dataset is None else self.dataset.task_for(asked)

    def scm(self, graph: "cgf.Graph", task: str, diagram: "cgf.SCM | None") -> "cgf.SCM":
        """The user's diagram or else the starting one, fitted to the edges that training knows."""
        from ..datasets.held_out import training_graph

        if diagram is None and self.dataset is not None:
            return self.dataset.starting_scm(graph, task)
        return (cgf.SCM.default if diagram is None else diagram.fit)(training_graph(graph, task))


def _declaration(text: str) -> tuple[str, Any]:
    from ..graph.parsing import as_cell

    column, equals, kind = text.rpartition("=")
    if not equals:
        raise ValueError(f"--type takes COLUMN=KIND, such as region=categorical, not {text!r}.")
    return column, [as_cell(level.strip()) for level in kind.split(",")] if "," in kind else kind
