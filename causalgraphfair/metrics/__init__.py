"""Fairness and utility metrics, as pure functions of arrays. Group metrics follow Fairlearn."""

from .counterfactual import flip_rate, share_interval
from .group import (
    UndefinedMetricWarning,
    demographic_parity_difference,
    demographic_parity_ratio,
    equal_opportunity_difference,
    equalized_odds_difference,
    rates_by_group,
)
from .utility import auc, is_degenerate, variety

__all__ = [
    "UndefinedMetricWarning",
    "auc",
    "demographic_parity_difference",
    "demographic_parity_ratio",
    "equal_opportunity_difference",
    "equalized_odds_difference",
    "flip_rate",
    "is_degenerate",
    "rates_by_group",
    "share_interval",
    "variety",
]
