"""Several models' reports side by side."""

from dataclasses import dataclass

import pandas as pd

from .report import Report


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    reports: dict[str, Report]

    def to_frame(self) -> pd.DataFrame:
        """One row for each figure, and one column for each model."""
        return pd.DataFrame({name: r.to_frame()["value"] for name, r in self.reports.items()})

    def __repr__(self) -> str:
        figures = {key: f for report in self.reports.values() for key, f in report.figures.items()}
        table = {
            name: [
                *(r.figures[key].show() if key in r.figures else "" for key in figures),
                r.verdict,
            ]
            for name, r in self.reports.items()
        }
        baselines = ["" if pd.isna(f.baseline) else f.show(f.baseline) for f in figures.values()]
        labels = [*(figure.label for figure in figures.values()), "Verdict"]
        return pd.DataFrame(table | {"baseline": [*baselines, ""]}, labels).to_string(col_space=14)
