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
        shown: dict[str, dict[str, str]] = {}
        for name, report in self.reports.items():
            for figure in report.figures.values():
                shown.setdefault(figure.label, {})[name] = figure.show()
            shown.setdefault("Verdict", {})[name] = report.verdict
        for figure in next(iter(self.reports.values())).figures.values():
            shown[figure.label]["baseline"] = (
                "" if pd.isna(figure.baseline) else figure.show(figure.baseline)
            )
        return pd.DataFrame(shown).T.fillna("").to_string(col_space=14)
