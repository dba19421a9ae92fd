"""Find the curves and products that a regression is missing."""

import dataclasses
import itertools
import math

import numpy as np

from ...common import Array
from ...graph import Column
from ..inputs import Inputs
from ..variables import Variable
from .design import Curve, Design, Term, as_terms
from .regression import Regression, prepared

_KNOTS = (3, 6, 12)
MAX_TERMS = 10
_MAX_PARENTS_IN_TERMS = 12
_MAX_WIDTH = 64
_ROWS_PER_WEIGHT = 20


def grow[R: Regression](fitted: R, inputs: Inputs, values: Array, column: Column, most: int) -> R:
    """Add the best-supported term and refit, until none is worth its weights or it has `most`."""
    while len(fitted.terms) < most:
        evidence = term_evidence(fitted, inputs, fitted.slopes(inputs, values))
        best = max(evidence, key=lambda term: evidence[term].sum(), default=None)
        if best is None or evidence[best].sum() <= 0:
            break
        fitted = dataclasses.replace(fitted, terms=(*fitted.terms, best)).fit(
            inputs, values, column
        )
    return fitted


def term_evidence(
    fitted: Regression, inputs: Inputs, slopes: Array, price: float | None = None
) -> dict[Term, Array]:
    """For each further term and each predictor, its `pattern_evidence`."""
    present = prepared(inputs, as_terms(fitted.terms))[1].matrix
    evidence = {}
    for term in _further_terms(fitted, inputs):
        categories = (inputs.column(factor) for factor in term if isinstance(factor, str))
        if math.prod(column.width for column in categories if column) > _MAX_WIDTH:
            continue  # before building it: two columns of 200 categories make 40,000 products
        block = Design.fit(inputs, (term,)).block(inputs, term)
        if 0 < block.shape[1] <= min(_MAX_WIDTH, inputs.size / _ROWS_PER_WEIGHT):
            size = np.abs(block).max()
            block = block - present @ (present.T @ block / inputs.size)
            if np.abs(block).max() > 1e-6 * size:
                evidence[term] = pattern_evidence(block, slopes, price)
    return evidence


def pattern_evidence(block: Array, slopes: Array, price: float | None = None) -> Array:
    """How strongly each column of `slopes` follows `block`, less the price of saying so.

    That is a score statistic, less `price` for each weight. By default the price is the BIC's.
    """
    spread, axes = np.linalg.eigh(block.T @ block)
    block = block @ (axes / np.sqrt(np.abs(spread) + 1e-300))[:, spread > 1e-9 * spread[-1]]
    # Each direction is tested by itself, against the variance that its own rows show.
    pulls, variances = block.T @ slopes, (block * block).T @ (slopes * slopes)
    variances = np.maximum(variances, (slopes * slopes).mean(axis=0) / 2 + 1e-300)
    return (pulls * pulls / variances).sum(axis=0) - block.shape[1] * (price or np.log(len(block)))


def _further_terms(fitted: Regression, inputs: Inputs) -> list[Term]:
    parents = _strongest_parents(fitted)
    smooth = [parent for parent in parents if _is_smooth(inputs, parent)]
    terms: list[Term] = [(Curve(parent, knots),) for parent in smooth for knots in _KNOTS]
    terms += itertools.combinations(parents, 2)
    for term in fitted.terms:
        used = [factor.parent if isinstance(factor, Curve) else factor for factor in term]
        if len(term) < 3:
            terms += [(*term, parent) for parent in parents if parent not in used]
        for index, factor in enumerate(term):
            if len(term) > 1 and factor in smooth:
                terms += [(*term[:index], Curve(factor, k), *term[index + 1 :]) for k in _KNOTS[:2]]
    return [term for term in dict.fromkeys(terms) if term not in fitted.terms]


def _strongest_parents(fitted: Regression) -> list[Variable]:
    scalers = fitted.design.scalers
    starts = np.cumsum([1, *(scaler.width for scaler in scalers.values())])
    strength = [np.abs(fitted.weights[a:b]).max() for a, b in itertools.pairwise(starts)]
    strongest = np.argsort(strength)[::-1][:_MAX_PARENTS_IN_TERMS]
    return [parent for index, parent in enumerate(scalers) if index in strongest]


def _is_smooth(inputs: Inputs, parent: Variable) -> bool:
    column = inputs.column(parent)
    if column is None:
        return inputs.numbers(parent).shape[1] == 1
    return column.kind not in ("binary", "categorical")
