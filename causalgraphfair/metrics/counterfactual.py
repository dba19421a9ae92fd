"""How much predictions differ between two worlds."""

from typing import Any

import numpy as np

from .inputs import as_vectors


def flip_rate(observed: Any, counterfactual: Any, *, tolerance: float | None = None) -> float:
    """The share of predictions that differ, or that are more than `tolerance` apart."""
    before, after = as_vectors(observed=observed, counterfactual=counterfactual)
    flipped = before != after if tolerance is None else np.abs(after - before) > tolerance
    return float(flipped.mean())


def share_interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share among `count` independent nodes."""
    pull = 1.96**2 / count
    reach = np.sqrt(pull * (share * (1 - share) + pull / 4))
    low, high = (share + pull / 2 + np.array([-reach, reach])) / (1 + pull)
    return max(float(low), 0.0), min(float(high), 1.0)
