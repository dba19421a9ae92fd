"""Figures from changing one node at a time, or its neighbours."""

import numpy as np
import pandas as pd

from ... import metrics
from ...counterfactuals import EVERYONE_CHANGED, scenarios
from ...counterfactuals.changes import answers_of_each, any_evaluator_for
from ...counterfactuals.whole import WholeGraphs
from ...scm import SCM
from ...scm.noise import derive_seed
from ...training import Model
from ...training.network import Answers
from ..bounds import Estimate
from ..figure import EMBEDDING, Figure, Section
from ..subject import Subject

_MOST_NODES, _FEWEST_NODES = 20_000, 200
_MOST_WORK = 2e7  # which hubs and wide tables use up sooner
_NEIGHBOURS_COST = 20  # how many times as dear it is to change a node's neighbours
_LISTED = 10


def movement(
    model: Model, before: Answers, after: Answers, name: str, label: str, when: str
) -> list[Figure]:
    """How decisions, scores and embeddings move."""
    task, meaning = model.task, f"Share of decisions that change when {when}."
    shifts = np.abs(task.score(after.outputs) - task.score(before.outputs))
    figures = [
        Figure.share(
            f"{name}_flip_rate", label, task.flipped(before.outputs, after.outputs), meaning
        ),
        Figure.mean(
            f"{name}_score_shift", "  score shift", shifts, "How far the score moves then."
        ),
    ]
    if not model.is_external:
        distance = metrics.embedding_distance(before.embedding, after.embedding)
        figures += [
            Figure(f"{name}_embedding_distance", "  embedding distance", distance, EMBEDDING)
        ]
    return figures


def one_at_a_time(subject: Subject, scm: SCM, seed: int, could_be_fair: bool) -> Section:
    """A pass over the whole graph for each node is only made where the verdict hangs on it."""
    model, graph, rows = subject.model, subject.graph, subject.rows
    assert model is not None
    evaluator = any_evaluator_for(model, graph)
    if isinstance(evaluator, WholeGraphs) and not could_be_fair:
        note = "The model reads more than a node's surroundings, so no node was changed alone."
        return Section(notes=[note])
    seed = derive_seed("audit of nodes", seed)
    do = scenarios(graph, seed)[EVERYONE_CHANGED]
    world = scm.world(graph, {}, seed=seed, blocked=scm.diagram.acceptable)
    most = min(scm.affordable_variants(graph, list(do)), _MOST_NODES)
    order, task = np.random.default_rng(seed).permutation(rows), model.task
    kinds = [("self", "Node alone", "only the node itself changes", most)]
    if len(graph.topology):
        count = max(most // _NEIGHBOURS_COST, 50)
        kinds.append(("neighbor", "Neighbours alone", "only its neighbours change", count))
    figures, notes, affected, estimates = [], [], pd.DataFrame(), {}
    for name, label, when, count in kinds:
        spread = scm.diagram.hops_reached(list(do)) + (name == "neighbor")
        affordable = np.searchsorted(evaluator.cost(order[:count], spread).cumsum(), _MOST_WORK)
        chosen = np.sort(order[: min(count, max(affordable, _FEWEST_NODES))])
        before = evaluator.observed.take(chosen)
        after = answers_of_each(
            model, evaluator, world, do, chosen, of_neighbors=name == "neighbor"
        )
        figures += movement(model, before, after, name, label, f"{when}, with all that follows")
        flipped = task.flipped(before.outputs, after.outputs)
        estimates[f"when {when}"] = Estimate.of_share(flipped.mean(), len(flipped))
        if len(chosen) < len(rows):
            notes.append(f"The figures for when {when} are from {len(chosen):,} random nodes.")
        if name == "self":
            scores = {"before": task.score(before.outputs), "after": task.score(after.outputs)}
            largest = np.argsort(-np.abs(scores["after"] - scores["before"]), kind="stable")
            groups = {key: graph.columns[key].decode(graph.values[key][chosen]) for key in do}
            affected = pd.DataFrame(groups | scores, graph.ids[chosen]).iloc[largest[:_LISTED]]
    return Section(figures, {"most_affected": affected}, notes=notes, estimates=estimates)
