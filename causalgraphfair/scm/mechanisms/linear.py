"""Continuous columns: a location and a spread, on the plain, log or logit scale."""

import copy
from dataclasses import KW_ONLY, dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, logit, ndtri

from ...common import Array, unknown
from ...storage import saveable
from ..inputs import Inputs
from ..noise import Noise
from ..whitening import Whitened
from .regression import Regression, Score, Start, learned
from .support import Support

_SCALES = ("plain", "log", "logit")
_TINY = 1e-12
_GRID = np.linspace(-6, 6, 601)  # of arcsinh(standardised noise)
_QUANTILES = (np.arange(256) + 0.5) / 256


@saveable
@dataclass(eq=False)
class Linear(Regression):
    """scale(value) = location(parents) + spread(parents) * noise. The noise may have any shape.

    Args:
        scale: "plain", "log" for positive amounts, or "logit" for values within `bounds`.
        varying_spread: Whether the log of the spread is linear in the parents too.
        bounds: The lowest and highest possible value; by default judged from the data.
    """

    kinds = ("continuous", "count")

    _: KW_ONLY
    scale: str = "plain"
    varying_spread: bool = False
    bounds: tuple[float, float] | None = None
    support: Support = learned()
    center: float = learned()
    unit: float = learned()
    weight_errors: Array = learned()  # times standard normals: the error of weights, per unit noise
    noise_density: Array = learned()
    noise_quantiles: Array = learned()

    @property
    def is_deterministic(self) -> bool:
        return not self.support.whole

    @property
    def has_noise(self) -> bool:
        """A column that its parents determine has only rounding error in its place."""
        return bool(self.shape[0] > 1e-6)

    def start(self, values: Array) -> Start:
        if self.scale not in _SCALES:
            raise unknown("scale", self.scale, _SCALES)
        self.support = Support.of(values, self.bounds)
        lower, upper = self.support.lower, self.support.upper
        if self.scale != "plain" and not (np.isfinite(lower) and lower < values.min()):
            raise ValueError(f"the {self.scale} scale needs a lower bound below every value")
        if self.scale == "logit" and not (np.isfinite(upper) and values.max() < upper):
            raise ValueError("the logit scale needs an upper bound above every value")
        self.center, self.unit = 0.0, 1.0
        scaled = self.to_scale(values)
        self.center, self.unit = float(scaled.mean()), float(scaled.std()) or 1.0
        return Start(np.zeros(2))

    def solve(self, design: Whitened, values: Array, start: Start) -> tuple[Array, Array]:
        scaled = self.to_scale(values)
        steps = design.matrix.T @ scaled / len(values)
        residuals = scaled - design.matrix @ steps
        spread = max(residuals.std(), _TINY)
        weights, errors = design.back @ steps[:, None], residuals / spread
        if self.varying_spread:
            # Searching from the least-squares fit, on its residuals, is quick and well scaled.
            extra, _ = super().solve(design, errors, start._replace(curvature=np.array([1.0, 2.0])))
            location, log_spread = (design.matrix @ np.linalg.pinv(design.back) @ extra).T
            errors = (errors - location) * np.exp(-log_spread)
            weights = np.column_stack([weights[:, 0] + spread * extra[:, 0], extra[:, 1]])
        self.weight_errors = design.back / np.sqrt(len(values))
        self.noise_density = _density(errors)
        self.noise_quantiles = np.quantile(errors[:: 1 + len(errors) // 50_000], _QUANTILES)
        return weights, np.array([spread])

    def score(self, predictors: Array, shape: Array, values: Array) -> Score:
        """Normal, of values that are already on the scale; it guides the fit only."""
        log_spread = np.clip(predictors[:, 1], -20, 20)
        precision = np.exp(-log_spread)
        errors = (values - predictors[:, 0]) * precision
        squares = errors * errors
        return Score(-log_spread - squares / 2, np.column_stack([errors * precision, squares - 1]))

    def slopes(self, inputs: Inputs, values: Array) -> Array:
        location, spread = self._location_and_spread(inputs)
        errors = (self.to_scale(values) - location) / spread
        slopes = np.column_stack([errors / spread, errors * errors - 1])
        return slopes if self.varying_spread else slopes[:, :1]

    def abduct(self, inputs: Inputs, values: Array, noise: Noise) -> Array:
        location, spread = self._location_and_spread(inputs)
        return (self.to_scale(values) - location) / spread

    def predict(self, inputs: Inputs, exogenous: Array) -> Array:
        location, spread = self._location_and_spread(inputs)
        return self.from_scale(location + spread * exogenous)

    def counterfactual(self, before: Inputs, after: Inputs, values: Array, noise: Noise) -> Array:
        if self.scale == "plain" and not self.varying_spread:  # the noise cancels
            moved = np.ravel(self.design.change(before, after, self.weights * self.unit))
            return self.support.confine(moved + values, values, noise)
        moved, support = super().counterfactual(before, after, values, noise), self.support
        if self.scale != "plain":  # a new node past the scale's limits moves as one near them does
            is_past = (values <= support.lower) | (values >= support.upper)
            if is_past.any():
                near = np.clip(values, support.smallest, support.largest)
                shift = super().counterfactual(before, after, near, noise) - near
                moved = np.where(is_past, values + shift, moved)
        return support.confine(moved, values, noise)

    def confine(self, moved: Array, values: Array, noise: Noise) -> Array:
        return self.support.confine(moved, values, noise)

    def perturbed(self, generator: np.random.Generator) -> "Linear":
        normals = generator.normal(size=(self.weight_errors.shape[1], self.weights.shape[1]))
        noise = np.array([self.shape[0], 0.5**0.5])[: self.weights.shape[1]]
        other = copy.copy(self)
        other.weights = self.weights + self.weight_errors @ normals * noise
        return other

    def draw(self, noise: Noise) -> Array:
        """Noise for nodes of which nothing is known."""
        return np.interp(ndtri(noise.uniform()), ndtri(_QUANTILES), self.noise_quantiles)

    def log_likelihood(self, inputs: Inputs, values: Array) -> Array:
        """Under the noise's own shape, so that skewed noise is not mistaken for a log scale."""
        location, spread = self._location_and_spread(inputs)
        errors = (self.to_scale(values) - location) / spread
        of_errors = np.interp(np.arcsinh(errors), _GRID, self.noise_density)
        of_errors -= np.log1p(errors * errors) / 2
        return of_errors - np.log(spread * self.unit) - self._log_stretch(values)

    def family(self) -> str:
        scale = "" if self.scale == "plain" else f"{self.scale}-"
        return f"{scale}linear" + ", varying spread" * self.varying_spread

    def to_scale(self, values: Array) -> Array:
        lower, upper = self.support.lower, self.support.upper
        if self.scale == "log":
            values = np.log(np.maximum(values - lower, (self.support.smallest - lower) * 1e-6))
        elif self.scale == "logit":
            values = logit(np.clip((values - lower) / (upper - lower), _TINY, 1 - _TINY))
        return (values - self.center) / self.unit

    def from_scale(self, scaled: Array) -> Array:
        lower, upper = self.support.lower, self.support.upper
        values = scaled * self.unit + self.center
        if self.scale == "log":
            return lower + np.exp(np.minimum(values, 200))
        return lower + (upper - lower) * expit(values) if self.scale == "logit" else values

    def _location_and_spread(self, inputs: Inputs) -> tuple[Array, Array]:
        predictors = self.predictors(inputs)
        factor = np.exp(np.clip(predictors[:, 1], -20, 20)) if self.varying_spread else 1
        return predictors[:, 0], self.shape[0] * factor

    def _log_stretch(self, values: Array) -> Array | float:
        """How much of the column's range one unit of the scale covers."""
        lower, upper = self.support.lower, self.support.upper
        if self.scale == "plain":
            return 0.0
        room = np.maximum((upper - values) / (upper - lower), _TINY) if self.scale == "logit" else 1
        return np.log(np.maximum(values - lower, 1e-300) * room)


def _density(errors: Array) -> Array:
    """A kernel estimate on `_GRID`, as logs, with a floor so that an outlier is not impossible."""
    squeezed = np.arcsinh(errors)
    step = _GRID[1] - _GRID[0]
    cells = np.clip(np.round((squeezed - _GRID[0]) / step), 0, len(_GRID) - 1).astype(np.intp)
    counts = np.bincount(cells, minlength=len(_GRID)).astype(float)
    width = max(0.5 * squeezed.std() * len(errors) ** -0.2 / step, 1)
    smooth = gaussian_filter1d(counts, width, mode="constant") + np.exp(-np.abs(_GRID)) * step
    return np.log(smooth / (smooth.sum() * step))
