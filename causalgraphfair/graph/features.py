"""Columns as the scaled numbers that models and mechanisms read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..common import Array
from ..storage import saveable
from .columns import Column

if TYPE_CHECKING:
    from .graph import Graph

_SKEWED = 1.0


@saveable
@dataclass(frozen=True, eq=False)
class Scaler:
    """Centres and scales the numbers of one variable.

    A missing value becomes the mean. If any were missing when fitting, one more number says so.
    """

    mean: Array
    scale: Array
    flags_missing: bool

    @classmethod
    def fit(cls, numbers: Array) -> "Scaler":
        missing = np.isnan(numbers[:, 0])
        present = numbers[~missing] if missing.any() else numbers
        if not len(present):
            present = np.zeros((1, numbers.shape[1]))
        spread = present.std(axis=0)
        # Dividing by its spread would turn a rare indicator into an outlier.
        is_indicator = ((present == 0) | (present == 1)).all(axis=0)
        varies = np.ptp(present, axis=0) > 0
        scale = np.where(is_indicator, 0.5, np.where(varies, spread, 1))
        return cls(present.mean(axis=0), scale, bool(missing.any()))

    @property
    def width(self) -> int:
        return len(self.mean) + self.flags_missing

    def transform(self, numbers: Array) -> Array:
        scaled = numbers - self.mean
        scaled /= self.scale
        missing = np.isnan(scaled[:, 0])
        if missing.any():
            scaled[missing] = 0
        return np.column_stack([scaled, missing]) if self.flags_missing else scaled


@saveable
@dataclass(frozen=True, eq=False)
class Features:
    """The input matrix of a model, with the scaling and category codes of one graph.

    A skewed amount appears twice, the second time on a log scale, where most of its values can
    be told apart and a proportional effect is a shift.
    """

    scalers: dict[Column, Scaler]
    log_units: dict[Column, float]  # the size at which the log scale turns linear

    @classmethod
    def fit(cls, graph: "Graph", names: Sequence[str]) -> "Features":
        graph.require_values(names)
        columns = [graph.columns[name] for name in names]
        units = {c: _log_unit(graph.values[c.name]) for c in columns if c.is_numeric}
        features = cls({}, {column: unit for column, unit in units.items() if unit})
        for column in columns:
            features.scalers[column] = Scaler.fit(
                features._numbers(column, graph.values[column.name])
            )
        return features

    @property
    def width(self) -> int:
        return sum(scaler.width for scaler in self.scalers.values())

    def transform(self, graph: "Graph") -> Array:
        return self.compute(graph.encoded_as)

    def compute(self, values_of: Callable[[Column], Array]) -> Array:
        blocks = [s.transform(self._numbers(c, values_of(c))) for c, s in self.scalers.items()]
        return np.concatenate(blocks, axis=1, dtype=np.float32)

    def _numbers(self, column: Column, values: Array) -> Array:
        numbers = column.expand(values)
        if column not in self.log_units:
            return numbers
        return np.hstack([numbers, np.arcsinh(numbers / self.log_units[column])])


def _log_unit(values: Array) -> float | None:
    values = values[~np.isnan(values)]
    deviations = values - values.mean()
    is_skewed = (deviations * deviations * deviations).mean() > _SKEWED * values.std() ** 3
    if values.min() < 0 or not is_skewed or not values.any():
        return None
    return float(np.quantile(values[values > 0], 0.01))
