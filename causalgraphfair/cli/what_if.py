"""`causalgraphfair what-if`: ask about one node of a saved run."""

import argparse
import json
from pathlib import Path
from typing import Any

import causalgraphfair as cgf

from .run import MODEL, SCM, SOURCE
from .sources import Source


def register(commands: Any) -> None:
    summary = "show one node's prediction in a world where something is different"
    parser = commands.add_parser("what-if", help=summary, description=summary)
    parser.add_argument("run", type=Path, help="a folder that `run` saved")
    parser.add_argument("--node", required=True, help="the node's id")
    repeated: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("--do", "--set", metavar="COLUMN=VALUE", help="set its column", **repeated)
    parser.add_argument("--neighbors", metavar="COLUMN=VALUE", help="set theirs", **repeated)
    parser.add_argument("--add-edge", metavar="ID", help="tie that node to it", **repeated)
    parser.add_argument("--remove-edge", metavar="ID", help="cut that tie", **repeated)
    parser.add_argument("--draws", type=int, default=30, help="draws of the open noise")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", type=Path, help="save the two neighbourhoods, such as to a.png")
    parser.set_defaults(command=what_if)


def what_if(options: argparse.Namespace) -> None:
    from ..graph.readers import as_cell

    if not (options.run / SOURCE).is_file():
        raise ValueError(f"{options.run} is not a saved run. Make one with `causalgraphfair run`.")
    graph = Source(**json.loads((options.run / SOURCE).read_text(encoding="utf-8"))).graph()
    model, scm = cgf.load(options.run / MODEL), cgf.load(options.run / SCM)

    def node(text: str) -> Any:
        return int(text) if graph.ids.dtype.kind in "iu" and text.lstrip("-").isdecimal() else text

    def settings(texts: list[str]) -> dict[str, Any]:
        parts = [text.partition("=") for text in texts]
        if wrong := [name for name, equals, _ in parts if not equals]:
            raise ValueError(f"Write {wrong[0]!r} as COLUMN=VALUE.")
        return {name: as_cell(value, graph.columns.get(name)) for name, _, value in parts}

    do, focus = settings(options.do), node(options.node)
    if options.add_edge or options.remove_edge:
        lists = (options.add_edge, options.remove_edge)
        do[cgf.EDGES] = cgf.EdgeChange(*([(node(text), focus) for text in ids] for ids in lists))
    asked = {"neighbors": settings(options.neighbors), "seed": options.seed, "draws": options.draws}
    answer = cgf.what_if(model, graph, scm, node=focus, do=do, **asked)
    print(answer)
    if options.plot:
        answer.plot().savefig(options.plot)
