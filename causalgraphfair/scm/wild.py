"""Cells so far from the rest of their column that they must not move a fit, such as a 9999."""

import numpy as np

from ..common import Array

_MOST_ROWS, _FEWEST_ROWS = 20_000, 30
_FEW = 0.02  # the share of cells, at each end, that may be wild
_SHOULDER = 0.2
_FAR = 6  # widths of the tail: 9 standard deviations if it is normal, and more if it is skewed


def is_wild(values: Array) -> Array:
    """For each value. A missing one is not."""
    some = values[:: 1 + len(values) // _MOST_ROWS]
    distinct, counts = np.unique(some[~np.isnan(some)], return_counts=True)
    if counts.sum() < _FEWEST_ROWS or len(distinct) < 3:
        return np.zeros(len(values), bool)
    # In a column that is mostly zeros, the amounts are compared with one another.
    top = counts.argmax()
    counts[top] = min(int(counts[top]), max(int(counts.sum() - counts[top]), _FEWEST_ROWS))
    ordered = np.repeat(distinct, counts)
    outer, inner = max(2, int(_FEW * len(ordered))), int(_SHOULDER * len(ordered))
    low, high = ordered[outer], ordered[-1 - outer]
    if low == high:
        return np.zeros(len(values), bool)
    below, above = (
        _FAR * max(tail, (high - low) / 4)
        for tail in (ordered[inner] - low, high - ordered[-1 - inner])
    )
    return (values < low - below) | (values > high + above)
