"""A quick test of conditional independence, for numbers and categories alike."""

import itertools

import numpy as np
import pandas as pd
import scipy.stats

from ...common import Array
from ..inputs import Inputs
from ..mechanisms.design import Curve, Design, Term
from ..variables import Latent, Variable
from ..whitening import Whitened

_MAX_TESTED_LEVELS = 6
_ROWS_PER_TERM = 20


def independence_p_value(x: Array, y: Array, given: Array | None = None) -> float:
    """Whether what `given` leaves unexplained of x goes with what it leaves of y.

    This is the generalised covariance measure of Shah and Peters, with spline regressions.
    """
    parts = [np.asarray(part).reshape(len(x), -1) for part in (x, y, given) if part is not None]
    table = (
        pd.DataFrame(dict(enumerate(c for part in parts for c in part.T))).dropna().infer_objects()
    )
    if len(table) < _ROWS_PER_TERM:
        return 1.0
    basis = Whitened.of(_design(table.iloc[:, 2:])).matrix
    left, right = (_tested(table[index]) for index in (0, 1))
    left, right = (part - basis @ (basis.T @ part / len(part)) for part in (left, right))
    products = (left[:, :, None] * right[:, None]).reshape(len(table), -1)
    spread, axes = np.linalg.eigh(products.T @ products)
    informative = spread > 1e-6 * len(table)
    if not informative.any():
        return 1.0
    statistic = ((products.sum(axis=0) @ axes[:, informative]) ** 2 / spread[informative]).sum()
    freedom = 1 - basis.shape[1] / len(table)
    return float(scipy.stats.chi2.sf(statistic * freedom, informative.sum()))


def _is_number(series: pd.Series) -> bool:
    return series.dtype.kind in "iuf" and series.nunique() > 2


def _normal_scores(series: pd.Series) -> Array:
    return scipy.stats.norm.ppf(series.rank().to_numpy() / (len(series) + 1))[:, None]


def _indicators(series: pd.Series, most: int | None = None) -> Array:
    levels = series.value_counts().index[:most].to_numpy()
    return (series.to_numpy()[:, None] == levels[: max(len(levels) - 1, 1)]).astype(float)


def _tested(series: pd.Series) -> Array:
    return _normal_scores(series) if _is_number(series) else _indicators(series, _MAX_TESTED_LEVELS)


def _design(table: pd.DataFrame) -> Array:
    values: dict[Variable, Array] = {}
    terms: list[Term] = []
    for name, series in table.items():
        key = Latent(str(name))  # any variable that is not a column holds plain numbers
        values[key] = _normal_scores(series) if _is_number(series) else _indicators(series)
        terms += [(Curve(key),)] * _is_number(series)
    if sum(part.shape[1] for part in values.values()) ** 2 / 2 < len(table) / _ROWS_PER_TERM:
        terms += itertools.combinations(values, 2)
    inputs = Inputs(values, {}, len(table))
    return Design.fit(inputs, tuple(terms)).matrix(inputs)
