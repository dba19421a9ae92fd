"""Accept lists, NumPy, pandas and torch alike."""

from typing import Any

import numpy as np

from ..common import Array


def as_array(values: Any) -> Array:
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


def as_vectors(**named: Any) -> list[Array]:
    """One-dimensional arrays of one length."""
    vectors = {name: as_array(values) for name, values in named.items()}
    for name, vector in vectors.items():
        if vector.ndim == 0 or vector.size != len(vector):
            raise ValueError(f"{name} must hold one value per node, but has shape {vector.shape}.")
    if len({len(vector) for vector in vectors.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(vector)}" for name, vector in vectors.items())
        raise ValueError(f"The inputs differ in length: {lengths}.")
    return [vector.ravel() for vector in vectors.values()]
