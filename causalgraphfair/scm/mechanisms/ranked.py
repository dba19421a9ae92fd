"""Columns whose noise has another shape in each group."""

import copy
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np
from scipy.special import ndtr, ndtri

from ...common import Array
from ...graph import Column
from ...graph.keys import find
from ...storage import saveable
from ..inputs import Inputs
from ..likeness import cuts_of, groups_by
from ..noise import Noise
from .base import Mechanism
from .censored import Censored
from .linear import Linear
from .ordinal import Ordinal
from .regression import learned
from .support import Support

_SCORES = np.linspace(-3, 3, 61)  # the normal scores at which quantiles are kept
_SMALLEST_GROUP = 30  # smaller ones share the shape of everyone
_MOST_POINTS, _NEAREST_POINTS = 300, 5


@saveable
@dataclass(eq=False)
class Ranked(Mechanism):
    """A node keeps its rank among those of its group, whatever the shape of each group's noise.

    Args:
        by: The parents whose values make the groups. A number is cut at its quartiles.
        inner: How the parents move the column. It takes the parents of the whole.

    Examples:
        >>> pay = cgf.mechanisms.Ranked(["gender", "age"], by=["gender"])
        >>> cgf.SCM({"income": pay}).fit(graph).summary()["mechanism"].item()
        'linear; rank within gender'
    """

    kinds = ("continuous", "count", "ordinal")

    _: KW_ONLY
    by: Sequence[str] = ()
    inner: Linear | Ordinal | Censored = field(default_factory=Linear)
    cuts: list[Array] = learned()  # of each of `by`
    groups: Array = learned()  # the codes of those that have a shape of their own
    quantiles: Array = learned()  # of the inner noise: a row for each of those, and for everyone

    @property
    def is_deterministic(self) -> bool:
        return self.inner.is_deterministic

    @property
    def support(self) -> Support:
        assert not isinstance(self.inner, Ordinal)
        return self.inner.support

    def fit(self, inputs: Inputs, values: Array, column: Column) -> Self:
        if strangers := [name for name in self.by if name not in inputs.parents]:
            raise ValueError(f"by= names {strangers[0]!r}, which is not among its parents")
        self.inner = copy.copy(self.inner).fit(inputs, values, column)
        self.cuts = [cuts_of(inputs.columns[name], inputs.values[name]) for name in self.by]
        noise, codes = noise_of(self.inner, inputs, values), self._codes(inputs)
        found, sizes = np.unique(codes, return_counts=True)
        self.groups = found[sizes >= _SMALLEST_GROUP]
        samples = [noise[codes == code] for code in self.groups]
        self.quantiles = np.array([_smooth_quantiles(sample) for sample in (*samples, noise)])
        return self

    def abduct(self, inputs: Inputs, values: Array, noise: Noise) -> Array:
        """The node's rank, as a normal score."""
        return self._mapped(inputs, self.inner.abduct(inputs, values, noise), to_scores=True)

    def predict(self, inputs: Inputs, exogenous: Array) -> Array:
        return self.inner.predict(inputs, self._mapped(inputs, exogenous, to_scores=False))

    def counterfactual(self, before: Inputs, after: Inputs, values: Array, noise: Noise) -> Array:
        moved = super().counterfactual(before, after, values, noise)
        return self.inner.confine(moved, values, noise)

    def draw(self, noise: Noise) -> Array:
        """Noise for nodes of which nothing is known."""
        return ndtri(noise.uniform())

    def log_likelihood(self, inputs: Inputs, values: Array) -> Array:
        """That of `inner`, which is enough to compare parents by."""
        return self.inner.log_likelihood(inputs, values)

    def without_parents(self) -> Any:
        return self.inner.without_parents()

    def describe(self) -> str:
        return f"{self.inner.describe()}; rank within {' and '.join(self.by) or 'everyone'}"

    def _codes(self, inputs: Inputs) -> Array:
        codes = np.zeros(inputs.size, np.int64)
        for name, cuts in zip(self.by, self.cuts, strict=True):
            codes = codes * (len(cuts) + 2) + groups_by(cuts, inputs.values[name])
        return codes

    def _mapped(self, inputs: Inputs, given: Array, to_scores: bool) -> Array:
        codes, result = self._codes(inputs), np.empty(len(given))
        places, has_own = find(self.groups, codes)
        places = np.where(has_own, places, len(self.groups))
        for place, quantiles in enumerate(self.quantiles):
            rows = np.flatnonzero(places == place)
            own = given[rows]
            start, end = (quantiles, _SCORES) if to_scores else (_SCORES, quantiles)
            # A tail may be nearly flat, so what lies beyond it is scaled by the whole range.
            beyond = own - np.clip(own, start[0], start[-1])
            result[rows] = np.interp(own, start, end) + beyond * np.ptp(end) / np.ptp(start)
        return result


def noise_of(mechanism: Mechanism, inputs: Inputs, values: Array) -> Array:
    """One fixed draw of the noise of some rows."""
    return mechanism.abduct(inputs, values, Noise(0, np.arange(len(values), dtype=np.uint64)))


def _smooth_quantiles(sample: Array) -> Array:
    """A local linear fit to the normal QQ plot, which has no bias where the noise is normal."""
    # Evenly in normal score, so that a large sample's tails keep all their points.
    reach = -ndtri(0.5 / len(sample))
    places = np.unique(
        (ndtr(np.linspace(-reach, reach, _MOST_POINTS)) * len(sample)).astype(np.intp)
    )
    points, offsets = (
        np.sort(sample)[places],
        ndtri((places + 0.5) / len(sample)) - _SCORES[:, None],
    )
    nearest = min(_NEAREST_POINTS, len(places) - 1)
    width = np.maximum(
        0.5 * len(sample) ** -0.25 * np.exp(_SCORES**2 / 8),  # wider where points are sparse
        np.partition(np.abs(offsets), nearest, axis=1)[:, nearest],
    )
    weights = np.exp(-0.5 * (offsets / width[:, None]) ** 2)
    first, second = ((weights * offsets**power).sum(axis=1, keepdims=True) for power in (1, 2))
    weights *= second - offsets * first + 1e-12
    fitted = weights @ points / weights.sum(axis=1)
    return np.maximum.accumulate(fitted) + 1e-6 * _SCORES  # strictly rising, so it can be inverted
