"""Whether some numbers have the same distribution in every group: Neyman's smooth test."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from ..common import Array, mid_ranks
from ..graph import Column, Graph
from .whitening import Whitened

_ORDERS = 6  # of the polynomials: the first tells location, the second spread, the rest shape
_SMALLEST_GROUP, _LEAST_EXPECTED = 20, 5
_QUARTILES = (0.25, 0.5, 0.75)
_COMPARED = np.linspace(0.02, 0.98, 49)  # quantiles


class Difference(NamedTuple):
    p_value: float = 1.0  # adjusted for the number of groups
    size: float = 0.0  # like a shift in standard deviations, less what chance gives


def uniform_scores(values: Array) -> Array:
    """Mid-ranks between 0 and 1. A missing value gets the middle."""
    known, scores = ~np.isnan(values), np.full(len(values), 0.5)
    _, step, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    scores[known] = mid_ranks(counts)[step] / max(len(step), 1)
    return scores


def normal_scores(values: Array) -> Array:
    return ndtri(uniform_scores(values))


def cuts_of(column: Column, values: Array) -> Array:
    """Where one group ends and the next begins. A number is cut at its quartiles."""
    if not column.is_numeric:
        return np.arange(len(column.levels) - 1) + 0.5
    return np.unique(np.nanquantile(values, _QUARTILES, method="lower"))


def groups_by(cuts: Array, values: Array) -> Array:
    """Those who have no value come last, as one more group."""
    return np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))


def difference_in_distribution(values: Array, groups: Array) -> Difference:
    """Between the rest and the group that stands out most clearly."""
    total, sizes = len(values), np.bincount(groups)
    tested = np.flatnonzero((sizes >= _SMALLEST_GROUP) & (sizes <= total - _SMALLEST_GROUP))
    if not len(tested) or not values.std():
        return Difference()
    basis = np.polynomial.legendre.legvander(2 * uniform_scores(values) - 1, _ORDERS)[:, 1:]
    whitened = Whitened.of(basis - basis.mean(axis=0)).matrix
    sums = np.array([np.bincount(groups, column)[tested] for column in whitened.T])
    weights = sizes[tested] * (1 - sizes[tested] / total)
    statistics = (sums * sums).sum(axis=0) / weights
    top, tests = statistics.argmax(), 1 if np.count_nonzero(sizes) == 2 else len(tested)
    # Ranks are so keen at a sharp edge that they find a trifle, so the size is that of the values.
    own, rest = (np.quantile(values[(groups == tested[top]) == side], _COMPARED) for side in (1, 0))
    size = np.sqrt(max(np.mean((own - rest) ** 2) / values.var() - 2 / weights[top], 0))
    return Difference(min(float(chdtrc(len(sums), statistics[top])) * tests, 1), float(size))


def difference_in_shares(kinds: Array, groups: Array) -> Difference:
    """The same for categories, by Pearson's test. Those too rare for it are taken together."""
    counts, sizes = np.bincount(kinds), np.bincount(groups)
    tested = np.flatnonzero((sizes >= _SMALLEST_GROUP) & (sizes <= len(kinds) - _SMALLEST_GROUP))
    found = [Difference()]
    for group in tested:
        share, own = (
            sizes[group] / len(kinds),
            np.bincount(kinds[groups == group], minlength=len(counts)),
        )
        is_rare = counts * min(share, 1 - share) < _LEAST_EXPECTED
        seen, totals = (np.r_[some[~is_rare], some[is_rare].sum()] for some in (own, counts))
        kept = totals * min(share, 1 - share) >= _LEAST_EXPECTED
        if (freedom := kept.sum() - 1) > 0:
            statistic = (
                (seen - share * totals)[kept] ** 2 / (totals[kept] * share * (1 - share))
            ).sum()
            size = np.sqrt(max(statistic - freedom, 0) / (sizes[group] * (1 - share)))
            found.append(
                Difference(min(float(chdtrc(freedom, statistic)) * len(tested), 1), float(size))
            )
    return min(found, key=lambda one: (one.p_value, -one.size))


def joint_groups(graph: Graph, names: Sequence[str]) -> Array:
    """Each node's combination of groups, numbered from 0."""
    codes = np.zeros(len(graph), np.intp)
    for name in names:
        cuts = cuts_of(graph.columns[name], graph.values[name])
        codes = pd.factorize(
            codes * (len(cuts) + 2) + groups_by(cuts, graph.values[name]), sort=True
        )[0]
    return codes
