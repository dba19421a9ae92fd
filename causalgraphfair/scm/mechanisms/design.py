"""Parents as the terms of a regression: straight effects, curves and products."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...common import Array, has_missing
from ...graph import Scaler
from ...storage import saveable
from ..inputs import Inputs
from ..variables import Variable


@saveable
@dataclass(frozen=True, repr=False)
class Curve:
    """A smooth effect of one numeric parent: a natural cubic spline."""

    parent: Variable
    knots: int = 6

    def __repr__(self) -> str:
        return f"curve({self.parent})"


#: A product of factors.
type Term = tuple[Variable | Curve, ...]


def as_terms(terms: Sequence[Any]) -> tuple[Term, ...]:
    return tuple(tuple(term) if isinstance(term, list | tuple) else (term,) for term in terms)


@saveable
@dataclass(frozen=True, eq=False)
class Design:
    """An intercept, each parent, and then `terms`."""

    scalers: dict[Variable, Scaler]
    terms: tuple[Term, ...]
    knots: dict[Curve, Array]

    @classmethod
    def fit(cls, inputs: Inputs, terms: tuple[Term, ...] = ()) -> "Design":
        scalers = {parent: _scaled(inputs, parent)[0] for parent in inputs.parents}
        knots = {}
        for factor in (factor for term in terms for factor in term):
            parent = factor.parent if isinstance(factor, Curve) else factor
            if parent not in scalers:
                raise ValueError(f"a term uses {parent!r}, which is not among its parents")
            if isinstance(factor, Curve):
                if factor not in inputs.memo:
                    inputs.memo[factor] = _knots(_scaled(inputs, parent)[1][:, 0], factor.knots)
                knots[factor] = inputs.memo[factor]
        return cls(scalers, terms, knots)

    def matrix(self, inputs: Inputs) -> Array:
        straight = [self._factor(inputs, parent) for parent in self.scalers]
        extra = [self.block(inputs, term) for term in self.terms]
        return np.concatenate([np.ones((inputs.size, 1)), *straight, *extra], axis=1)

    def block(self, inputs: Inputs, term: Term) -> Array:
        def product(left: Array, right: Array) -> Array:
            width = left.shape[1] * right.shape[1]
            return (left.T[:, None] * right.T).reshape(width, len(left)).T

        return functools.reduce(product, (self._factor(inputs, factor) for factor in term))

    def apply(self, inputs: Inputs, weights: Array) -> Array:
        """`matrix(inputs) @ weights`, without building the matrix."""
        total = np.full((inputs.size, weights.shape[1]), weights[0])
        for parent, own in self._split(weights):
            total += self._effect(inputs, parent, own)
        start = 1 + sum(scaler.width for scaler in self.scalers.values())
        for block in (self.block(inputs, term) for term in self.terms):
            total += block @ weights[start : start + block.shape[1]]
            start += block.shape[1]
        return total

    def change(self, before: Inputs, after: Inputs, weights: Array) -> Array | float:
        """`apply(after) - apply(before)`, from only the parents that are not the same."""
        if self.terms:
            return self.apply(after, weights) - self.apply(before, weights)
        total: Any = 0.0
        for parent, own in self._split(weights):
            if after.values[parent] is not before.values[parent]:
                if self._is_straight(before, parent) and self._is_straight(after, parent):
                    step = after.numbers(parent) - before.numbers(parent)
                    step *= own[0] / self.scalers[parent].scale
                else:
                    step = self._effect(after, parent, own) - self._effect(before, parent, own)
                step += total
                total = step
        return total

    def _split(self, weights: Array) -> Iterator[tuple[Variable, Array]]:
        start = 1
        for parent, scaler in self.scalers.items():
            yield parent, weights[start : start + scaler.width]
            start += scaler.width

    def _is_straight(self, inputs: Inputs, parent: Variable) -> bool:
        return self.scalers[parent].width == 1 and not has_missing(inputs.values[parent])

    def _effect(self, inputs: Inputs, parent: Variable, weights: Array) -> Array:
        scaler, column = self.scalers[parent], inputs.column(parent)
        if column is not None and column.kind == "categorical":
            levels = np.r_[np.arange(len(column.levels)), np.nan]
            effects = scaler.transform(column.expand(levels)) @ weights
            return effects[np.nan_to_num(inputs.values[parent], nan=-1).astype(np.intp)]
        if self._is_straight(inputs, parent):
            return (inputs.numbers(parent) - scaler.mean) * (weights[0] / scaler.scale)
        return self._factor(inputs, parent) @ weights

    def _factor(self, inputs: Inputs, factor: Variable | Curve) -> Array:
        if isinstance(factor, Curve):
            return _spline(self._factor(inputs, factor.parent)[:, :1], self.knots[factor])
        scaler, scaled = inputs.memo.get(factor, (None, None))
        if scaler is self.scalers[factor]:
            return scaled
        return self.scalers[factor].transform(inputs.numbers(factor))


def _scaled(inputs: Inputs, parent: Variable) -> tuple[Scaler, Array]:
    if parent not in inputs.memo:
        numbers = inputs.numbers(parent)
        scaler = Scaler.fit(numbers)
        inputs.memo[parent] = scaler, scaler.transform(numbers)
    return inputs.memo[parent]


def _knots(values: Array, count: int) -> Array:
    distinct = np.unique(values)
    if len(distinct) <= count:
        return distinct
    return np.unique(np.quantile(values, np.linspace(0.002, 0.998, count)))


def _spline(values: Array, knots: Array) -> Array:
    """The bent part of a natural spline, which is straight beyond the outer knots."""
    if len(knots) < 3:
        return np.empty((len(values), 0))
    # A row for each knot, since NumPy is slow along a short last axis.
    past = np.maximum(values.T - knots[:, None], 0)
    cubes = past * past * past
    slopes = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
    return ((slopes[:-1] - slopes[-1]) / (knots[-1] - knots[0])).T
