"""Columns that are missing more often for some parents than for others."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Self

import numpy as np
from scipy.special import chdtrc

from ...common import Array
from ...graph import Column
from ...storage import saveable
from ..inputs import Inputs
from ..noise import Noise
from .base import Constant, Mechanism
from .logistic import Logistic
from .regression import learned, prepared

_NOISE_SAMPLES = 256
_SIGNIFICANT = 0.01


@saveable
@dataclass(eq=False)
class Recorded(Mechanism):
    """`gate` decides whether there is a value, and `inner` what it is.

    That a value is missing can reveal the group, so it must change with the group.
    """

    takes_missing = True

    _: KW_ONLY
    inner: Mechanism = field(default_factory=Constant)
    gate: Logistic = field(default_factory=Logistic)
    spare_noise: Array = learned()  # for the nodes that gain a value

    @staticmethod
    def is_needed(inputs: Inputs, values: Array, column: Column) -> bool:
        """Whether the parents predict which values are missing."""
        known = (~np.isnan(values)).astype(float)
        if known.all():
            return False
        explained = Logistic().fit(inputs, known, column).explained(inputs, known, column)
        freedom = prepared(inputs, ())[1].matrix.shape[1] - 1
        return freedom > 0 and chdtrc(freedom, -len(known) * np.log1p(-explained)) < _SIGNIFICANT

    def fit(self, inputs: Inputs, values: Array, column: Column) -> Self:
        known = ~np.isnan(values)
        self.gate.fit(inputs, known.astype(float), column)
        self.inner.fit(inputs.take(known), values[known], column)
        rows = np.random.default_rng(0).choice(np.flatnonzero(known), _NOISE_SAMPLES)
        noise = Noise(0, np.arange(len(rows), dtype=np.uint64))
        self.spare_noise = self.inner.abduct(inputs.take(rows), values[rows], noise)
        return self

    def abduct(self, inputs: Inputs, values: Array, noise: Noise) -> Array:
        return self.inner.abduct(inputs, values, noise)

    def predict(self, inputs: Inputs, exogenous: Array) -> Array:
        return self.inner.predict(inputs, exogenous)

    def counterfactual(self, before: Inputs, after: Inputs, values: Array, noise: Noise) -> Array:
        had = ~np.isnan(values)
        has = self.gate.counterfactual(before, after, had * 1.0, noise.stream("recorded")) == 1
        result, kept, gained = np.full(len(values), np.nan), had & has, has & ~had
        if kept.any():
            inputs = (before.take(kept), after.take(kept))
            result[kept] = self.inner.counterfactual(*inputs, values[kept], noise.take(kept))
        if gained.any():
            parents, own = after.take(gained), noise.take(gained)
            spare = self.spare_noise[(own.uniform("spare") * _NOISE_SAMPLES).astype(np.intp)]
            # Passing the draw through an unchanged world rounds it and keeps it within limits.
            drawn = self.inner.predict(parents, spare)
            result[gained] = self.inner.counterfactual(parents, parents, drawn, own)
        return result

    def describe(self) -> str:
        return f"{self.inner.describe()}; missing by logistic"
