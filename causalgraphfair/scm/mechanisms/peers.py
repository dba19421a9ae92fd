"""Columns in which people follow their neighbours, who follow them in turn."""

import copy
from dataclasses import KW_ONLY, dataclass, field
from typing import Self

import numpy as np
import scipy.optimize
import scipy.sparse

from ...common import Array
from ...graph import Column, Topology
from ...storage import saveable
from ..inputs import Inputs
from ..noise import Noise
from ..variables import Neighbors
from .base import Mechanism
from .design import as_terms
from .linear import Linear
from .ranked import Ranked
from .regression import learned, prepared
from .support import Support

_STRONGEST = 0.95  # at 1, there is no equilibrium
_POWERS, _PROBES = 40, 8
_STEP = 0.01


@saveable
@dataclass(eq=False)
class Peers(Mechanism):
    """value = strength x the neighbours' mean value + what `inner` makes of the other parents.

    This is the linear-in-means model, or a spatial autoregression. A regression on the neighbours'
    mean would overstate the strength, since each node's own noise is reflected in that mean
    (Manski 1993). So `fit_strength` uses the likelihood of all values together (Ord 1975).

    Examples:
        >>> spec = {"savings": ["income", cgf.neighbors("savings")]}
        >>> print(abs(cgf.SCM(spec).fit(graph).mechanisms["savings"].strength) < 0.2)  # truly 0
        True
    """

    kinds = ("continuous", "count")

    _: KW_ONLY
    inner: Linear | Ranked = field(default_factory=lambda: Linear(bounds=(-np.inf, np.inf)))
    column: str = learned()
    strength: float = learned()
    strength_error: float = learned()  # its standard error
    alone: float = learned()  # what takes the peers' place for a node without any
    support: Support = learned()

    @property
    def is_deterministic(self) -> bool:
        return not self.support.whole

    def fit_strength(
        self, inputs: Inputs, values: Array, column: Column, topology: Topology, rows: Array
    ) -> Self:
        """From the ties among `rows`, whose parents and values these are."""
        self.column = column.name
        ties = topology.adjacency[rows][:, rows].astype(float)
        if not ties.nnz:
            raise ValueError("its nodes have no edges among them, so peers can have no effect")
        degree = ties.sum(axis=1)
        averaging = scipy.sparse.diags_array(1 / np.maximum(degree, 1)) @ ties
        linear = self.inner.inner if isinstance(self.inner, Ranked) else self.inner
        design = prepared(self.others(inputs), as_terms(linear.terms))[1]
        own, around, is_alone = design.unexplained(np.c_[values, averaging @ values, degree == 0]).T
        if is_alone @ is_alone > 1e-9:
            own, around = (
                v - is_alone * (is_alone @ v) / (is_alone @ is_alone) for v in (own, around)
            )
        traces, powers = _traces(averaging), np.arange(1, _POWERS + 1)

        def loss(strength: float) -> float:
            """The last term is log det(I - strength x averaging), as a power series."""
            squares = np.mean((own - strength * around) ** 2) + 1e-300
            return len(own) / 2 * np.log(squares) + (strength**powers / powers) @ traces

        best = scipy.optimize.minimize_scalar(loss, bounds=(-_STRONGEST, _STRONGEST)).x
        curvature = (loss(best - _STEP) - 2 * loss(best) + loss(best + _STEP)) / _STEP**2
        self.strength, self.strength_error = float(best), float(max(curvature, 1) ** -0.5)
        self.alone = 0.0
        return self

    def resampled(self, normal: float) -> Self:
        """With the strength that another sample might have given. Rows alone cannot tell it."""
        other = copy.copy(self)
        other.strength = float(
            np.clip(self.strength + normal * self.strength_error, -_STRONGEST, _STRONGEST)
        )
        return other

    def fit(self, inputs: Inputs, values: Array, column: Column) -> Self:
        """All but the strength."""
        means, others = self._means(inputs), self.others(inputs)
        is_alone, self.support = np.isnan(means), Support.of(values)
        self.alone = self.strength * float(values.mean())
        if is_alone.any() and not is_alone.all():
            design = prepared(others, ())[1]
            flag, own = design.unexplained(np.c_[is_alone, self.own_part(inputs, values)]).T
            self.alone += float(flag @ own / (flag @ flag + 1))  # shrunk, since they may be few
        self.inner = copy.copy(self.inner).fit(others, self.own_part(inputs, values), column)
        return self

    def abduct(self, inputs: Inputs, values: Array, noise: Noise) -> Array:
        return self.inner.abduct(self.others(inputs), self.own_part(inputs, values), noise)

    def predict(self, inputs: Inputs, exogenous: Array) -> Array:
        return self.inner.predict(self.others(inputs), exogenous) + self._influence(inputs)

    def counterfactual(self, before: Inputs, after: Inputs, values: Array, noise: Noise) -> Array:
        moved = super().counterfactual(before, after, values, noise)
        return self.support.confine(moved, values, noise)

    def explained(self, inputs: Inputs, values: Array, column: Column) -> float:
        return 1 - float((values - self.predict(inputs, 0 * values)).var() / values.var())

    def describe(self) -> str:
        return f"{self.strength:.2f} of the peers' mean + {self.inner.describe()}"

    def with_inner(self, inner: Mechanism) -> Self:
        assert isinstance(inner, Linear | Ranked)
        other = copy.copy(self)
        other.inner = inner
        return other

    def others(self, inputs: Inputs) -> Inputs:
        return inputs.only([p for p in inputs.parents if p != Neighbors(self.column)])

    def own_part(self, inputs: Inputs, values: Array) -> Array:
        return values - self._influence(inputs)

    def _means(self, inputs: Inputs) -> Array:
        return inputs.values[Neighbors(self.column)][:, 0]

    def _influence(self, inputs: Inputs) -> Array:
        means = self._means(inputs)
        return np.where(np.isnan(means), self.alone, self.strength * means)


def _traces(matrix: scipy.sparse.csr_array) -> Array:
    """Of its first powers: two exactly, and the smaller rest from random probes (Hutchinson)."""
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (matrix.shape[0], _PROBES))
    walked, traces = probes, np.empty(_POWERS)
    for index in range(_POWERS):
        walked = matrix @ walked
        traces[index] = np.vdot(probes, walked) / _PROBES
    traces[:2] = matrix.diagonal().sum(), (matrix * matrix.T).sum()
    return traces
