"""`causalgraphfair audit`: report on a saved run's model, or on predictions in a file."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import causalgraphfair as cgf

from ..common import listing, unknown
from . import option_types, recourse, saved, sources

_FORMS = (".html", ".json", ".csv")
_DECISIONS = ("prediction", "predicted", "decision", "y_pred", "pred")
_SCORES = ("score", "probability", "y_score")


def register(commands: Any) -> None:
    summary = "audit predictions that were made elsewhere, or the model of a saved run"
    parser = commands.add_parser("audit", help=summary, description=summary)
    sources.add_arguments(parser, also="a folder that `run` saved, ")
    group = parser.add_argument_group("predictions")
    group.add_argument("--predictions", type=Path, help="a table (default: the node file)")
    group.add_argument("--decision", metavar="COLUMN", help="predicted labels or numbers")
    group.add_argument("--score", metavar="COLUMN", help="probabilities")
    group.add_argument("--score-of", metavar="LABEL", help="the label that those are of")
    group.add_argument("--cutoff", type=float, help="without --decision (default: 0.5)")
    recourse.add_action_arguments(parser)
    parser.add_argument(
        "--out", type=Path, action="append", default=[], help=".html, .json or .csv"
    )
    parser.add_argument("--name-people", action="store_true", help="list ids in the page")
    parser.add_argument("--overwrite", action="store_true", help="replace the files of --out")
    parser.add_argument("--seed", type=option_types.seed, default=0)
    parser.set_defaults(command=audit)


def audit(options: argparse.Namespace) -> None:
    for path in options.out:
        if path.suffix not in _FORMS:
            raise ValueError(f"--out must end in one of {listing(_FORMS)}, unlike {path}.")
        saved.require_free(path, options.overwrite)
    has_actions = recourse.has_actions(options)
    if options.data and Path(options.data).is_dir() and not options.predictions:
        run, advice = saved.SavedRun(Path(options.data), options.favorable), dict[str, Any]()
        if has_actions:
            keywords = recourse.keywords(options, run)
            advice = {"actions": keywords.pop("actions"), "recourse": keywords}
        if options.threshold is not None:
            advice["threshold"] = options.threshold
        report = cgf.audit(run.model, run.graph, run.scm, seed=options.seed, **advice)
    elif has_actions:
        raise ValueError("Recourse needs the model itself. Give a saved run.")
    else:
        report = _of_predictions(options)
    for path in options.out:
        asked = {"name_people": options.name_people} if path.suffix == ".html" else {}
        getattr(report, f"to_{path.suffix[1:]}")(path, **asked)
    print(report)


def _of_predictions(options: argparse.Namespace) -> "cgf.Report":
    from ..graph.files import read_predictions
    from ..graph.parsing import as_cell

    source = sources.Source.from_arguments(options)
    if source.dataset is not None and source.graph().target is None:
        raise ValueError(
            f"{source.name} has no node label for predictions to be of. To audit a model of its "
            f"edges, use `causalgraphfair run {source.name}`."
        )
    path = options.predictions or source.nodes
    if path is None:
        raise ValueError(f"Give the predictions for {source.name} with --predictions FILE.")
    graph = source.graph() if options.predictions else None
    expected = [options.decision, options.score, *_DECISIONS, *_SCORES]
    table = read_predictions(path, options.id if graph is None else graph.ids.name, expected)
    decision, score = _columns(options, [str(name) for name in table], path)
    if graph is None:  # they stand beside the features, and are none of them
        if taken := {decision, score} & {options.target, *options.sensitive}:
            raise ValueError(
                f"Column {listing(taken)} is the label or is sensitive, so it cannot also hold "
                "the predictions."
            )
        graph = source.graph(without=[name for name in (decision, score) if name])
    is_by_id = options.predictions and _is_by_id(
        table.drop(columns=[n for n in (decision, score) if n]), graph
    )
    if is_by_id:
        ids = table.index if graph.ids.dtype.kind in "iu" else table.index.astype(str)
        table = table.set_axis(ids.rename("id"))
    if decision and options.cutoff is not None:
        raise ValueError(
            f"--cutoff has no use beside the decisions in {decision!r}. Pass --score alone."
        )
    columns = [
        None if name is None else table[name] if is_by_id else table[name].to_numpy()
        for name in (decision, score)
    ]
    label = options.score_of and as_cell(options.score_of, graph.columns[str(graph.target)])
    predictions = cgf.Predictions(*columns)
    if not (options.decision or score):  # a column that was not named may hold either
        predictions = cgf.Predictions.of(columns[0], graph)
    predictions = replace(
        predictions, score_of=label, threshold=0.5 if options.cutoff is None else options.cutoff
    )
    # Without a split of the user's own, the test nodes would be an arbitrary quarter.
    nodes = None if options.split else graph.ids
    return cgf.audit(
        predictions, graph, nodes=nodes, seed=options.seed, threshold=options.threshold
    )


def _is_by_id(others: Any, graph: "cgf.Graph") -> bool:
    """Or else by row. `others` is the file without the predictions themselves."""
    if (name := others.index.name) is not None:
        if graph.ids.name is None and name.lower() in map(str.lower, graph.columns):
            raise ValueError(f"Both files have the column {name!r}. Pass it as --id.")
        return True
    for name, values in others.items():
        if values.is_unique and values.dtype.kind != "f":
            raise ValueError(
                f"The predictions' column {name!r} looks like ids. Rename it "
                f"{graph.ids.name or 'id'!r} to match by it, or remove it to match by row."
            )
    return False


def _columns(options: argparse.Namespace, names: list[str], path: Any) -> list[str | None]:
    from ..graph.spelling import folded, spelled

    chosen = [spelled(name, names) for name in (options.decision, options.score)]
    for name in filter(None, chosen):
        if name not in names:
            raise unknown(f"column of {path}:", name, names)
    if not any(chosen) and options.predictions:
        found = [
            [n for n in names if folded(n) in map(folded, usual)] for usual in (_DECISIONS, _SCORES)
        ]
        if max(map(len, found)) == 1:
            chosen = [next(iter(some), None) for some in found]
    if not any(chosen):
        raise ValueError(
            f"Name the column with --decision or --score. {path} has {listing(names)}."
        )
    return chosen
