"""Quantiles of count distributions. A good guess makes these far quicker than SciPy's."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri, pdtrc

from ..common import Array

_MOST = 2**40


def count_with_tail(tail: Array, guess: Array, above: Callable[[Array, Array], Array]) -> Array:
    """The smallest count with at most `tail` above it: stride away from the guess, then halve.

    `above(counts, rows)` is the probability of more than `counts`, for those rows.
    """
    low, high = np.full(len(tail), -1.0), np.full(len(tail), float(_MOST))
    rows, probe, stride = np.arange(len(tail)), guess, 1
    while len(rows):
        enough = above(probe, rows) <= tail[rows]
        high[rows[enough]], low[rows[~enough]] = probe[enough], probe[~enough]
        open_rows = high[rows] - low[rows] > 1
        rows, probe = rows[open_rows], (probe + np.where(enough, -stride, stride))[open_rows]
        overshot = (probe <= low[rows]) | (probe >= high[rows])
        probe = np.where(overshot, (low[rows] + high[rows]) // 2, probe)
        stride = min(2 * stride, _MOST)
    return high


def poisson(mean: Array, uniform: Array) -> Array:
    """Poisson counts from uniform noise."""
    guess = np.maximum(np.floor(mean - ndtri(uniform) * np.sqrt(mean)), 0)
    found = count_with_tail(uniform, guess, lambda counts, rows: pdtrc(counts, mean[rows]))
    return found.astype(np.int64)
