"""Columns whose values are ordered steps."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from ...common import Array, unknown
from ...storage import saveable
from ..inputs import Inputs
from ..noise import Noise
from .regression import Regression, Score, Start, learned

_LINKS = {"logit": (expit, logit), "probit": (ndtr, ndtri)}
_FAR = 35.0


@saveable
@dataclass(eq=False)
class Ordinal(Regression):
    """The value is the step into which predictor + noise falls.

    The steps are the observed values, and their widths are learned, so this also suits counts
    with a cap or with many zeros. `link` is "logit" or "probit".
    """

    kinds = ("ordinal", "count", "continuous", "binary")

    _: KW_ONLY
    link: str = "logit"
    steps: Array = learned()
    unseen: float = learned()  # the log-likelihood of a value that is no step

    def start(self, values: Array) -> Start:
        if self.link not in _LINKS:
            raise unknown("link", self.link, _LINKS)
        self.steps, counts = np.unique(values, return_counts=True)
        self.unseen = -float(np.log(2 * len(values)))
        shares = counts / len(values)
        cuts = _LINKS[self.link][1](shares.cumsum()[:-1])
        # The cut nearest the median is fixed at zero; the logs of the gaps are the shape.
        curvature = 0.3 if self.link == "logit" else 0.8
        start = -cuts[len(cuts) // 2 :][:1] if len(cuts) else np.zeros(1)
        return Start(start, np.log(np.diff(cuts)), curvature, shares[1:-1])

    def score(self, predictors: Array, shape: Array, values: Array) -> Score:
        step = self._step_of(values)
        lower, upper = self._interval(predictors[:, 0], shape, step)
        chance = np.maximum(self._mass(lower, upper), 1e-300)
        at_lower, at_upper = self._density(lower) / chance, self._density(upper) / chance
        size = len(self.steps)
        by_cut = np.bincount(step, at_upper, size)[:-1] - np.bincount(step, at_lower, size)[1:]
        # A wider gap pushes the cuts beyond it away from the fixed one.
        before = by_cut.cumsum()[:-1]
        by_gap = np.where(np.arange(len(shape)) < len(by_cut) // 2, 0, by_cut.sum()) - before
        by_shape = by_gap * np.exp(np.minimum(shape, 5))
        return Score(np.log(chance), (at_lower - at_upper)[:, None], by_shape)

    def log_likelihood(self, inputs: Inputs, values: Array) -> Array:
        is_step = self.steps[self._step_of(values)] == values
        return np.where(is_step, super().log_likelihood(inputs, values), self.unseen)

    def abduct(self, inputs: Inputs, values: Array, noise: Noise) -> Array:
        lower, upper = self._interval(
            self.predictors(inputs)[:, 0], self.shape, self._step_of(values)
        )
        return draw_between(lower, upper, noise.uniform(), self.link)

    def predict(self, inputs: Inputs, exogenous: Array) -> Array:
        position = self.predictors(inputs)[:, 0] + exogenous
        return self.steps[np.searchsorted(self._cuts(self.shape), position)]

    def counterfactual(self, before: Inputs, after: Inputs, values: Array, noise: Noise) -> Array:
        return self.confine(super().counterfactual(before, after, values, noise), values, noise)

    def confine(self, moved: Array, values: Array, noise: Noise) -> Array:
        """A new person's value may lie between steps; it stays unless its step changes."""
        return np.where(moved == self.steps[self._step_of(values)], values, moved)

    def family(self) -> str:
        return f"ordered {self.link}"

    def _step_of(self, values: Array) -> Array:
        return np.searchsorted((self.steps[1:] + self.steps[:-1]) / 2, values)

    def _cuts(self, shape: Array) -> Array:
        cuts = np.r_[0, np.exp(np.minimum(shape, 5)).cumsum()]
        return (cuts - cuts[len(cuts) // 2])[: len(self.steps) - 1]

    def _interval(self, predictor: Array, shape: Array, step: Array) -> tuple[Array, Array]:
        cuts = np.r_[-np.inf, self._cuts(shape), np.inf]
        return cuts[step] - predictor, cuts[step + 1] - predictor

    def _mass(self, lower: Array, upper: Array) -> Array:
        cdf, mirror = _LINKS[self.link][0], np.where(lower > 0, -1, 1)
        return np.abs(cdf(mirror * upper) - cdf(mirror * lower))

    def _density(self, at: Array) -> Array:
        if self.link == "probit":
            return np.exp(-at * at / 2) / np.sqrt(2 * np.pi)
        tail = expit(-np.abs(at))
        return tail * (1 - tail)


def draw_between(lower: Array, upper: Array, uniform: Array, link: str) -> Array:
    """Logistic or normal noise, given that it lies in an interval."""
    cdf, quantile = _LINKS[link]
    mirror = np.where(lower > 0, -1, 1)  # a CDF is precise in its lower tail only
    start, end = cdf(mirror * lower), cdf(mirror * upper)
    drawn = mirror * np.clip(quantile(start + uniform * (end - start)), -_FAR, _FAR)
    return np.clip(drawn, lower + 1e-9, upper - 1e-9)
