"""Rates of decisions by group, and the gaps between groups."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from ..common import Array, listing
from .inputs import as_array, as_vectors


class UndefinedMetricWarning(UserWarning):
    """A figure is NaN because some group has none of the people that it is about."""


def rates_by_group(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    pos_label: Any = 1,
    sample_weight: Any = None,
) -> pd.DataFrame:
    """Each group's size, and its selection, true positive and false positive rates.

    Several sensitive columns give their intersections. Rows without a group are left out, and a
    rate with nobody in its denominator is NaN.
    """
    codes, groups = _group_codes(sensitive_features)
    weight = np.ones(len(codes)) if sample_weight is None else sample_weight
    labels, decisions, codes, weight = as_vectors(
        y_true=y_true, y_pred=y_pred, sensitive_features=codes, sample_weight=weight
    )
    _require_labels(labels, decisions, pos_label)
    known = codes >= 0
    cells = 4 * codes + 2 * (labels == pos_label) + (decisions == pos_label)
    counts = np.bincount(cells[known], weight[known], 4 * len(groups)).reshape(-1, 2, 2)
    with np.errstate(invalid="ignore"):
        rates = {
            "size": np.bincount(codes[known], minlength=len(groups)),
            "selection_rate": counts[:, :, 1].sum(axis=1) / counts.sum(axis=(1, 2)),
            "true_positive_rate": counts[:, 1, 1] / counts[:, 1].sum(axis=1),
            "false_positive_rate": counts[:, 0, 1] / counts[:, 0].sum(axis=1),
        }
    return pd.DataFrame(rates, index=groups)


def demographic_parity_difference(
    y_true: Any, y_pred: Any, *, sensitive_features: Any, **options: Any
) -> float:
    """The largest gap in selection rate. Takes the keywords of `rates_by_group`."""
    rates = rates_by_group(y_true, y_pred, sensitive_features=sensitive_features, **options)
    return float(np.ptp(_defined(rates["selection_rate"])))


def demographic_parity_ratio(
    y_true: Any, y_pred: Any, *, sensitive_features: Any, **options: Any
) -> float:
    """The smallest selection rate over the largest."""
    rates = rates_by_group(y_true, y_pred, sensitive_features=sensitive_features, **options)
    selected = _defined(rates["selection_rate"])
    if selected.max() == 0:
        warnings.warn("Nobody is selected, so there is no ratio.", UndefinedMetricWarning, 2)
        return float("nan")
    return float(selected.min() / selected.max())


def equal_opportunity_difference(
    y_true: Any, y_pred: Any, *, sensitive_features: Any, **options: Any
) -> float:
    """The largest gap in true positive rate."""
    rates = rates_by_group(y_true, y_pred, sensitive_features=sensitive_features, **options)
    return float(np.ptp(_defined(rates["true_positive_rate"])))


def equalized_odds_difference(
    y_true: Any, y_pred: Any, *, sensitive_features: Any, **options: Any
) -> float:
    """The larger of the gaps in true positive rate and in false positive rate."""
    rates = rates_by_group(y_true, y_pred, sensitive_features=sensitive_features, **options)
    names = ("true_positive_rate", "false_positive_rate")
    return float(np.max([np.ptp(_defined(rates[name])) for name in names]))


def _defined(rates: pd.Series) -> Array:
    if rates.hasnans:
        warnings.warn(
            f"The {rates.name} of group {listing(rates.index[rates.isna()])} is undefined, because "
            "nobody in it has the label that the rate is about.",
            UndefinedMetricWarning,
            stacklevel=3,
        )
    return rates.to_numpy()


def _group_codes(sensitive_features: Any) -> tuple[Array, pd.Index]:
    if hasattr(sensitive_features, "detach"):
        sensitive_features = as_array(sensitive_features)
    table = pd.DataFrame(sensitive_features).reset_index(drop=True)
    grouped = table.groupby(list(table.columns), observed=True)
    groups = grouped.size().index
    if len(groups) < 2:
        raise ValueError(
            f"sensitive_features holds the one group {listing(groups)}. A gap needs two or more."
        )
    return grouped.ngroup().fillna(-1).to_numpy(np.int64), groups


def _require_labels(labels: Array, decisions: Array, pos_label: Any) -> None:
    seen = set()
    if isinstance(labels[0], str) != isinstance(decisions[0], str):
        raise ValueError(
            f"y_true holds labels like {listing(labels[:1])}, and y_pred like "
            f"{listing(decisions[:1])}. Write both the same way."
        )
    for name, values in (("y_true", labels), ("y_pred", decisions)):
        distinct = pd.unique(values)
        if pd.isna(distinct).any():
            raise ValueError(f"{name} has missing values. Leave those rows out.")
        if distinct.dtype.kind == "f" and (distinct % 1).any():
            raise ValueError(
                f"{name} holds scores such as {distinct[distinct % 1 > 0][0]:.3g}, where labels "
                "belong. Apply a threshold first."
            )
        seen.update(distinct.tolist())
    if pos_label not in seen and seen != {0}:
        raise ValueError(
            f"The labels are {listing(seen)}, and pos_label={pos_label!r} is not among them. "
            "Pass the favourable label as pos_label."
        )
