"""One number of a report."""

import math
from dataclasses import dataclass

EMBEDDING = "How far the embedding moves, as a share of the typical distance between two nodes."


@dataclass(frozen=True)
class Figure:
    name: str
    label: str
    value: float
    meaning: str
    is_share: bool = False
    baseline: float = math.nan  # of always giving the favourable label, or the mean
    low: float = math.nan
    high: float = math.nan

    def show(self, number: float | None = None) -> str:
        number = self.value if number is None else number
        if math.isnan(number):
            return "undefined"
        if self.is_share:
            return f"{number:.2%}"
        return f"{number:.3f}" if abs(number) < 1000 else f"{number:,.0f}"

    @property
    def aside(self) -> str:
        """The interval or the baseline, in words."""
        if not math.isnan(self.low):
            return f"95% interval {self.show(self.low)} to {self.show(self.high)}"
        return "" if math.isnan(self.baseline) else f"baseline {self.show(self.baseline)}"
