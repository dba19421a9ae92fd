"""Assign nodes to training, validation and test."""

import numpy as np
import pandas as pd

from ..common import Array, listing

PARTS = ("train", "val", "test")
UNASSIGNED = -1
_SPELLINGS = {"train": 0, "training": 0, "val": 1, "valid": 1, "validation": 1, "test": 2}
_PATTERN = np.array([0, 1, 0, 2], np.int8)
_MAX_STRATA = 50


def read_split(series: pd.Series) -> Array:
    """Positions in `PARTS`. A node with an empty entry belongs to no part."""
    codes, distinct = series.factorize()
    names = [str(value).strip().lower() for value in distinct]
    if strangers := [name for name in names if name not in _SPELLINGS]:
        raise ValueError(
            f"Split column {series.name!r} holds {listing(strangers)}. "
            "Use 'train', 'val' or 'test', or leave the entry empty."
        )
    return np.array([*(_SPELLINGS[name] for name in names), UNASSIGNED], np.int8)[codes]


def stratified_split(labels: pd.Series | None, groups: list[Array], seed: int) -> Array:
    """A 50/25/25 split of the labelled nodes, even within each label and each group."""
    size = len(groups[0])
    keys = [np.random.default_rng(seed).permutation(size)]
    keys += [group for group in groups if len(pd.unique(group)) <= _MAX_STRATA]
    labelled = np.ones(size, bool)
    if labels is not None:
        ranks, distinct = labels.factorize(sort=True)
        keys.append(ranks * min(len(distinct), _MAX_STRATA) // max(len(distinct), 1))
        labelled = ranks >= 0
    order = np.lexsort(keys)
    order = order[labelled[order]]
    parts = np.full(size, UNASSIGNED, np.int8)
    parts[order] = _PATTERN[np.arange(len(order)) % len(_PATTERN)]
    return parts
