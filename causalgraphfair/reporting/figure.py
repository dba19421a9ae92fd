"""One number of a report, and one section."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..common import Array
from ..metrics import UndefinedMetricWarning
from ..metrics.intervals import mean_interval, share_interval
from .bounds import Estimate

EMBEDDING = "How far the embedding moves, as a share of the typical distance between two nodes."


@dataclass(frozen=True)
class Figure:
    """A label that starts with spaces belongs to the figure above it."""

    name: str
    label: str
    value: float
    meaning: str
    is_share: bool = False
    baseline: float = math.nan  # of always giving the favourable label or the mean, or of chance
    interval: Sequence[float] = (math.nan, math.nan)

    @classmethod
    def share(
        cls, name: str, label: str, flags: Array, meaning: str, baseline: float = math.nan
    ) -> "Figure":
        value = float(np.mean(flags))
        return cls(name, label, value, meaning, True, baseline, share_interval(value, len(flags)))

    @classmethod
    def mean(cls, name: str, label: str, sizes: Array, meaning: str) -> "Figure":
        """Of amounts that are never negative."""
        value = float(np.mean(sizes)) if len(sizes) else math.nan
        return cls(
            name, label, value, meaning, interval=np.clip(mean_interval(sizes), 0, None).tolist()
        )

    @property
    def low(self) -> float:
        return float(self.interval[0])

    @property
    def high(self) -> float:
        return float(self.interval[1])

    def show(self, number: float | None = None) -> str:
        return shown(self.value if number is None else number, self.is_share)

    @property
    def aside(self) -> str:
        """The interval and the baseline, in words."""
        parts = [f"95% interval {self.show(self.low)} to {self.show(self.high)}"]
        parts += [f"baseline {self.show(self.baseline)}"]
        known = (not math.isnan(number) for number in (self.low, self.baseline))
        return "; ".join(part for part, is_known in zip(parts, known, strict=True) if is_known)


@dataclass
class Section:
    """`findings` go to the top of the report, and `notes` to its end."""

    figures: list[Figure] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    estimates: dict[str, Estimate] = field(default_factory=dict)  # that the verdict weighs


def measured(job: Callable[[], Section]) -> Section:
    """The reasons why any figure is undefined become notes."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UndefinedMetricWarning)
        section = job()
    for warning in caught:
        if warning.category is UndefinedMetricWarning:
            section.notes.append(str(warning.message))
        else:
            warnings.warn(warning.message, stacklevel=2)
    return section


def merged_tables(sections: Mapping[str, Section]) -> dict[str, pd.DataFrame]:
    """Those of one name stand side by side."""
    tables: dict[str, pd.DataFrame] = {}
    for section in sections.values():
        for name, table in section.tables.items():
            tables[name] = pd.concat([tables[name], table], axis=1) if name in tables else table
    return tables


def shown(number: float, is_share: bool = False) -> str:
    if math.isnan(number):
        return "undefined"
    if is_share:
        return f"{number:.2%}"
    return f"{number:.3f}" if abs(number) < 1000 else f"{number:,.0f}"


def group_name(key: object) -> str:
    return ", ".join(map(str, key)) if isinstance(key, tuple) else str(key)
