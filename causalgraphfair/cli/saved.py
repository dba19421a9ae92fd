"""A saved run, and the ids and values that are typed to ask about it."""

import argparse
import inspect
import json
from collections.abc import Container
from pathlib import Path
from typing import Any

import causalgraphfair as cgf

from ..common import listing
from .sources import Source

MODEL, SCM, SOURCE = "model.safetensors", "scm.safetensors", "source.json"
_AGAIN = "Restore it, or run again with --overwrite."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, help="a folder that `run` saved")


class SavedRun:
    def __init__(self, folder: Path, favorable: str | None = None) -> None:
        missing = [name for name in (SOURCE, MODEL, SCM) if not (folder / name).is_file()]
        if len(missing) == 3:
            raise ValueError(
                f"{folder} is not the folder of a finished run. Make one with "
                "`causalgraphfair run`, which also goes on with one that was stopped."
            )
        if missing:
            raise ValueError(f"The run in {folder} lacks {listing(missing)}. {_AGAIN}")
        source = _source(folder / SOURCE)
        self.model, self.scm = cgf.load(folder / MODEL), cgf.load(folder / SCM)
        for name, held, kind in ((MODEL, self.model, cgf.Model), (SCM, self.scm, cgf.SCM)):
            if not isinstance(held, kind):
                raise ValueError(f"{folder / name} holds no {kind.__name__}. {_AGAIN}")
        for path in filter(None, (source.nodes, source.edges)):
            if not Path(path).exists():
                raise FileNotFoundError(
                    f"The run was made from {path}, which is gone. Put it back, or write its new "
                    f"place in {folder / SOURCE}."
                )
        if favorable is not None:
            if source.dataset is not None:
                raise ValueError(f"{source.name} comes with its own favourable label.")
            source.options["favorable"] = favorable
        for name, column in self.scm.columns.items():  # as the run took them, with no need to ask
            if source.nodes and name in source.options["sensitive"] and column.is_numeric:
                source.options["types"] = {name: column.kind} | source.options.get("types", {})
        self.graph = source.graph()

    def require_decisions(self, question: str) -> None:
        from ..training.links import LinkModel

        if isinstance(self.model, LinkModel):
            raise ValueError(
                f"{question} is about a node's label, and this run's task is "
                f"{self.model.design.kind!r}. Use a run with --task nodes, on data with labels."
            )

    def node(self, text: str) -> Any:
        is_number = self.graph.ids.dtype.kind in "iu" and text.removeprefix("-").isdecimal()
        return int(text) if is_number else text

    def cell(self, name: str, text: str) -> Any:
        from ..graph.parsing import as_cell

        return as_cell(text, self.graph.columns.get(name))


def _source(path: Path) -> Source:
    from ..annotations import misfit

    try:
        source = Source(**json.loads(path.read_text(encoding="utf-8")))
        if misfit(source) or not (source.data or source.nodes):
            raise ValueError("an entry is wrong")
        if source.nodes:
            inspect.signature(cgf.Graph.from_pandas).bind(None, seed=0, **source.options)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged. {_AGAIN}") from error
    return source


def require_free(path: Path, overwrite: bool) -> None:
    from ..storage import require_writable

    require_writable(path)
    if path.exists() and not overwrite:
        raise ValueError(f"{path} exists. Choose another file, or add --overwrite.")


def refuse_edges(names: Container[str]) -> None:
    if cgf.EDGES in names:
        raise ValueError("EDGES is no column. List ties with --add-edge and --remove-edge.")


def assignments(texts: list[str]) -> dict[str, str]:
    parts = [text.partition("=") for text in texts]
    if wrong := [name for name, equals, _ in parts if not equals]:
        raise ValueError(f"Write {wrong[0]!r} as COLUMN=VALUE.")
    names = [name for name, _, _ in parts]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"{repeated[0]!r} is given twice. Give it once.")
    return {name: value for name, _, value in parts}
