"""Unordered categories."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from ...common import Array
from ...storage import saveable
from ..inputs import Inputs
from ..noise import Noise
from .regression import Regression, Score, Start, learned


@saveable
@dataclass(eq=False)
class Categorical(Regression):
    """The category with the largest log-probability + Gumbel noise (a multinomial logit)."""

    kinds = ("categorical", "binary", "ordinal", "count")

    seen: Array = learned()
    unseen: float = learned()  # the log-likelihood of any other category

    def start(self, values: Array) -> Start:
        self.seen, counts = np.unique(values, return_counts=True)
        self.unseen = -float(np.log(2 * len(values)))
        shares = counts / len(values)
        return Start(np.log(shares), curvature=shares)

    def score(self, predictors: Array, shape: Array, values: Array) -> Score:
        logs, chosen = log_softmax(predictors, axis=1), values[:, None] == self.seen
        log_likelihood = np.where(chosen.any(axis=1), (logs * chosen).sum(axis=1), self.unseen)
        return Score(log_likelihood, chosen - np.exp(logs))

    def abduct(self, inputs: Inputs, values: Array, noise: Noise) -> Array:
        """Each category races with an exponential clock. Ours rang first; the rest ring later."""
        chances = np.exp(log_softmax(self.predictors(inputs), axis=1))
        waits = -np.log(np.column_stack([noise.uniform(level) for level in range(len(self.seen))]))
        first = -np.log(noise.uniform("first"))[:, None]
        return chances * first + np.where(values[:, None] == self.seen, 0, waits)

    def predict(self, inputs: Inputs, exogenous: Array) -> Array:
        with np.errstate(divide="ignore"):
            return self.seen[np.argmax(self.predictors(inputs) - np.log(exogenous), axis=1)]

    def counterfactual(self, before: Inputs, after: Inputs, values: Array, noise: Noise) -> Array:
        result = super().counterfactual(before, after, values, noise)
        return np.where(np.isin(values, self.seen), result, values)

    def family(self) -> str:
        return "multinomial logit"
