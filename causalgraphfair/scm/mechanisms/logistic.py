"""Binary columns."""

import copy
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from ...common import Array
from ...storage import saveable
from ..inputs import Inputs
from ..noise import Noise
from ..whitening import Whitened
from .regression import Regression, Score, Start


@saveable
@dataclass(eq=False)
class Logistic(Regression):
    """The value is 1 when the node's own uniform noise is below its probability.

    So a rise in the probability never turns a 1 into a 0. `fit` also takes a matrix of columns
    with the same parents, and `separate` then gives the mechanism of each.
    """

    kinds = ("binary",)

    def start(self, values: Array) -> Start:
        share = np.atleast_1d((values.sum(axis=0) + 0.5) / (len(values) + 1))
        return Start(logit(share), curvature=share * (1 - share))

    def solve(self, design: Whitened, values: Array, start: Start) -> tuple[Array, Array]:
        """Rows with the same parents are pooled into counts, which is all the likelihood needs."""
        pooled, members = design.pooled
        ones = members @ values.reshape(len(values), -1)
        counts = np.stack([ones, np.broadcast_to(members.sum(axis=1)[:, None], ones.shape)], axis=2)
        return super().solve(pooled, counts, start._replace(rows=len(values)))

    def score(self, predictors: Array, shape: Array, values: Array) -> Score:
        """Of outcomes, or of pooled rows' numbers of ones and of nodes."""
        is_pooled = values.ndim == 3
        ones, trials = (
            values.transpose(2, 0, 1) if is_pooled else (values.reshape(predictors.shape), 1)
        )
        odds = np.exp(np.minimum(predictors, 500))
        total = 1 + odds
        log_likelihood = ones * predictors - trials * np.log(total)
        slopes = ones - trials * odds / total
        return Score(log_likelihood if is_pooled else log_likelihood.reshape(values.shape), slopes)

    def abduct(self, inputs: Inputs, values: Array, noise: Noise) -> Array:
        chance, within = self._chance(inputs), noise.uniform()
        return np.where(values == 1, within * chance, chance + within * (1 - chance))

    def predict(self, inputs: Inputs, exogenous: Array) -> Array:
        return (exogenous < self._chance(inputs)).astype(float)

    def separate(self) -> list["Logistic"]:
        singles = [copy.copy(self) for _ in self.weights.T]
        for single, weights in zip(singles, self.weights.T, strict=True):
            single.weights = weights[:, None].copy()
        return singles

    def _chance(self, inputs: Inputs) -> Array:
        return expit(self.predictors(inputs)[:, 0])
