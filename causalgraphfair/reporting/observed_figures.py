"""Figures that need only the observed graph: utility, and gaps between groups."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import sklearn.metrics

from .. import metrics
from ..common import Array
from ..training.task import Classification, Task
from .figure import Figure


def utility_figures(task: Task, outputs: Array, labels: Array) -> list[Figure]:
    """Each beside its baseline: the favourable label for everyone, or the training mean."""
    known = ~np.isnan(labels)
    if not known.any():
        return []
    outputs, labels = outputs[known], labels[known]
    utility = task.utility(outputs, labels)
    if not isinstance(task, Classification):
        truth, mean = task.decide(labels[:, None]), np.zeros_like(outputs)
        error, baseline = (
            sklearn.metrics.root_mean_squared_error(truth, task.decide(o)) for o in (outputs, mean)
        )
        explained = "Share of the label's variance that is predicted."
        return [
            Figure("r2", "R²", utility, explained, baseline=task.utility(mean, labels)),
            Figure(
                "rmse", "RMSE", error, "Typical error, in the label's units.", baseline=baseline
            ),
        ]
    decisions, always = task.decide(outputs), np.full(len(labels), task.favorable_code)

    def beside_baseline(name: str, label: str, meaning: str, score: Callable[..., Any]) -> Figure:
        value, baseline = (float(score(labels, guess)) for guess in (decisions, always))
        return Figure(name, label, value, meaning, baseline=baseline)

    def f1(truth: Array, guess: Array) -> Any:
        code = task.favorable_code
        return sklearn.metrics.f1_score(truth == code, guess == code, zero_division=np.nan)

    accuracy = sklearn.metrics.accuracy_score
    return [
        Figure("auc", "AUC", utility, "How well the scores rank people.", baseline=0.5),
        beside_baseline("accuracy", "Accuracy", "Share of decisions that are right.", accuracy),
        beside_baseline("f1", "F1", "Precision and recall of the favourable label.", f1),
        Figure(
            "selection_rate",
            "Selection rate",
            float(np.mean(decisions == task.favorable_code)),
            "Share who get the favourable decision.",
            is_share=True,
            baseline=1.0,
        ),
    ]


def group_figures(
    task: Task, outputs: Array, labels: Array, groups: pd.DataFrame
) -> tuple[list[Figure], pd.DataFrame, list[str]]:
    """The gaps, the table by group, and why any gap is undefined."""
    if len(groups.drop_duplicates()) < 2:
        return [], pd.DataFrame(), ["The audited nodes are all in one group, so there are no gaps."]
    if not isinstance(task, Classification):
        keys = [groups[name].reset_index(drop=True) for name in groups]
        table = (
            pd.Series(task.decide(outputs)).groupby(keys).agg(size="size", mean_prediction="mean")
        )
        gap = float(np.ptp(table["mean_prediction"]))
        meaning = "Largest gap between groups in the mean prediction."
        return [Figure("mean_difference", "Gap in means", gap, meaning)], table, []
    chosen, deserves = task.decide(outputs) == task.favorable_code, labels == task.favorable_code
    known = ~np.isnan(labels)
    # Selection is about everyone; the error rates are about those who have a label.
    by_label: dict[str, Any] = {"sensitive_features": groups, "sample_weight": known}
    table = metrics.rates_by_group(deserves, chosen, **by_label)
    everyone = metrics.rates_by_group(deserves, chosen, sensitive_features=groups)
    table["selection_rate"] = everyone["selection_rate"]
    with warnings.catch_warnings(record=True) as reasons:
        warnings.simplefilter("always", metrics.UndefinedMetricWarning)
        figures = [
            Figure(
                "demographic_parity_difference",
                "Parity gap",
                metrics.demographic_parity_difference(deserves, chosen, sensitive_features=groups),
                "Largest gap between groups in the share with the favourable decision.",
                is_share=True,
            ),
            Figure(
                "equal_opportunity_difference",
                "Opportunity gap",
                metrics.equal_opportunity_difference(deserves, chosen, **by_label),
                "The same, among those whose label is the favourable one.",
                is_share=True,
            ),
            Figure(
                "equalized_odds_difference",
                "Odds gap",
                metrics.equalized_odds_difference(deserves, chosen, **by_label),
                "The larger of the opportunity gap and the gap among everyone else.",
                is_share=True,
            ),
        ]
    return figures, table, list(dict.fromkeys(str(reason.message) for reason in reasons))
