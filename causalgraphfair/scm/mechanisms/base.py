"""The interface of a column's mechanism."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from ...common import Array
from ...graph import Column
from ...graph.columns import KINDS
from ...storage import saveable
from ..inputs import Inputs
from ..noise import Noise
from ..variables import Variable


@dataclass(eq=False)
class Mechanism(ABC):
    """How one column follows from its parents and from each node's own noise.

    Values are encoded (see `Column`) and never missing unless `takes_missing`. Every
    method works on all rows at once, and takes whatever randomness it needs from `noise`.
    """

    parents: Sequence[Variable] = field(default=())
    kinds: ClassVar[tuple[str, ...]] = KINDS  # of the columns that it can describe
    takes_missing: ClassVar[bool] = False
    is_estimated: ClassVar[bool] = True  # whether another sample would give another fit

    @property
    def is_deterministic(self) -> bool:
        """Whether a value reveals its noise, so that every draw gives one counterfactual."""
        return False

    def fit(self, inputs: Inputs, values: Array, column: Column) -> Self:
        return self

    @abstractmethod
    def abduct(self, inputs: Inputs, values: Array, noise: Noise) -> Array:
        """Each node's own noise: one draw from those that would have produced its value."""

    @abstractmethod
    def predict(self, inputs: Inputs, exogenous: Array) -> Array:
        """The values that these parents give with that noise."""

    def counterfactual(self, before: Inputs, after: Inputs, values: Array, noise: Noise) -> Array:
        return self.predict(after, self.abduct(before, values, noise))

    def log_likelihood(self, inputs: Inputs, values: Array) -> Array | None:
        """Of each value, if the mechanism can say. Needed for latent parents."""
        return None

    def without_parents(self) -> "Mechanism | None":
        """The same family, not yet fitted, with nothing that refers to a parent."""
        return None

    def explained(self, inputs: Inputs, values: Array, column: Column) -> float:
        """Cox and Snell's R², which is the usual one for a linear mechanism with normal noise."""
        blind, nothing = self.without_parents(), inputs.only([])
        if blind is None:
            return float("nan")
        own = self.log_likelihood(inputs, values)
        other = blind.fit(nothing, values, column).log_likelihood(nothing, values)
        return float("nan") if own is None or other is None else float(cox_snell(own, other))

    def describe(self) -> str:
        return type(self).__name__.lower()


@saveable
@dataclass(eq=False)
class Constant(Mechanism):
    """A column that had a single value: the data show no effect of anything on it."""

    is_estimated = False

    def abduct(self, inputs: Inputs, values: Array, noise: Noise) -> Array:
        return values

    def predict(self, inputs: Inputs, exogenous: Array) -> Array:
        return exogenous


def cox_snell(log_likelihood: Array, without_parents: Array) -> Array:
    return -np.expm1(2 * (without_parents - log_likelihood).mean(axis=0))
