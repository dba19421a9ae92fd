"""`causalgraphfair run`: fit the SCM, train a plain and a fair model, audit both, save."""

import argparse
import dataclasses
import itertools
import json
import os
import tempfile
from pathlib import Path
from typing import Any

import causalgraphfair as cgf

from . import option_types, sources
from .saved import MODEL, SCM, SOURCE

_HTML, _JSON = "report.html", "report.json"
_FILES = (MODEL, SCM, _HTML, _JSON, SOURCE)
_CHECKPOINT = ".checkpoint"


def register(commands: Any) -> None:
    summary = "train a plain and a fair model, compare them, and save the fair one and its report"
    parser = commands.add_parser("run", help=summary, description=summary)
    sources.add_arguments(parser)
    sources.add_task(parser)
    parser.add_argument(
        "--diagram",
        help="file of lines such as 'gender, age -> income', or JSON (default: the data set's "
        "starting diagram; for your own files, the sensitive columns drive everything)",
    )
    parser.add_argument("--encoder", default="sage", help="sage, gcn, gin, gat, jk or mlp")
    parser.add_argument(
        "--flip-budget", type=float, help="share that may flip (default: 0.01; of a top ten, 0.1)"
    )
    parser.add_argument(
        "--threshold", type=float, help="the score above which to decide favourably"
    )
    parser.add_argument("--name-people", action="store_true", help="list ids in the report's page")
    parser.add_argument(
        "--epochs", type=option_types.count, help="default: training stops by itself"
    )
    parser.add_argument(
        "--seed", type=option_types.seed, default=0, help="seeds the split and the training"
    )
    parser.add_argument("--device", default="auto", help="auto, cpu or cuda")
    parser.add_argument(
        "--batch-size", type=option_types.count, help="default: the whole graph, unless it is large"
    )
    parser.add_argument("--out", type=Path, help="folder to save in (default: a new one in runs/)")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace a run in --out, finished or not"
    )
    parser.set_defaults(command=run)


def run(options: argparse.Namespace) -> None:
    from ..storage import require_writable, write_atomically

    source = sources.Source.from_arguments(options)
    folder = _folder(options.out, source.name, options.overwrite)
    for name in _FILES:
        require_writable(folder / name)
    budget = {} if options.flip_budget is None else {"flip_budget": options.flip_budget}
    of_lists = {"list_budget": options.flip_budget} if budget else {}  # a task reads one of them
    fair = cgf.methods.Counterfactual(**budget, **of_lists)
    methods: dict[str, Any] = {"plain": "plain", "fair": fair}
    diagram = cgf.SCM.from_file(options.diagram) if options.diagram else None
    graph, options.task = source.graph(), source.task(options.task)
    print(f"{graph}\n\nIf this stops, the same command with --out {folder} goes on.\n", flush=True)
    scm = source.scm(graph, options.task, diagram)
    models = {name: _trained(graph, scm, m, options, folder / name) for name, m in methods.items()}
    if int(os.environ.get("RANK", 0)):  # under torchrun, the first process reports
        return
    comparison = cgf.compare(models, graph, scm, seed=options.seed, **budget)
    report = comparison.reports["fair"]
    folder.mkdir(parents=True, exist_ok=True)
    # All are written before any is replaced, or a full disk could leave parts of two runs.
    with tempfile.TemporaryDirectory(".partial", ".", folder) as staged:
        models["fair"].save(Path(staged, MODEL))
        scm.save(Path(staged, SCM))
        report.to_html(Path(staged, _HTML), name_people=options.name_people)
        report.to_json(Path(staged, _JSON))
        described = json.dumps(dataclasses.asdict(source), indent=2)
        write_atomically(Path(staged, SOURCE), described.encode())
        for name in _FILES:
            Path(staged, name).replace(folder / name)
    for name in methods:
        (folder / name).with_suffix(_CHECKPOINT).unlink(missing_ok=True)
    print(comparison, report.summary(), report.assumptions(), sep="\n\n")
    print(f"\nSaved the fair model, the SCM and {_HTML} in {folder}")


def _trained(graph: Any, scm: Any, method: Any, options: argparse.Namespace, stem: Path) -> Any:
    passed_on = ("task", "encoder", "threshold", "epochs", "seed", "device")
    settings = {name: getattr(options, name) for name in passed_on}
    settings |= {
        "batch_size": "auto" if options.batch_size is None else options.batch_size,
        "checkpoint": stem.with_suffix(_CHECKPOINT),
    }
    if options.overwrite:
        settings["checkpoint"].unlink(missing_ok=True)
    model = cgf.train(graph, scm, method=method, **settings)
    if model.is_interrupted:
        model.save(path := stem.with_suffix(".interrupted.safetensors"))
        print(f"Saved the best {stem.name} model so far as {path}")
        raise KeyboardInterrupt
    return model


def _folder(chosen: Path | None, name: str, overwrite: bool) -> Path:
    if chosen is None:
        names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
        return next(path for n in names if not (path := Path("runs", n)).exists() or overwrite)
    if not overwrite and any((chosen / name).exists() for name in _FILES):
        raise ValueError(f"{chosen} already holds a run. Choose another --out, or add --overwrite.")
    return chosen
