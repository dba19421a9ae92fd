"""What fairness cost: the model's accuracy beside that of one with no such constraint."""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from ...common import Array
from ...graph import Features
from ...metrics.intervals import mean_interval
from ...training.task import Classification
from ..figure import Figure, Section
from ..subject import Subject

LOWER_THAN = "How much lower it is than that of "
_MOST_ROWS, _FEWEST_ROWS = 5000, 20


class Reference(NamedTuple):
    name: str
    decisions: Array  # for the audited nodes, as in `Subject`


def linear_reference(subject: Subject) -> Reference | None:
    """A regression on each node's columns and its neighbours' means, from the training labels."""
    graph, task = subject.graph, subject.task
    if task.column.name not in graph.columns or not subject.labelled.any():
        return None
    labels = task.labels(graph) if subject.is_class else graph.encoded_as(task.column)
    known = np.flatnonzero(graph.mask("train") & ~np.isnan(labels))
    train = np.random.default_rng(0).permutation(known)[:_MOST_ROWS]
    names = [name for name in graph.features if not np.isnan(graph.values[name]).all()]
    if len(train) < _FEWEST_ROWS or not np.ptp(labels[train]):
        return None
    x, topology = Features.fit(graph, names).transform(graph), graph.topology

    def table(rows: Array) -> Array:
        around = topology.adjacency[rows] @ x / np.maximum(topology.degree[rows], 1)[:, None]
        return np.hstack([x[rows], around] if len(topology) else [x[rows]], dtype=float)

    if subject.is_class:
        name, estimator = "logistic", LogisticRegression(max_iter=1000, tol=1e-3)
    else:
        name, estimator = "linear", Ridge()
    estimator.fit(table(train), labels[train])
    if subject.is_class and task.threshold is not None:
        assert isinstance(task, Classification)
        chances = np.zeros((len(subject.rows), len(task.column.levels) + 1))  # the last is for -1
        chances[:, estimator.classes_.astype(np.intp)] = estimator.predict_proba(
            table(subject.rows)
        )
        decisions = task.decide_by_threshold(chances[:, :-1])
    else:
        decisions = estimator.predict(table(subject.rows))
    return Reference(f"a {name} regression with no fairness constraint", decisions)


def price(subject: Subject, reference: Reference) -> Section:
    known = subject.labelled
    labels = subject.labels[known]
    own, other = (decisions[known] for decisions in (subject.decisions, reference.decisions))
    if subject.is_class:
        name, label, lost = "accuracy", "Accuracy", (other == labels) * 1.0 - (own == labels)
    else:
        errors = (own - labels) ** 2 - (other - labels) ** 2
        name, label, lost = "r2", "R²", errors / (labels.var() or np.nan)
    meaning = f"{LOWER_THAN}{reference.name}."
    figure = Figure(
        f"{name}_cost",
        f"{label} given up",
        float(lost.mean()),
        meaning,
        subject.is_class,
        interval=mean_interval(lost),
    )
    return Section([figure])
