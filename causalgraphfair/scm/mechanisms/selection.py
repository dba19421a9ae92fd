"""Choose a column's mechanism: the simplest that held-out rows do not reject."""

import copy
import dataclasses

import numpy as np

from ...common import Array
from ...graph import Column
from ..inputs import Inputs
from .base import Constant, Mechanism
from .categorical import Categorical
from .censored import Censored
from .count import Count
from .growth import MAX_TERMS, grow, pattern_evidence
from .linear import Linear
from .logistic import Logistic
from .ordinal import Ordinal
from .regression import Regression
from .ruled import Ruled
from .support import Support
from .two_part import TwoPart

_MAX_ROWS = 12_000
_MIN_ROWS = 30
_FOLDS = 3
_STANDARD_ERRORS = 1.5
MAX_STEPS = 100
_FEW_STEPS = 12


def select(inputs: Inputs, values: Array, column: Column, terms: int = MAX_TERMS) -> Mechanism:
    """The chosen mechanism, not yet fitted, with at most so many curves and products."""
    distinct = np.unique(values)
    if len(distinct) == 1:
        return Constant()
    is_stepped = len(distinct) <= min(_FEW_STEPS, len(values) / 10)
    ordered = [Ordinal(), Ordinal(link="probit")]
    families: list[Regression]
    if column.kind == "binary":
        if ruled := Ruled.found_in(inputs, values):
            return ruled
        families = [Logistic()]
    elif column.kind == "categorical":
        families = [Categorical()]
    elif column.kind == "count":
        families = [Count(), *ordered] if len(distinct) <= MAX_STEPS else [Count()]
    elif column.kind == "ordinal" or is_stepped:
        families = [*ordered]
    else:
        return _select_continuous(inputs, values, column, terms)
    return _select_among(families, inputs, values, column, terms)


def _select_continuous(inputs: Inputs, values: Array, column: Column, terms: int) -> Mechanism:
    support = Support.of(values)
    parts = TwoPart(piles=support.piles)
    pile = parts.pile_of(values)
    amounts = pile == 0
    if not support.piles or len(np.unique(values[amounts])) < _FEW_STEPS:
        if support.piles:
            return _select_among([Ordinal()], inputs, values, column, terms)
        return select_invertible(inputs, values, column, terms)
    gate = Logistic() if len(support.piles) == 1 else Categorical()
    parts.gate = _select_among([gate], inputs, pile, column, terms)
    parts.amount = select_invertible(inputs.take(amounts), values[amounts], column, terms)
    if not set(support.piles) <= {support.lower, support.upper}:
        return parts
    censored = Censored(bounds=(support.lower, support.upper))
    candidates = [_select_among([censored], inputs, values, column, terms), parts]
    return _simplest_supported(candidates, *subsample(inputs, values), column)


def select_invertible(
    inputs: Inputs, values: Array, column: Column, terms: int = MAX_TERMS
) -> Linear:
    """The same, among the mechanisms under which a value reveals its noise."""
    return _select_among(_scales(values), inputs, values, column, terms)


def _scales(values: Array) -> list[Linear]:
    """The plain scale, and those that the column's range and shape leave open."""
    support, scales = Support.of(values), [Linear()]
    smallest, largest = support.smallest, support.largest
    if smallest >= 0:
        lower = 0.0 if smallest > 0 else -values[values > 0].min() / 2
        scales.append(Linear(scale="log", bounds=(lower, np.inf)))
    centred = (values - values.mean()) / values.std()
    has_short_tails = np.mean(centred**4) - 1.5 * np.mean(centred**3) ** 2 < 2.7
    if (
        support.lower < smallest
        and largest < support.upper
        and np.isfinite(support.upper - support.lower)
    ):
        scales.append(Linear(scale="logit", bounds=(support.lower, support.upper)))
    elif (has_short_tails or (smallest > 0 and 90 < largest < 100)) and not support.piles:
        # Limits that people set are round numbers, such as 0 to 10 or 300 to 850.
        step = 10 ** np.floor(np.log10(largest - smallest)) / 2
        bounds = (step * (np.ceil(smallest / step) - 1), step * (np.floor(largest / step) + 1))
        bounds = (0, 100) if smallest > 0 and 90 < largest < 100 else bounds  # perhaps a percentage
        if smallest < 0 or bounds[0] >= 0:
            scales.append(Linear(scale="logit", bounds=bounds))
    return scales


def _select_among[R: Regression](
    families: list[R], inputs: Inputs, values: Array, column: Column, terms: int
) -> R:
    inputs, values = subsample(inputs, values)
    if len(values) < _MIN_ROWS or not inputs.parents:
        return families[0]
    candidates = []
    for family in families:
        fitted = dataclasses.replace(family).fit(inputs, values, column)
        grown = grow(fitted, inputs, values, column, terms)
        candidates += [fitted] if grown is fitted else [fitted, grown]
        if isinstance(grown, Linear) and _spread_varies(grown, inputs, values):
            varying = dataclasses.replace(grown, varying_spread=True).fit(inputs, values, column)
            candidates.append(grow(varying, inputs, values, column, terms))
        if (
            len(candidates) == 1
            and isinstance(grown, Linear)
            and _stays_possible(grown, inputs, values)
        ):
            break  # the plain scale leaves no pattern that another could explain
    candidates.sort(key=lambda candidate: candidate.weights.size + candidate.shape.size)
    return dataclasses.replace(_simplest_supported(candidates, inputs, values, column))


def _stays_possible(fitted: Linear, inputs: Inputs, values: Array) -> bool:
    """Whether any node's noise, with any node's parents, gives a value within the limits."""
    expected = fitted.predict(inputs, np.zeros(len(values)))
    residuals, support = values - expected, fitted.support
    lowest, highest = expected.min() + residuals.min(), expected.max() + residuals.max()
    return bool(support.lower < lowest and highest < support.upper)


def _spread_varies(fitted: Linear, inputs: Inputs, values: Array) -> bool:
    errors = np.abs(fitted.slopes(inputs, values))
    terms = fitted.design.matrix(inputs)[:, 1:]
    return bool(pattern_evidence(terms - terms.mean(axis=0), errors - errors.mean())[0] > 0)


def _simplest_supported[M: Mechanism](
    candidates: list[M], inputs: Inputs, values: Array, column: Column
) -> M:
    """The first candidate whose held-out likelihood is within noise of the best."""
    if len(candidates) == 1 or len(values) < _MIN_ROWS:
        return candidates[0]
    fold = np.random.default_rng(0).permutation(len(values)) % _FOLDS
    held_out = np.empty((len(candidates), len(values)))
    for index in range(_FOLDS):
        held = fold == index
        seen_inputs, held_inputs = inputs.take(~held), inputs.take(held)
        for scores, candidate in zip(held_out, candidates, strict=True):
            trial = copy.deepcopy(candidate).fit(seen_inputs, values[~held], column)
            scores[held] = trial.log_likelihood(held_inputs, values[held])
    shortfall = held_out[held_out.mean(axis=1).argmax()] - held_out
    allowed = _STANDARD_ERRORS * shortfall.std(axis=1) / np.sqrt(len(values))
    return candidates[int(np.argmax(shortfall.mean(axis=1) <= allowed))]


def subsample(inputs: Inputs, values: Array) -> tuple[Inputs, Array]:
    """Enough rows to choose and to judge a mechanism."""
    if inputs.size <= _MAX_ROWS:
        return inputs, values
    if "subsample" not in inputs.memo:
        rows = np.random.default_rng(0).choice(inputs.size, _MAX_ROWS, replace=False)
        inputs.memo["subsample"] = rows, inputs.take(rows)
    rows, few = inputs.memo["subsample"]
    return few, values[rows]
