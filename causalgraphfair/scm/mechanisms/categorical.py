"""Unordered categories."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse
from scipy.special import log_softmax, softmax

from ...common import Array
from ...storage import saveable
from ..inputs import Inputs
from ..noise import Noise
from ..whitening import Whitened
from .regression import Regression, Score, Start, learned

_CELLS_AT_ONCE = 200_000  # of nodes by categories; small enough to stay in the cache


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

    def solve(self, design: Whitened, values: Array, start: Start) -> tuple[Array, Array]:
        """Rows with the same parents are pooled into counts, which is all the likelihood needs."""
        pooled, members = design.pooled
        cells = (np.arange(len(values)), np.searchsorted(self.seen, values))
        counts = members @ scipy.sparse.csr_array((np.ones(len(values)), cells))
        return super().solve(pooled, counts.toarray(), start._replace(rows=len(values)))

    def score(self, predictors: Array, shape: Array, values: Array) -> Score:
        counts = values if values.ndim == 2 else values[:, None] == self.seen
        logs, totals = log_softmax(predictors, axis=1), counts.sum(axis=1)
        log_likelihood = np.where(totals > 0, (logs * counts).sum(axis=1), self.unseen)
        return Score(log_likelihood, counts - totals[:, None] * np.exp(logs))

    def abduct(self, inputs: Inputs, values: Array, noise: Noise) -> Array:
        """Each category races with an exponential clock. Ours rang first; the rest ring later."""
        chances = softmax(self.predictors(inputs), axis=1)
        each = noise.take(np.arange(len(values))[:, None]).paired_with(np.arange(len(self.seen)))
        waits = np.where(values[:, None] == self.seen, 0, -np.log(each.uniform()))
        return waits - chances * np.log(noise.uniform("first"))[:, None]

    def predict(self, inputs: Inputs, exogenous: Array) -> Array:
        with np.errstate(divide="ignore"):
            return self.seen[np.argmax(self.predictors(inputs) - np.log(exogenous), axis=1)]

    def counterfactual(self, before: Inputs, after: Inputs, values: Array, noise: Noise) -> Array:
        result, rows = values.copy(), np.flatnonzero(np.isin(values, self.seen))
        for part in np.array_split(rows, 1 + len(rows) * len(self.seen) // _CELLS_AT_ONCE):
            exogenous = self.abduct(before.take(part), values[part], noise.take(part))
            result[part] = self.predict(after.take(part), exogenous)
        return result

    def family(self) -> str:
        return "multinomial logit"
