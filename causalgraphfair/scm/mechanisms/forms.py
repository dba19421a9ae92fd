"""Richer forms of a fitted mechanism: those that the data demand, and those that they allow."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...common import Array
from ...graph import Column
from ..inputs import Inputs
from ..likeness import cuts_of, difference_in_distribution, groups_by
from .base import Mechanism
from .censored import Censored
from .count import Count
from .growth import term_evidence
from .linear import Linear
from .ordinal import Ordinal
from .peers import Peers
from .ranked import Ranked, noise_of
from .recorded import Recorded
from .regression import Regression
from .selection import MAX_STEPS, subsample
from .two_part import TwoPart

_SIGNIFICANT, _LEAST_DIFFERENCE = 0.001, 0.06
_MOST_GROUPINGS = 2
_AKAIKE = 2.0  # the price of a weight at which the data lean towards a term


def following_shapes(
    fitted: Mechanism, inputs: Inputs, values: Array, column: Column, groups: Sequence[str]
) -> Mechanism:
    """The mechanism itself, or if its noise differs between some of `groups`, a `Ranked` one."""
    if isinstance(fitted, TwoPart):
        amounts, other = fitted.pile_of(values) == 0, copy.copy(fitted)
        rows = inputs.take(amounts), values[amounts]
        amount = following_shapes(fitted.amount, *rows, column, groups)
        assert isinstance(amount, Linear | Ranked)
        other.amount = amount
        return other
    if not groups or (inner := _rankable(fitted, values)) is None:
        return fitted
    noise, found = noise_of(fitted, inputs, values), {}
    for name in groups:
        own = inputs.values[name]
        found[name] = difference_in_distribution(
            noise, groups_by(cuts_of(inputs.columns[name], own), own)
        )
    by = [
        name
        for name in sorted(found, key=lambda name: -found[name].size)
        if found[name].p_value < _SIGNIFICANT and found[name].size > _LEAST_DIFFERENCE
    ]
    return (
        Ranked(by=by[:_MOST_GROUPINGS], inner=inner).fit(inputs, values, column) if by else fitted
    )


def rival_form(
    fitted: Mechanism, inputs: Inputs, values: Array, groups: Sequence[str]
) -> Mechanism:
    """A form to be fitted, which holds the given one and so cannot be rejected in its favour.

    It has the further curve or product that the data lean to most, and a shape for each group.
    """
    if isinstance(fitted, Recorded):
        known = ~np.isnan(values)
        inner = rival_form(fitted.inner, inputs.take(known), values[known], groups)
        return replace(fitted, inner=inner)
    if isinstance(fitted, TwoPart):
        pile = fitted.pile_of(values)
        amount = rival_form(fitted.amount, inputs.take(pile == 0), values[pile == 0], groups)
        assert isinstance(amount, Linear | Ranked)
        return replace(fitted, gate=_with_likeliest_term(fitted.gate, inputs, pile), amount=amount)
    if isinstance(fitted, Peers):
        own = fitted.others(inputs), fitted.own_part(inputs, values)
        return fitted.with_inner(rival_form(fitted.inner, *own, groups))
    if isinstance(fitted, Ranked):
        return replace(fitted, inner=_with_likeliest_term(fitted.inner, inputs, values))
    if not isinstance(fitted, Regression):
        return fitted
    richer = _with_likeliest_term(fitted, inputs, values)
    if not groups or (rankable := _rankable(fitted, values)) is None:
        return richer
    inner = replace(rankable, terms=richer.terms)
    return Ranked(fitted.parents, by=groups[:_MOST_GROUPINGS], inner=inner)


def _rankable(fitted: Mechanism, values: Array) -> Linear | Ordinal | Censored | None:
    """The family in which a node's rank can be kept, if there is one."""
    if isinstance(fitted, Linear):
        return fitted if fitted.has_noise else None
    if not isinstance(fitted, Count | Ordinal | Censored) or (steps := len(np.unique(values))) < 3:
        return None
    if isinstance(fitted, Count):
        return Ordinal(terms=fitted.terms) if steps <= MAX_STEPS else None
    return fitted


def _with_likeliest_term[R: Regression](fitted: R, inputs: Inputs, values: Array) -> R:
    inputs, values = subsample(inputs, values)
    if not len(values):
        return fitted
    evidence = term_evidence(fitted, inputs, fitted.slopes(inputs, values), price=_AKAIKE)
    best = max(evidence, key=lambda term: evidence[term].sum(), default=None)
    if best is None or evidence[best].sum() <= 0:
        return fitted
    return replace(fitted, terms=(*fitted.terms, best))
