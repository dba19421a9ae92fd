"""Gaps between groups in decisions."""

from typing import Any

import numpy as np
import pandas as pd

from ... import metrics
from ...common import Array
from ...metrics.group import ODDS, PREDICTIVE_VALUES
from ...metrics.intervals import pair_limits
from ...metrics.labels import Labels
from ...metrics.rates import RATES, GroupTable
from ...training.task import Classification
from ..figure import Figure, Section, group_name
from ..subject import Subject

_FOUR_FIFTHS = 0.8
_SMALL_GROUP = 30
#: Name, label, the rates whose largest gap it is, and the meaning.
_GAPS = [
    (
        "equal_opportunity",
        "Opportunity gap",
        ODDS[:1],
        "positive decisions, among those whose label is positive",
    ),
    (
        "predictive_equality",
        "False positive gap",
        ODDS[1:],
        "positive decisions, among everyone else",
    ),
    ("equalized_odds", "Odds gap", ODDS, "positive decisions, among people with the same label"),
    ("predictive_parity", "Precision gap", PREDICTIVE_VALUES[:1], "how often a yes is right"),
    (
        "conditional_use_accuracy",
        "  or for a no",
        PREDICTIVE_VALUES,
        "how often a yes, or a no, is right",
    ),
    ("accuracy_score", "Accuracy gap", ("accuracy",), "the share of right decisions"),
    ("base_rate", "Base rate gap", ("base_rate",), "the share whose true label is positive"),
]
#: Name, label and meaning of the metrics that have no interval.
_OTHERS = [
    (
        "average_absolute_odds_difference",
        "Average odds gap",
        "Mean of the opportunity gap and the false positive gap.",
    ),
    (
        "treatment_equality_difference",
        "Treatment gap",
        "Largest gap in the number of false negatives for each false positive.",
    ),
    (
        "differential_fairness_amplification",
        "Amplification",
        "Differential fairness of the decisions less that of the labels. Above 0, the model adds.",
    ),
]
_INDICES = {
    "generalized_entropy_index": "Generalised entropy",
    "theil_index": "Theil index",
    "coefficient_of_variation": "Coefficient of variation",
}


def decision_gaps(subject: Subject) -> Section:
    """Selection is about everyone; the other rates are about those who have a label."""
    known = subject.labelled
    asked: dict[str, Any] = {"sensitive_features": subject.sensitive}
    gets, deserves = subject.outcomes, subject.labels == subject.favorable
    everyone = metrics.group_table(gets, gets, **asked)
    section = Section(
        _of_selection(subject, everyone), findings=[_selection_finding(subject, everyone)]
    )
    parts = [
        table[["selection_rate"]] for table in (everyone.by_group, everyone.low, everyone.high)
    ]
    if known.any():
        labels = Labels.of(y_true=np.nan_to_num(subject.labels), y_pred=subject.decisions)
        positive = (
            labels.classes.index(subject.favorable) if subject.favorable in labels.classes else -1
        )
        table = GroupTable(labels, subject.groups, {subject.favorable: positive}, known)
        section.figures += _of_errors(table, deserves, gets, asked | {"sample_weight": known})
        section.findings += _conflicts(table)
        others = [rate for rate in RATES if rate not in ("selection_rate", "error_rate")]
        frames = (table.by_group, table.low, table.high)
        parts = [own.join(frame[others]) for own, frame in zip(parts, frames, strict=True)]
    sizes = everyone.by_group["size"]
    section.tables = {"by_group": pd.concat([sizes, parts[0]], axis=1)}
    section.tables |= {"by_group_low": parts[1], "by_group_high": parts[2]}
    if small := int((sizes < _SMALL_GROUP).sum()):
        section.notes.append(
            f"{small} of {len(sizes)} groups have under {_SMALL_GROUP} audited nodes. Their rates "
            "are rough, so read the gaps by their intervals."
        )
    return section


def _of_selection(subject: Subject, table: GroupTable) -> list[Figure]:
    rate, decisions = "selection_rate", subject.decisions
    asked: dict[str, Any] = {"sensitive_features": subject.sensitive}
    figures = [
        Figure(
            "demographic_parity_difference",
            "Parity gap",
            table.difference(rate),
            "Largest gap between groups in the share with the positive decision.",
            is_share=True,
            interval=table.difference_interval(rate),
        ),
        Figure(
            "demographic_parity_ratio",
            "  as a ratio",
            ratio := table.ratio(rate),
            "The smallest such share over the largest. The four-fifths rule asks for 0.8.",
            interval=(ratio, ratio) if np.isnan(ratio) else table.ratio_interval(rate),
        ),
    ]
    if len(subject.task.column.levels) > 2:
        gap = metrics.demographic_parity_difference(decisions, decisions, **asked)
        meaning = "The largest gap in the share with any one decision."
        figures.append(Figure("any_class_parity_difference", "  for any class", gap, meaning, True))
    return [
        *figures,
        Figure(
            "differential_fairness",
            "  as a log ratio",
            metrics.differential_fairness(subject.outcomes, subject.outcomes, **asked),
            "Differential fairness: the largest log ratio of two groups' chances of yes or of no.",
        ),
        Figure(
            "mutual_information",
            "  as information",
            metrics.mutual_information(decisions, decisions, **asked),
            "How much a decision reveals about the group, in nats.",
        ),
    ]


def _of_errors(
    table: GroupTable, deserves: Array, gets: Array, asked: dict[str, Any]
) -> list[Figure]:
    figures = [
        Figure(
            f"{name}_difference",
            label,
            float(np.max([table.difference(rate) for rate in rates])),
            f"Largest gap in {meaning}.",
            is_share=True,
            interval=table.difference_interval(*rates),
        )
        for name, label, rates, meaning in _GAPS
    ]
    for name, label, meaning in _OTHERS:
        value = getattr(metrics, name)(deserves, gets, **asked)
        figures.append(Figure(name, label, value, meaning, is_share="odds" in name))
    for name, label in _INDICES.items():
        index, meaning = getattr(metrics, name), "How unequally errors benefit and harm people."
        overall = index(deserves, gets, sample_weight=asked["sample_weight"])
        between, part = index(deserves, gets, **asked), "The same, between groups only."
        figures.append(Figure(name, label, overall, meaning))
        figures.append(Figure(f"between_group_{name}", "  between groups", between, part))
    return figures


def _clearest_pair(table: GroupTable, rate: str) -> tuple[pd.Series, str]:
    """Not simply the extremes, which tiny groups reach by chance."""
    rates, sizes = table.by_group[rate], table.by_group["size"]
    if np.ptp(rates) == 0:
        return rates, f"{rates.iloc[0]:.1%} in every group"
    least, _ = pair_limits(
        *(frame[rate].to_numpy() for frame in (table.by_group, table.low, table.high))
    )
    pair = rates.iloc[list(np.unravel_index(np.nanargmax(least), least.shape))]
    who = " and ".join(map(str, rates.index.names))
    parts = (
        f"{v:.1%} of the {sizes[key]:,} whose {who} is {group_name(key)}" for key, v in pair.items()
    )
    return pair, " and ".join(parts)


def _selection_finding(subject: Subject, table: GroupTable) -> str:
    (rates, words), column = _clearest_pair(table, "selection_rate"), subject.task.column
    task = subject.task
    assert isinstance(task, Classification)
    decision = f"{column.name} = {task.favorable}"
    if not task.knows_favorable:
        sentence = (
            f"The decision {decision} goes to {words}. Pass favorable= to say which label is "
            "good for a person."
        )
    else:
        sentence = f"The favourable decision ({decision}) goes to {words}."
        if rates.min() < _FOUR_FIFTHS * rates.max():
            sentence += " That fails the four-fifths rule."
    if np.ptp(rates) and table.difference_interval("selection_rate")[0] == 0:
        sentence += " With this many nodes, chance could explain the gap."
    return sentence


def _conflicts(table: GroupTable) -> list[str]:
    if not table.difference_interval("base_rate")[0] > 0:
        return []
    _, words = _clearest_pair(table, "base_rate")
    return [
        f"The base rates differ: the true label is positive for {words}. "
        "So a useful model that makes any errors can meet at most one of parity, equal odds, and "
        "equal predictive values or calibration. Choose the one that matters here."
    ]
