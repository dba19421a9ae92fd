"""Combinations of two binary columns that never occur."""

import numpy as np

from ..common import Array


def empty_cells(first: Array, second: Array, enough: float) -> Array:
    """Of the 2 x 2 table, the cells with nobody where independence would put `enough` people."""
    cells = 2 * first + second
    table = np.bincount(cells[~np.isnan(cells)].astype(np.intp), minlength=4).reshape(2, 2)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(int(table.sum()), 1)
    return (table == 0) & (expected >= enough)
