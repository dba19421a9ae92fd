"""The user's own metrics."""

import math
from collections.abc import Callable, Container, Mapping
from numbers import Real
from typing import Any

import numpy as np

from ..figure import Figure, Section
from ..subject import Subject

#: By name, functions of `(y_true, y_pred, *, sensitive_features)`.
type Metrics = Mapping[str, Callable[..., Any]]


def check_metrics(metrics: Any) -> None:
    if not isinstance(metrics, Mapping) or not all(
        isinstance(name, str) and name.strip() and callable(f) for name, f in metrics.items()
    ):
        raise TypeError("metrics takes functions by name, such as {'my_gap': function}.")


def refuse_built_in(metrics: Metrics, names: Container[str]) -> None:
    if taken := [name for name in metrics if name in names]:
        raise ValueError(f"{taken[0]!r} is the name of a built-in figure. Rename your metric.")


def custom(subject: Subject, metrics: Metrics) -> Section:
    """On the audited nodes that have a label."""
    if not subject.labelled.any():
        figures = [Figure(name, name, math.nan, _meaning(f)) for name, f in metrics.items()]
        return Section(figures, notes=["No audited node has a label, which your metrics need."])
    return Section(
        [Figure(name, name, _value(name, f, subject), _meaning(f)) for name, f in metrics.items()]
    )


def _value(name: str, function: Callable[..., Any], subject: Subject) -> float:
    """Each metric gets arrays of its own, so that one cannot change what the next sees."""
    graph, column, known = subject.graph, subject.task.column, subject.labelled
    truth = graph.columns[column.name].decode(graph.values[column.name][subject.rows[known]])
    groups = subject.sensitive[known].reset_index(drop=True)
    groups = groups.apply(lambda labels: np.asarray(labels)).squeeze(axis="columns")
    try:
        value = function(truth, column.decode(subject.decisions[known]), sensitive_features=groups)
    except Exception as error:
        raise ValueError(
            f"The metric {name!r} failed when called as function(y_true, y_pred, "
            f"sensitive_features=...). It said: {type(error).__name__}: {error}"
        ) from error
    number = value.item() if getattr(value, "ndim", None) == 0 else value
    if not isinstance(number, Real):
        raise TypeError(f"The metric {name!r} must give one number, not a {type(value).__name__}.")
    return float(number)


def _meaning(function: Callable[..., Any]) -> str:
    """The first line of its docstring. That of a `partial` is about partials."""
    text = getattr(function, "func", function).__doc__ or ""
    return text.strip().partition("\n")[0] or "Your own metric."
