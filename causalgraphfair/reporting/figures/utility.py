"""Whether the predictions are of any use, beside the positive label for all, or the mean."""

import numpy as np

from ... import metrics
from ...metrics.groups import quotient
from ...metrics.intervals import mean_interval
from ...metrics.scores import auc_with_interval
from ...training.task import Regression
from ..figure import Figure, Section
from ..subject import Subject


def utility(subject: Subject) -> Section:
    figures, known = [], subject.labelled
    if known.any():
        figures = _of_classes(subject) if subject.is_class else _of_numbers(subject)
    if subject.is_class:
        meaning = "Share who get the positive decision."
        figures += [Figure.share("selection_rate", "Selection rate", subject.outcomes, meaning, 1)]
    notes = [
        f"{(~known).sum():,} audited nodes have no label, and count only where none is needed."
    ]
    findings = [
        "The scores rank people backwards. Check which label they are the probability of."
        for figure in figures
        if figure.name == "auc" and np.fmin(figure.high, figure.value + 0.2) < 0.5
    ]
    return Section(figures, findings=findings, notes=notes * (not known.all()))


def _of_classes(subject: Subject) -> list[Figure]:
    known, figures = subject.labelled, []
    labels, decisions = subject.labels[known], subject.decisions[known]
    deserves, gets = labels == subject.favorable, subject.outcomes[known]
    if (chances := subject.probabilities) is not None:
        _, *interval = auc_with_interval(deserves, subject.scores[known], np.ones(len(labels)))
        interval = interval if chances.shape[1] == 2 else [np.nan, np.nan]
        auc, meaning = metrics.auc(labels, chances[known]), "How well the scores rank people."
        figures.append(Figure("auc", "AUC", auc, meaning, baseline=0.5, interval=interval))
    # F1 is 2J / (1 + J), where J is the share of both among either.
    both = (deserves & gets)[deserves | gets]
    shares = np.array([quotient(both.sum(), len(both)), deserves.mean()])
    shares = np.r_[shares, metrics.share_interval(shares[0], max(len(both), 1))]
    f1, always, *interval = (2 * shares / (1 + shares)).tolist()
    right, meaning = labels == decisions, "Precision and recall of the positive label."
    return [
        *figures,
        Figure.share("accuracy", "Accuracy", right, "Share of right decisions.", deserves.mean()),
        Figure("f1", "F1", f1, meaning, baseline=always, interval=interval),
    ]


def _of_numbers(subject: Subject) -> list[Figure]:
    assert isinstance(subject.task, Regression)
    truth = subject.labels[subject.labelled]
    squares = (subject.decisions[subject.labelled] - truth) ** 2
    of_mean = np.mean((subject.task.mean - truth) ** 2)
    errors = np.r_[squares.mean(), of_mean, mean_interval(squares)].clip(0)
    r2, r2_of_mean, high, low = (1 - quotient(errors, truth.var())).tolist()
    rmse, rmse_of_mean, *interval = np.sqrt(errors).tolist()
    explained = "Share of the label's variance that is predicted."
    typical = "Typical error, in the label's units."
    return [
        Figure("r2", "R²", r2, explained, baseline=r2_of_mean, interval=(low, high)),
        Figure("rmse", "RMSE", rmse, typical, baseline=rmse_of_mean, interval=interval),
    ]
