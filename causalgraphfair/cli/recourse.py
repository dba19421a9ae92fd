"""`causalgraphfair recourse`: advice for one node of a saved run, or for all that are rejected."""

import argparse
from pathlib import Path
from typing import Any

import causalgraphfair as cgf

from . import option_types, saved

_REPEATED: dict[str, Any] = {"action": "append", "default": []}


def register(commands: Any) -> None:
    summary = "find the cheapest thing a node can do to get the favourable decision"
    parser = commands.add_parser("recourse", help=summary, description=summary)
    saved.add_arguments(parser)
    who = parser.add_mutually_exclusive_group(required=True)
    who.add_argument("--node", help="the node's id")
    who.add_argument("--all", type=Path, metavar="CSV", help="save every rejected node's plan")
    add_action_arguments(parser)
    parser.add_argument("--favorable", "--favourable", help="the good label, if `run` was not told")
    parser.add_argument(
        "--plans", type=option_types.count, default=1, help="how many distinct plans, for --node"
    )
    parser.add_argument("--thorough", action="store_true", help="search --all as long as one node")
    parser.add_argument("--seed", type=option_types.seed, default=0)
    parser.add_argument("--overwrite", action="store_true", help="replace the file of --all")
    parser.set_defaults(command=recourse)


def add_action_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("recourse")
    group.add_argument(
        "--action",
        metavar="COLUMN=HOW",
        help="free, increase, decrease, a range LOW..HIGH, or values A,B,C",
        **_REPEATED,
    )
    group.add_argument("--add-edge", metavar="ID", help="a tie that may be made", **_REPEATED)
    group.add_argument("--remove-edge", metavar="ID", help="one that may be cut", **_REPEATED)
    group.add_argument("--cost", metavar="COLUMN=FACTOR", help="weighs its cost", **_REPEATED)
    group.add_argument("--exclusive", metavar="A,B", help="at most one may be on", **_REPEATED)
    group.add_argument("--probability", type=float, help="how sure success must be")
    group.add_argument("--threshold", type=float, help="the score to reach")


def has_actions(options: argparse.Namespace) -> bool:
    return bool(options.action or options.add_edge or options.remove_edge)


def keywords(options: argparse.Namespace, run: saved.SavedRun) -> dict[str, Any]:
    """Those of `recourse`, from the options of `add_action_arguments`."""
    run.require_decisions("Recourse")
    written = saved.assignments(options.action)
    actions = {name: _action(run, name, text) for name, text in written.items()}
    if options.add_edge or options.remove_edge:
        lists = (options.add_edge, options.remove_edge)
        actions[cgf.EDGES] = cgf.EdgeChange(*([run.node(text) for text in ids] for ids in lists))
    found = {
        "actions": actions,
        "costs": {n: run.cell("", text) for n, text in saved.assignments(options.cost).items()},
        "exclusive": [[name.strip() for name in text.split(",")] for text in options.exclusive],
        "probability": options.probability,
        "threshold": options.threshold,
    }
    return {name: value for name, value in found.items() if value is not None}


def recourse(options: argparse.Namespace) -> None:
    from ..graph.files import write_table

    if not has_actions(options):
        raise ValueError("Say what may be changed, such as --action savings=increase.")
    if options.all:
        saved.require_free(options.all, options.overwrite)
        if options.plans != 1:
            raise ValueError("--plans is for --node. With --all, each node gets its cheapest.")
    run = saved.SavedRun(options.run, options.favorable)
    question, asked = (run.model, run.graph, run.scm), keywords(options, run)
    if options.node is not None:
        node = run.node(options.node)
        print(cgf.recourse(*question, node=node, plans=options.plans, seed=options.seed, **asked))
        return
    table = cgf.recourse_each(*question, seed=options.seed, thorough=options.thorough, **asked)
    for name in ("do", "nearest"):
        table[name] = ["; ".join(_steps(do, node)) for node, do in table[name].items()]
    write_table(table.reset_index(names="node"), options.all)
    print(f"{table['found'].sum():,} of {len(table):,} rejected nodes have a plan: {options.all}")


def _action(run: saved.SavedRun, name: str, text: str) -> Any:
    from ..queries.advice.actions import DIRECTIONS

    saved.refuse_edges([name])
    column = run.graph.columns.get(name)
    if text in DIRECTIONS or (column and column.is_numeric and text.isalpha()):
        return text
    if column and text in column.levels:
        return [text]
    low, dots, high = text.partition("..")
    if dots:
        return tuple(run.cell(name, end) if end else None for end in (low, high))
    return [run.cell(name, value.strip()) for value in text.split(",")]


def _steps(do: dict[str, Any], node: Any) -> list[str]:
    steps = [f"{name}={value}" for name, value in do.items() if name != cgf.EDGES]
    if ties := do.get(cgf.EDGES):
        for verb, pairs in (("add-edge", ties.add), ("remove-edge", ties.remove)):
            steps += [f"{verb} {second if first == node else first}" for first, second in pairs]
    return steps
