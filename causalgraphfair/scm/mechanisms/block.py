"""Fit many binary columns with the same parents at once."""

from collections.abc import Iterator, Mapping

import numpy as np

from ...common import Array
from ...graph import Column
from ..inputs import Inputs
from .base import cox_snell
from .growth import term_evidence
from .logistic import Logistic
from .ruled import Ruled
from .selection import subsample

_CELLS_AT_ONCE = 500_000  # of nodes by columns; small enough to stay in the cache


def fit_binary_block(
    inputs: Inputs, columns: Mapping[Column, Array]
) -> Iterator[tuple[Column, Logistic, float]]:
    """Each column's mechanism and R². Columns that may need more terms are left to `select`."""
    varying = [
        column
        for column, values in columns.items()
        if values.min() < values.max() and not Ruled.found_in(inputs, values)
    ]
    step = max(1, _CELLS_AT_ONCE // inputs.size)
    for start in range(0, len(varying), step):
        part = varying[start : start + step]
        values = np.stack([columns[column] for column in part]).T
        fitted = Logistic().fit(inputs, values, part[0])
        few_inputs, few_values = subsample(inputs, values)
        score = fitted.score(fitted.predictors(few_inputs), fitted.shape, few_values)
        evidence = term_evidence(fitted, few_inputs, score.by_predictor)
        is_plain = np.max([np.zeros(len(part)), *evidence.values()], axis=0) <= 0
        blind = np.broadcast_to(fitted.start(few_values).intercepts, few_values.shape)
        baseline = fitted.score(blind, fitted.shape, few_values).log_likelihood
        explained = cox_snell(score.log_likelihood, baseline)
        for index, mechanism in enumerate(fitted.separate()):
            if is_plain[index]:
                yield part[index], mechanism, float(explained[index])
