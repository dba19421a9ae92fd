"""Whose flips count, and how many may: the same for training, audits and the leaderboard."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..common import Array
from ..graph import Graph
from ..scm.inputs import differs

DEFAULT_FLIP_BUDGET = 0.01
_RARE, _MOST_FOR_EACH = 0.1, 0.5


def check_budget(budget: float) -> None:
    if not 0 < budget < 1:
        raise ValueError(f"A flip_budget is a share between 0 and 1, such as 0.01, not {budget}.")


def moved_by(do: Mapping[str, Array], graph: Graph) -> Array:
    """The nodes whose own value a scenario changes. Counting the others would dilute the rate."""
    changed = (differs(graph.columns[name].encode(do[name]), graph.values[name]) for name in do)
    return np.any(list(changed), axis=0)


def flip_rate(flipped: Sequence[Array] | Array, moved: Sequence[Array] | Array) -> float:
    """Among those who were moved, over several worlds."""
    return float(np.sum(flipped, where=np.asarray(moved)) / max(np.sum(moved), 1))


def allowed_rate(budget: float, rarer_share: float) -> float:
    """The budget, which shrinks in step once under a tenth of people get the rarer decision.

    Otherwise a prize for 1% could go to one group alone, and flip only 1% of decisions.
    """
    if rarer_share >= _RARE:
        return budget
    return min(budget / _RARE, _MOST_FOR_EACH) * rarer_share
