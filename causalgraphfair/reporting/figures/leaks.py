"""Columns that nearly equal the label, and so make any model look good and fair."""

import numpy as np
import pandas as pd

from ...common import Array
from ...graph import Column
from ..figure import Section
from ..subject import Subject

_MOST_NODES, _FEWEST_NODES = 10_000, 40
_ERRORS_LEFT = 0.1  # of those that the commonest label would make
_FEWEST_OF_A_LABEL = 10
_CORRELATION = 0.99
_NODES_IN_A_CATEGORY = 10


def leaks(subject: Subject) -> Section:
    graph, task, model = subject.graph, subject.task, subject.model
    if task.column.name not in graph.columns:
        return Section()
    labels = graph.values[task.column.name]
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(labels)))[:_MOST_NODES]
    if len(rows) < _FEWEST_NODES:
        return Section()
    names = graph.features if model is None else [c.name for c in model.reader.features.scalers]
    findings, labels = [], labels[rows]
    for name in names:
        values = graph.values[name][rows]
        if subject.is_class:
            deserves = task.labels(graph)[rows] == subject.favorable
            rarer = min(deserves.sum(), (~deserves).sum())
            errors = _errors(graph.columns[name], values, deserves)
            is_leak = rarer >= _FEWEST_OF_A_LABEL and errors <= _ERRORS_LEFT * rarer
            how = f"gives the label for {1 - errors / len(rows):.1%} of nodes"
        else:
            varies = np.nanmin(values, initial=np.inf) < np.nanmax(values, initial=-np.inf)
            pairs = pd.DataFrame({"x": values, "y": labels})
            correlation = abs(pairs.corr("spearman", _FEWEST_NODES).iloc[0, 1]) if varies else 0
            is_leak, how = correlation >= _CORRELATION, f"has a correlation of {correlation:.3f}"
        if is_leak:
            findings.append(
                f"The column {name!r} nearly equals the label: by itself it {how}. If it is "
                "recorded after the outcome, drop it, or every figure here flatters the model."
            )
    return Section(findings=findings)


def _errors(column: Column, values: Array, deserves: Array) -> float:
    """Those of the best rule on one column: one threshold, or one answer for each value."""
    _, step = np.unique(values, return_inverse=True)  # the missing come last, as one value
    counts = np.bincount(2 * step + deserves, minlength=2 * step.max() + 2).reshape(-1, 2)
    if len(counts) * _NODES_IN_A_CATEGORY <= len(values):
        return float(counts.min(axis=1).sum())
    if column.kind == "categorical":
        return np.inf
    counts, missing = np.split(counts, [len(counts) - np.isnan(values).any()])
    below = counts.cumsum(axis=0)
    return (below.min(axis=1) + (below[-1] - below).min(axis=1)).min() + missing.min(axis=1).sum()
