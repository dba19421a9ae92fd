"""Values that pile up at a limit because they cannot go past it."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
from scipy.special import log_ndtr

from ...common import Array
from ...storage import saveable
from ..inputs import Inputs
from ..noise import Noise
from .ordinal import draw_between
from .regression import Regression, Score, Start, learned
from .support import Support


@saveable
@dataclass(eq=False)
class Censored(Regression):
    """Predictor + normal noise, cut off at `bounds` (a Tobit model)."""

    kinds = ("continuous", "count")

    _: KW_ONLY
    bounds: tuple[float, float] | None = None
    support: Support = learned()
    unit: float = learned()

    def start(self, values: Array) -> Start:
        self.support, self.unit = Support.of(values, self.bounds), float(values.std()) or 1.0
        return Start(np.array([values.mean() / self.unit]), np.zeros(1))

    def score(self, predictors: Array, shape: Array, values: Array) -> Score:
        spread = np.exp(np.clip(shape[0], -20, 20))
        errors = (values / self.unit - predictors[:, 0]) / spread
        log_density = -(errors * errors + np.log(2 * np.pi)) / 2
        side = self._side(values)
        log_beyond = log_ndtr(-side * errors)
        pull = np.where(side == 0, errors, side * np.exp(log_density - log_beyond))
        log_likelihood = np.where(side == 0, log_density - np.log(spread * self.unit), log_beyond)
        by_shape = (pull * errors).sum() - (side == 0).sum()
        return Score(log_likelihood, pull[:, None] / spread, np.array([by_shape]))

    def abduct(self, inputs: Inputs, values: Array, noise: Noise) -> Array:
        errors = (values / self.unit - self.predictors(inputs)[:, 0]) / np.exp(self.shape[0])
        side = self._side(values)
        lower, upper = np.where(side > 0, errors, -np.inf), np.where(side < 0, errors, np.inf)
        return np.where(side == 0, errors, draw_between(lower, upper, noise.uniform(), "probit"))

    def predict(self, inputs: Inputs, exogenous: Array) -> Array:
        free = self.predictors(inputs)[:, 0] + np.exp(self.shape[0]) * exogenous
        return np.clip(free * self.unit, self.support.lower, self.support.upper)

    def counterfactual(self, before: Inputs, after: Inputs, values: Array, noise: Noise) -> Array:
        within = np.clip(values, self.support.lower, self.support.upper)  # new nodes may not be
        moved = super().counterfactual(before, after, within, noise) + (values - within)
        return self.support.confine(moved, values, noise)

    def confine(self, moved: Array, values: Array, noise: Noise) -> Array:
        return self.support.confine(moved, values, noise)

    def _side(self, values: Array) -> Array:
        return (values >= self.support.upper).astype(int) - (values <= self.support.lower)
