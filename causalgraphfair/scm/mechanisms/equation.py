"""An equation that the user writes."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import scipy.stats

from ...common import Array
from ...graph import Column
from ..inputs import Inputs
from ..noise import Noise
from .base import Mechanism
from .regression import learned

_HALVINGS = 52
_EDGE = 2.0**-53


def _noise_itself(*parents_then_noise: Array) -> Array:
    return parents_then_noise[-1]


@dataclass(eq=False)
class Equation(Mechanism):
    """value = function(*parents, noise), on arrays in the user's units and labels.

    The function must move one way only as the noise grows, which is all that abduction needs.

    Args:
        noise: A SciPy distribution; by default standard normal.
    """

    is_estimated = False

    function: Callable[..., Any] = _noise_itself
    _: KW_ONLY
    noise: Any = scipy.stats.norm
    column: Column = learned()

    def fit(self, inputs: Inputs, values: Array, column: Column) -> Self:
        self.column = column
        return self

    def evaluate(self, inputs: Inputs, quantile: Array) -> Array:
        """The function's own output, with the noise at these quantiles of its distribution."""
        result = self.function(*inputs.decoded(), self.noise.ppf(quantile))
        return np.broadcast_to(np.asarray(result), inputs.size)

    def predict(self, inputs: Inputs, exogenous: Array) -> Array:
        return self.column.encode(self.evaluate(inputs, exogenous))

    def abduct(self, inputs: Inputs, values: Array, noise: Noise) -> Array:
        lowest, highest = (
            self.predict(inputs, np.full(len(values), q)) for q in (_EDGE, 1 - _EDGE)
        )
        direction = np.where(highest >= lowest, 1, -1)

        def first_quantile_where(holds: Callable[[Array, float], Array]) -> Array:
            quantile = np.full(len(values), 0.5)
            for halving in range(2, _HALVINGS + 1):
                past = holds(direction * (self.predict(inputs, quantile) - values), 0)
                quantile += np.where(past, -1, 1) * 2.0**-halving
            return quantile

        start, end = first_quantile_where(np.greater_equal), first_quantile_where(np.greater)
        quantile = start + noise.uniform() * (end - start)
        wrong = np.abs(self.predict(inputs, quantile) - values) > 1e-3 * (values.std() or 1)
        if wrong.any():
            raise ValueError(
                f"No noise makes the equation of {self.column.name!r} give the observed value "
                f"{self.column.decode(values[wrong])[:1].tolist()[0]!r}. The equation must be able "
                "to give every observed value, and move one way only as the noise grows."
            )
        return quantile


def choice(shares: Mapping[Any, float]) -> Equation:
    """A root that takes each label with its share."""
    labels, cumulative = np.array(list(shares)), np.cumsum(list(shares.values()))
    cuts = cumulative[:-1] / cumulative[-1]
    return Equation((), lambda u: labels[np.searchsorted(cuts, u)], noise=scipy.stats.uniform)
