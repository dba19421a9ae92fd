"""Counts."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, digamma, gammaln

from ...common import Array
from ...storage import saveable
from ..inputs import Inputs
from ..noise import Noise
from ..quantiles import count_with_tail
from .regression import Regression, Score, Start, learned
from .support import Support

_LOG_SIZES = (-6.0, 12.0)  # at the upper end the distribution is Poisson for all purposes


@saveable
@dataclass(eq=False)
class Count(Regression):
    """Negative binomial with a log link, which includes Poisson. A node keeps its quantile."""

    kinds = ("count",)

    support: Support = learned()

    def start(self, values: Array) -> Start:
        self.support = Support.of(values)
        mean = values.mean() + 1 / len(values)
        size = mean**2 / max(values.var() - mean, mean**2 / 100)
        curvature = mean * size / (mean + size)
        return Start(np.log([mean]), np.log([size]), curvature, 0.5 * (mean / (mean + size)) ** 2)

    def score(self, predictors: Array, shape: Array, values: Array) -> Score:
        mean, size = _parameters(predictors, shape)
        distinct, position = np.unique(values, return_inverse=True)
        ways = gammaln(distinct + size) - gammaln(size) - gammaln(distinct + 1)
        log_failure = -np.log1p(mean / size)
        log_likelihood = ways[position] + size * log_failure + values * np.log(mean / (mean + size))
        pull = (values - mean) / (mean + size)
        by_size = (digamma(distinct + size) - digamma(size))[position] + log_failure - pull
        is_free = _LOG_SIZES[0] < shape[0] < _LOG_SIZES[1]
        return Score(
            log_likelihood, size * pull[:, None], np.array([is_free * size * by_size.sum()])
        )

    def abduct(self, inputs: Inputs, values: Array, noise: Noise) -> Array:
        """The share of the distribution above the node, which stays precise for outliers."""
        mean, size = _parameters(self.predictors(inputs), self.shape)
        above, from_here = _above(values, mean, size), _above(values - 1, mean, size)
        return above + noise.uniform() * (from_here - above)

    def predict(self, inputs: Inputs, exogenous: Array) -> Array:
        mean, size = _parameters(self.predictors(inputs), self.shape)
        return _search(exogenous, np.floor(mean), mean, size)

    def counterfactual(self, before: Inputs, after: Inputs, values: Array, noise: Noise) -> Array:
        tail = self.abduct(before, values, noise)
        mean, size = _parameters(self.predictors(after), self.shape)
        # So far out that the tail is 0 or 1 in floating point, a node keeps its value.
        result, rows = values.copy(), np.flatnonzero((tail > 0) & (tail < 1))
        result[rows] = _search(tail[rows], values[rows], mean[rows], size)
        lower = self.support.lower or min(self.support.smallest, 1)
        return np.clip(result, np.minimum(lower, values), np.maximum(self.support.upper, values))

    def family(self) -> str:
        return "negative binomial"


def _parameters(predictors: Array, shape: Array) -> tuple[Array, float]:
    return np.exp(np.clip(predictors[:, 0], -25, 25)), float(np.exp(np.clip(shape[0], *_LOG_SIZES)))


def _above(values: Array, mean: Array, size: float) -> Array:
    """P(count > value)."""
    return np.where(values < 0, 1, betainc(np.maximum(values, 0) + 1, size, mean / (mean + size)))


def _search(tail: Array, guess: Array, mean: Array, size: float) -> Array:
    return count_with_tail(tail, guess, lambda counts, rows: _above(counts, mean[rows], size))
