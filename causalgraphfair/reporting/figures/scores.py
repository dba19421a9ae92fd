"""Gaps between groups in scores or predicted numbers."""

from typing import Any

import numpy as np
import pandas as pd

from ... import metrics
from ...common import Array
from ...metrics.intervals import gap_interval, mean_interval
from ..figure import Figure, Section, group_name, shown
from ..subject import Subject

_NODES_IN_A_BIN = 100
_MAX_PAIRWISE_GROUPS = 40


def score_gaps(subject: Subject) -> Section:
    section, scores = Section(), subject.scores
    what = "score" if subject.is_class else "prediction"
    if not subject.is_class or subject.probabilities is not None:
        means = _means(subject, scores)
        meaning = f"Largest gap between groups in the mean {what}."
        section.figures = [_gap("mean_difference", "Gap in means", means, meaning)]
        section.figures += _of_distributions(subject)
        if subject.labelled.any():
            (_add_calibration if subject.is_class else _add_errors)(section, subject)
        if not subject.is_class:
            _add_means(section, subject, means)
    graph = subject.graph
    for name in (name for name in graph.sensitive if graph.columns[name].is_numeric):
        asked: dict[str, Any] = {"sensitive_features": graph.values[name][subject.rows]}
        suffix = f"_{name}" * (len(graph.sensitive) > 1)
        for metric, label, meaning in (
            (metrics.generalized_parity, "Parity", f"How far the mean {what} moves with it."),
            (metrics.hgr, "HGR", f"The largest correlation of any function of it with the {what}."),
        ):
            value = metric(None, scores, **asked)
            section.figures += [
                Figure(metric.__name__ + suffix, f"{label}: {name}", value, meaning)
            ]
    return section


def _means(subject: Subject, values: Array, among: Array | None = None) -> pd.DataFrame:
    parts = [values[m if among is None else m[among[m]]] for m in subject.groups.members()]
    rows = [(part.mean() if len(part) else np.nan, *mean_interval(part)) for part in parts]
    return pd.DataFrame(rows, subject.groups.index, ["value", "low", "high"])


def _gap(name: str, label: str, by_group: pd.DataFrame, meaning: str) -> Figure:
    what, why = f"figure behind {label!r}", "none of its nodes has the label that this needs"
    value = metrics.gaps.difference(by_group.iloc[:, 0], what, why)
    return Figure(name, label, value, meaning, interval=gap_interval(*by_group.to_numpy().T))


def _of_distributions(subject: Subject) -> list[Figure]:
    if len(subject.groups) > _MAX_PAIRWISE_GROUPS:
        return []
    return [
        Figure(
            m.__name__, label, m(None, subject.scores, sensitive_features=subject.sensitive), why
        )
        for m, label, why in (
            (
                metrics.kolmogorov_smirnov_difference,
                "  at the worst threshold",
                "The largest parity gap that any cut-off would give.",
            ),
            (
                metrics.wasserstein_difference,
                "  in distribution",
                "How far one group's values must move, on average, to become another's.",
            ),
        )
    ]


def _add_calibration(section: Section, subject: Subject) -> None:
    known, deserves, scores = subject.labelled, subject.labels == subject.favorable, subject.scores
    asked: dict[str, Any] = {"sensitive_features": subject.sensitive, "sample_weight": known}
    aucs = metrics.auc_by_group(deserves, scores, **asked)
    bins = int(np.clip(known.sum() / len(subject.groups) / _NODES_IN_A_BIN, 3, 10))
    section.figures += [
        _gap("roc_auc_score_difference", "AUC gap", aucs, "Largest gap in how well scores rank."),
        *(
            _gap(
                f"{side}_class_balance_difference",
                f"Balance of {side}s",
                _means(subject, scores, among),
                f"Largest gap in the mean score of those whose label is {which}.",
            )
            for side, which, among in (
                ("positive", "positive", deserves),
                ("negative", "not", known & ~deserves),
            )
        ),
        Figure(
            "calibration_difference",
            "Calibration gap",
            metrics.calibration_difference(deserves, scores, bins=bins, **asked),
            "How differently one score turns out in two groups. Chance alone adds to it.",
        ),
    ]
    section.tables["calibration"] = metrics.calibration_by_group(
        deserves, scores, bins=bins, **asked
    )
    _add_columns(section, {"auc": aucs})


def _add_errors(section: Section, subject: Subject) -> None:
    errors = subject.decisions - subject.labels
    kinds = {"error": errors, "absolute_error": np.abs(errors), "squared_error": errors**2}
    tables = {f"mean_{kind}": _means(subject, v, subject.labelled) for kind, v in kinds.items()}
    for name, table in tables.items():
        words = name.replace("_", " ")
        meaning = f"Largest gap between groups in the {words} of the prediction."
        section.figures.append(_gap(f"{name}_difference", f"Gap in {words}", table, meaning))
    _add_columns(section, tables)


def _add_means(section: Section, subject: Subject, means: pd.DataFrame) -> None:
    _add_columns(section, {"mean_prediction": means})
    table, values = section.tables["by_group"], means["value"]
    table.insert(0, "mean_prediction", table.pop("mean_prediction"))
    table.insert(0, "size", subject.groups.sums())
    who = " and ".join(subject.graph.sensitive)
    ends = (
        f"{shown(values[k])} where {who} is {group_name(k)}"
        for k in (values.idxmax(), values.idxmin())
    )
    section.findings.append(f"The mean prediction is {' and '.join(ends)}.")


def _add_columns(section: Section, by_group: dict[str, pd.DataFrame]) -> None:
    """Each table holds a value and the two ends of its interval."""
    for place, name in enumerate(("by_group", "by_group_low", "by_group_high")):
        columns = pd.DataFrame({key: table.iloc[:, place] for key, table in by_group.items()})
        section.tables[name] = pd.concat([section.tables.get(name), columns], axis=1)
