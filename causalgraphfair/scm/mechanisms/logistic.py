"""Binary columns."""

import copy
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from ...common import Array
from ...storage import saveable
from ..inputs import Inputs
from ..noise import Noise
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

    def score(self, predictors: Array, shape: Array, values: Array) -> Score:
        outcomes, chance = values.reshape(predictors.shape), expit(predictors)
        slopes = outcomes - chance
        log_likelihood = np.log(np.maximum(1 - np.abs(slopes), 1e-15))
        return Score(log_likelihood.reshape(values.shape), slopes)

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
