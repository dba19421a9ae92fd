"""What is predicted: classes or a number. Everything that differs between the two is here."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.special
import torch
from torch import Tensor

from .. import metrics
from ..common import Array, listing, unknown
from ..graph import Column, Graph
from ..graph.columns import label_of
from ..storage import saveable

#: A predicted number "flips" when it moves by more than this share of the label's spread.
REGRESSION_TOLERANCE = 0.1
#: With these labels, the second is the favourable one unless the user says otherwise.
_CONVENTIONS = ((0, 1), (-1, 1))


@dataclass(frozen=True)
class Task(ABC):
    """`outputs` are a network's raw outputs, with one row for each node."""

    column: Column
    #: The score above which the decision is favourable, if the user chose one.
    threshold: float | None = field(default=None, kw_only=True)

    @staticmethod
    def of(graph: Graph) -> "Task":
        """The task that the labels outside the test set describe."""
        if graph.target is None:
            raise ValueError(
                "This graph has no target. Pass target= when you build it, or task='links' to "
                "predict its edges."
            )
        column, values = graph.columns[graph.target], graph.values[graph.target]
        seen = values[(graph.mask("train") | graph.mask("val")) & ~np.isnan(values)]
        distinct = np.unique(seen)
        if len(distinct) < 2:
            raise ValueError(
                f"The training nodes need two different labels in {graph.target!r}, and they have "
                f"{listing(column.decode(distinct)) or 'none'}. Check the labels and the split."
            )
        if column.is_numeric:
            return Regression.of_labels(column.name, seen)
        classes = tuple(column.levels[int(code)] for code in distinct)
        return Classification.among(column.name, classes, graph.favorable)

    @staticmethod
    def of_external(graph: Graph, classes: Any = None) -> "Classification | Regression":
        """For a model from elsewhere, which may know every label. `classes` are those it knows."""
        column = graph.columns.get(graph.target or "")
        if column is not None and column.is_numeric and classes is None:
            labels = graph.values[column.name]
            return Regression.of_labels(column.name, labels[~np.isnan(labels)])
        known = () if column is None else column.levels
        given = () if classes is None else tuple(sorted(map(label_of, classes)))
        if len(known) > 1 and (strangers := set(given) - set(known)):
            raise ValueError(
                f"The model predicts {listing(strangers)}, but the labels are {listing(known)}. "
                "Write both the same way."
            )
        levels = known if len(known) > 1 else given
        if len(levels) < 2:
            raise ValueError("The graph needs a target with two or more labels. Pass target=.")
        return Classification.among(graph.target or "decision", levels, graph.favorable)

    @abstractmethod
    def as_asked(self, graph: Graph, threshold: float | None = None) -> Self:
        """With what the graph says of the label and, if given, with another threshold."""

    @abstractmethod
    def rarer_share(self, outputs: Array) -> float:
        """Of those who do not get the commonest decision. 1 if there are no decisions."""

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def labels(self, graph: Graph) -> Array:
        """The graph's labels as the loss reads them. NaN where there is none."""

    @abstractmethod
    def losses(self, outputs: Tensor, labels: Tensor) -> Tensor: ...

    def loss(self, outputs: Tensor, labels: Tensor, weights: Tensor | None = None) -> Tensor:
        losses = self.losses(outputs, labels)
        return (losses if weights is None else losses * weights).mean()

    @abstractmethod
    def soft(self, outputs: Tensor) -> Tensor:
        """The probability of each class, or the standardised prediction, with gradients."""

    @abstractmethod
    def decide(self, outputs: Array) -> Array:
        """Predictions, encoded as `column` says."""

    @abstractmethod
    def score(self, outputs: Array) -> Array:
        """The probability of the favourable class, or the predicted number."""

    @abstractmethod
    def utility(self, outputs: Array, labels: Array) -> float:
        """AUC, or R²."""

    @abstractmethod
    def flipped(self, outputs: Array, others: Array) -> Array: ...

    @abstractmethod
    def margin(self, outputs: Tensor, others: Tensor) -> Tensor:
        """How far each node is from a flip between two worlds."""

    @abstractmethod
    def variety(self, outputs: Array, labels: Array) -> float:
        """How much the predictions differ among nodes. Below 1, the model is degenerate."""


@saveable
@dataclass(frozen=True)
class Classification(Task):
    """One output for each class but the first, whose logit is zero.

    Unless `knows_favorable`, `favorable` is only the label that scores and rates are about.
    """

    favorable: Any
    is_favorable_given: bool = field(default=False, kw_only=True)

    @classmethod
    def among(cls, name: str, classes: tuple[Any, ...], favorable: Any) -> "Classification":
        is_given, favorable = favorable is not None, classes[-1] if favorable is None else favorable
        if favorable not in classes:
            raise unknown("favorable label among the training nodes:", favorable, classes)
        return cls(Column(name, "categorical", classes), favorable, is_favorable_given=is_given)

    @property
    def knows_favorable(self) -> bool:
        """A label's spelling never settles it: "yes" is bad news if the column is "denied"."""
        return self.is_favorable_given or self.column.levels in _CONVENTIONS

    def require_favorable(self, purpose: str) -> None:
        if not self.knows_favorable:
            raise ValueError(
                f"{purpose} needs to know which label of {self.column.name!r} is good for the "
                f"person: {listing(self.column.levels)}. Say so with favorable= when you build "
                "the graph. The model need not be trained again."
            )

    def favoring(self, label: Any) -> Self:
        """The same decisions, with another label as the favourable one."""
        threshold = self.threshold
        if threshold is not None and label != self.favorable:
            if len(self.column.levels) > 2:
                raise ValueError(f"The model's threshold is for the label {self.favorable!r} only.")
            threshold = 1 - threshold
        return replace(self, favorable=label, is_favorable_given=True, threshold=threshold)

    def as_asked(self, graph: Graph, threshold: float | None = None) -> Self:
        is_about_it = graph.target == self.column.name and graph.favorable in self.column.levels
        is_news = is_about_it and (graph.favorable != self.favorable or not self.is_favorable_given)
        task = self.favoring(graph.favorable) if is_news else self
        if threshold is None:
            return task
        if not 0 < threshold < 1:
            raise ValueError(f"threshold must lie between 0 and 1, unlike {threshold}.")
        if not self.has_scores:
            raise ValueError("threshold= needs probabilities, and this model gives only decisions.")
        task.require_favorable("threshold=")
        return replace(task, threshold=float(threshold))

    @property
    def has_scores(self) -> bool:
        return True

    @property
    def width(self) -> int:
        return len(self.column.levels) - 1

    @property
    def favorable_code(self) -> int:
        return self.column.levels.index(self.favorable)

    def labels(self, graph: Graph) -> Array:
        """A class that training never saw is -1, which no prediction equals."""
        own = graph.columns[self.column.name]
        if not own.is_numeric and not own.levels:
            return graph.values[own.name]
        labels = pd.Series(own.decode(graph.values[own.name]))
        seen = labels.isin(self.column.levels)
        return np.where(labels.notna() & ~seen, -1, self.column.encode(labels.where(seen)))

    def losses(self, outputs: Tensor, labels: Tensor) -> Tensor:
        if self.width == 1:
            return torch.nn.functional.binary_cross_entropy_with_logits(
                outputs[:, 0], labels, reduction="none"
            )
        logits = torch.nn.functional.pad(outputs, (1, 0))
        return torch.nn.functional.cross_entropy(logits, labels.long(), reduction="none")

    def soft(self, outputs: Tensor) -> Tensor:
        return torch.nn.functional.pad(outputs, (1, 0)).softmax(dim=1)

    def probabilities(self, outputs: Array) -> Array:
        return scipy.special.softmax(np.pad(outputs.astype(float), ((0, 0), (1, 0))), axis=1)

    def decide_by_threshold(self, probabilities: Array) -> Array:
        """The favourable label above the threshold, and else the likeliest other."""
        code, others = self.favorable_code, probabilities.copy()
        others[:, code] = -1
        return np.where(probabilities[:, code] > self.threshold, code, others.argmax(axis=1)) * 1.0

    def rarer_share(self, outputs: Array) -> float:
        return 1 - np.bincount(self.decide(outputs).astype(np.intp)).max() / len(outputs)

    def decide(self, outputs: Array) -> Array:
        if self.threshold is not None:
            return self.decide_by_threshold(self.probabilities(outputs))
        if self.width == 1:
            return (outputs[:, 0] > 0).astype(float)
        return np.where(outputs.max(axis=1) > 0, outputs.argmax(axis=1) + 1.0, 0)

    def score(self, outputs: Array) -> Array:
        return self.probabilities(outputs)[:, self.favorable_code]

    def utility(self, outputs: Array, labels: Array) -> float:
        return metrics.auc(labels, self.probabilities(outputs)) if np.ptp(labels) else np.nan

    def flipped(self, outputs: Array, others: Array) -> Array:
        return self.decide(outputs) != self.decide(others)

    def margin(self, outputs: Tensor, others: Tensor) -> Tensor:
        if self.threshold is not None:
            cut = float(scipy.special.logit(self.threshold))
            code = self.favorable_code
            return _margin(
                *(self.soft(out)[:, code].logit(1e-7) - cut for out in (outputs, others))
            )
        if self.width == 1:
            return _margin(outputs[:, 0], others[:, 0])
        first, second = (torch.nn.functional.pad(out, (1, 0)).topk(2) for out in (outputs, others))
        lead = torch.minimum(-first.values.diff(), -second.values.diff())[:, 0]
        return lead * (first.indices[:, 0] == second.indices[:, 0])

    def variety(self, outputs: Array, labels: Array) -> float:
        return metrics.variety(labels, self.decide(outputs))


@saveable
@dataclass(frozen=True)
class Regression(Task):
    """One output: the label, standardised."""

    mean: float
    spread: float
    tolerance: float = field(default=REGRESSION_TOLERANCE, kw_only=True)  # as a share of `spread`

    @classmethod
    def of_labels(cls, name: str, labels: Array) -> "Regression":
        spread = float(labels.std()) or 1.0
        tolerance = REGRESSION_TOLERANCE * min(_robust_spread(labels) / spread or 1, 1)
        return cls(Column(name, "continuous"), float(labels.mean()), spread, tolerance=tolerance)

    def as_asked(self, graph: Graph, threshold: float | None = None) -> Self:
        if threshold is not None and not np.isfinite(threshold):
            raise ValueError(f"threshold must be a finite number, not {threshold}.")
        task = self if threshold is None else replace(self, threshold=float(threshold))
        if self.tolerance == REGRESSION_TOLERANCE and graph.target == self.column.name:
            # A model of format 1 scaled its moves by the standard deviation, however skewed.
            labels = graph.values[self.column.name][~graph.mask("test")]
            if (
                len(labels := labels[~np.isnan(labels)])
                and 0 < (spread := _robust_spread(labels)) < self.spread
            ):
                return replace(task, tolerance=REGRESSION_TOLERANCE * spread / self.spread)
        return task

    def rarer_share(self, outputs: Array) -> float:
        if self.threshold is None:
            return 1.0
        share = float(np.mean(self.decide(outputs) > self.threshold))
        return min(share, 1 - share)

    @property
    def width(self) -> int:
        return 1

    def labels(self, graph: Graph) -> Array:
        return (graph.encoded_as(self.column) - self.mean) / self.spread

    def losses(self, outputs: Tensor, labels: Tensor) -> Tensor:
        return torch.nn.functional.mse_loss(outputs[:, 0], labels, reduction="none") / 2

    def soft(self, outputs: Tensor) -> Tensor:
        return outputs

    def decide(self, outputs: Array) -> Array:
        return outputs[:, 0].astype(float) * self.spread + self.mean

    def score(self, outputs: Array) -> Array:
        return self.decide(outputs)

    def utility(self, outputs: Array, labels: Array) -> float:
        return 1 - float(np.mean((outputs[:, 0] - labels) ** 2) / (labels.var() or np.nan))

    def flipped(self, outputs: Array, others: Array) -> Array:
        if self.threshold is None:
            return np.abs(outputs - others)[:, 0] > self.tolerance
        return (self.decide(outputs) > self.threshold) != (self.decide(others) > self.threshold)

    def margin(self, outputs: Tensor, others: Tensor) -> Tensor:
        if self.threshold is None:
            return torch.zeros_like(outputs[:, 0])
        cut = (self.threshold - self.mean) / self.spread
        return _margin(outputs[:, 0] - cut, others[:, 0] - cut)

    def variety(self, outputs: Array, labels: Array) -> float:
        return float(outputs.std() / self.tolerance)


def _margin(own: Tensor, other: Tensor) -> Tensor:
    """How far both are from zero, if they are on one side of it."""
    return torch.minimum(own.abs(), other * own.sign()).clamp(min=0)


def _robust_spread(labels: Array) -> float:
    """The standard deviation of a normal with the same quartiles: no long tail inflates it."""
    low, middle, high = np.quantile(labels, [0.25, 0.5, 0.75])
    if low == high:  # most have one value, so the typical distance from it serves
        others = np.abs(labels - middle)[labels != middle]
        return float(np.median(others) * np.sqrt(len(others) / len(labels))) if len(others) else 0.0
    return float((high - low) / 1.349)
