"""What counts as success: for one prediction, and over the draws of the noise."""

import math
from dataclasses import dataclass

import numpy as np
import scipy.special
import scipy.stats

from ...common import Array, require_count
from ...counterfactuals.scenarios import MAX_DRAWS
from ...training.task import Classification, Regression, Task

_DRAWS, _DRAWS_FOR_A_PROMISE = 30, 300
_CONFIDENCE = 0.95
_SAFETY = 1e-4  # local and whole-graph sums round differently, by less than this


@dataclass(frozen=True)
class RecourseGoal:
    """The favourable decision or, with a `threshold`, at least that score."""

    task: Task
    threshold: float | None = None
    probability: float | None = None
    given_draws: int | None = None

    def __post_init__(self) -> None:
        if is_class := isinstance(self.task, Classification):
            self.task.require_favorable("Recourse")
        if self.threshold is None:
            object.__setattr__(self, "threshold", self.task.threshold)
        if self.threshold is None and not is_class:
            raise ValueError(
                f"This model predicts the number {self.task.column.name!r}. Say how high it must "
                "get, with threshold=."
            )
        low, high = (0, 1) if is_class else (-math.inf, math.inf)
        if self.threshold is not None and not low < self.threshold < high:
            raise ValueError(
                f"threshold must lie between {low} and {high}, unlike {self.threshold}."
            )
        if self.probability is not None and not 0 < self.probability <= 1:
            raise ValueError(f"probability must be above 0 and at most 1, not {self.probability}.")
        require_count("draws", self.draws, MAX_DRAWS)

    @property
    def draws(self) -> int:
        usual = _DRAWS if self.probability is None else _DRAWS_FOR_A_PROMISE
        return usual if self.given_draws is None else self.given_draws

    def successes_needed(self, draws: int) -> int:
        """Most; and so many that a plan that is less sure than asked would rarely have them."""
        lucky = scipy.stats.binom.ppf(_CONFIDENCE, draws, self.probability or 0)
        return min(max(draws // 2, int(lucky)) + 1, draws)

    def is_met(self, outputs: Array) -> Array:
        task = self.task
        if self.threshold is None and isinstance(task, Classification):
            return task.decide(outputs) == task.favorable_code
        return task.score(outputs) >= self.threshold

    def lead(self, outputs: Array) -> Array:
        """How safely the goal is met, in the units of the outputs. Above 0 is success."""
        lead = self.lead_of(self.prediction(outputs))
        # An estimator may decide otherwise than its probabilities suggest.
        return np.where(self.is_met(outputs), np.abs(lead), -np.abs(lead)) - _SAFETY

    def prediction(self, outputs: Array) -> Array:
        """What is averaged over the draws."""
        task = self.task
        return task.probabilities(outputs) if isinstance(task, Classification) else outputs

    def lead_of(self, prediction: Array) -> Array:
        task = self.task
        if isinstance(task, Regression):
            return (task.score(prediction) - self.threshold) / task.spread
        assert isinstance(task, Classification)
        chances, code = np.maximum(prediction, 1e-300), task.favorable_code
        own, others = chances[:, code], np.delete(chances, code, axis=1)
        if self.threshold is None:
            return np.log(own / others.max(axis=1))
        return np.log(own / others.sum(axis=1)) - scipy.special.logit(self.threshold)
