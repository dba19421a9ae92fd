"""Sorted integer keys, which stand for edges and for the nodes of variants."""

import numpy as np

from ..common import Array


def distinct(keys: Array) -> Array:
    """Sorted, without repeats. For integers, sorting is quicker than `np.unique`'s hashing."""
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=-1) > 0]


def find(keys: Array, wanted: Array) -> tuple[Array, Array]:
    """Where each wanted key stands among sorted keys, and whether it is there."""
    positions = np.searchsorted(keys, wanted)
    if not len(keys):
        return positions, np.zeros(len(wanted), bool)
    return positions, keys.take(positions, mode="clip") == wanted
