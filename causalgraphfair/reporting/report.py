"""The result of an audit, and its forms: text, table, dict, JSON, CSV and HTML."""

import json
import math
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..common import plain
from ..graph.files import write_table
from ..scm import EdgeChange
from ..scm.diagram import Diagram
from ..storage import FilePath, write_atomically
from . import page
from .figure import Figure, Section, group_name, merged_tables
from .verdict import DEGENERATE, Verdict

_WIDTH = 96
CUSTOM = "Your own metrics"  # the title of their section
#: What a comparison shows in the terminal. Its `to_frame` and its page have every figure.
HEADLINES = (
    *(
        "flip_rate_upper",
        "graph_flip_rate",
        "uncertain_flip_rate",
        "self_flip_rate",
        "neighbor_flip_rate",
    ),
    *("column_flip_rate", "auc", "accuracy", "f1", "selection_rate", "r2", "rmse"),
    *("demographic_parity_difference", "equal_opportunity_difference"),
    *("equalized_odds_difference", "mean_difference", "recourse_rate", "recourse_cost"),
    *("list_flip_rate", "link_auc", "ndcg", "dyadic_parity_difference"),
)
#: The tables, each of which is also an attribute. One that does not apply is empty.
TABLES = (
    "by_group",
    "by_group_low",
    "by_group_high",
    "by_scenario",
    "by_diagram",
    "by_column",
    "by_degree",
    "by_distance",
    "by_world",
    "by_answer",
    "calibration",
    "shifts",
    "most_affected",
    "recourse_by_group",
    "recourse",
)


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """`report["auc"]` is one figure, and `report.by_group` one of the `TABLES`.

    `verdict` is "within budget", "over budget", "inconclusive", "degenerate", "untested" or
    "contradicted". `findings` say why, and `next_step` what to do about it. `record` has the date,
    the version, the settings, and fingerprints of what was audited.
    """

    title: str
    judgement: Verdict
    findings: list[str]
    sections: dict[str, list[Figure]]
    tables: dict[str, pd.DataFrame]
    diagram: Diagram | None  # of rivals, the one under which most decisions flip
    sensitive: tuple[str, ...]
    assumed: list[str]  # about causes; these also open the `notes`
    notes: list[str]
    record: dict[str, Any]
    template: str = "report.html"

    @classmethod
    def of(
        cls,
        title: str,
        verdict: Verdict,
        sections: Mapping[str, Section],
        diagram: Diagram | None,
        sensitive: tuple[str, ...],
        assumed: list[str],
        notes: list[str],
        record: dict[str, Any],
        template: str = template,
    ) -> "Report":
        """The sections' own findings and notes follow those given."""
        findings = verdict.sentences + [
            found for section in sections.values() for found in section.findings
        ]
        notes = assumed + notes + [note for section in sections.values() for note in section.notes]
        figures = {name: section.figures for name, section in sections.items() if section.figures}
        tables, notes = merged_tables(sections), list(dict.fromkeys(notes))
        return cls(
            title,
            verdict,
            findings,
            figures,
            tables,
            diagram,
            sensitive,
            assumed,
            notes,
            record,
            template,
        )

    @property
    def verdict(self) -> str:
        return self.judgement.name

    @property
    def next_step(self) -> str:
        return self.judgement.next_step

    @property
    def degenerate(self) -> bool:
        return self.verdict == DEGENERATE

    @property
    def figures(self) -> dict[str, Figure]:
        return {figure.name: figure for section in self.sections.values() for figure in section}

    def __getitem__(self, name: str) -> float:
        if name not in self.figures:
            raise KeyError(f"This report has no figure {name!r}. It has {list(self.figures)}.")
        return self.figures[name].value

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in TABLES:
            raise AttributeError(f"A Report has no attribute {name!r}.")
        return self.tables.get(name, pd.DataFrame())

    def to_frame(self) -> pd.DataFrame:
        """One row for each figure."""
        rows = {
            f.name: (title, f.value, f.low, f.high, f.baseline, f.meaning)
            for title, section in self.sections.items()
            for f in section
        }
        columns = ["section", "value", "low", "high", "baseline", "meaning"]
        return pd.DataFrame(rows.values(), pd.Index(rows, name="metric"), columns)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON. What is undefined or infinite is None."""
        frame = self.to_frame()
        return {
            "title": self.title,
            "verdict": self.verdict,
            "degenerate": self.degenerate,
            "findings": self.findings,
            "next_step": self.next_step,
            "metrics": _for_json(frame["value"].to_dict()),
            "custom_metrics": _for_json({f.name: f.value for f in self.sections.get(CUSTOM, [])}),
            "intervals": _rows(frame[["low", "high"]].dropna()),
            "baselines": frame["baseline"].dropna().to_dict(),
            "meanings": frame["meaning"].to_dict(),
            **{name: _rows(getattr(self, name)) for name in TABLES},
            "diagram": self.diagram.lines() if self.diagram else [],
            "notes": self.notes,
            "record": _for_json(self.record),
        }

    def to_json(self, path: FilePath) -> None:
        write_atomically(path, json.dumps(self.to_dict(), indent=2, allow_nan=False).encode())

    def to_csv(self, path: FilePath) -> None:
        """The rows of `to_frame`, then each group's figures."""
        parts, by_group = [self.to_frame().reset_index().assign(group=None)], self.by_group
        for name, values in by_group.items():
            limits = {"low": self.by_group_low.get(name), "high": self.by_group_high.get(name)}
            rows = {"metric": name, "section": "By group", "value": values, **limits}
            parts.append(pd.DataFrame(rows).assign(group=list(map(group_name, by_group.index))))
        table = pd.concat(parts).astype({"low": float, "high": float})
        write_table(table[["metric", "group", *parts[0].columns[1:-1]]], path)

    def to_html(self, path: FilePath | None = None, *, name_people: bool = False) -> str:
        """One page that needs no other file. It is also written to `path`, if given.

        With `name_people`, it lists by id those who are most affected, and each one's recourse.
        """
        return page.render(self.template, path, report=self, name_people=name_people)

    def _repr_html_(self) -> str:
        return page.framed(self.to_html())

    def __repr__(self) -> str:
        lines = [self.title, "", self.summary()]
        if len(table := self.by_group):
            cells = table.apply(lambda column: column.map(lambda v: page.cell(v, column.name)))
            lines += ["", cells.T.to_string(max_cols=10)]
        for name, section in self.sections.items():
            lines += ["", name]
            lines += [f"  {f.label:<30}{f.show():>10}   {f.aside}".rstrip() for f in section]
        return "\n".join([*lines, "", self.assumptions()])

    def summary(self) -> str:
        """The findings, as text."""
        return "\n".join(map(wrapped, [*self.findings, f"Next: {self.next_step}"]))

    def assumptions(self) -> str:
        """The diagram and the notes, as text."""
        arrows = [wrapped(line, "  ") for line in self.diagram.lines()] if self.diagram else []
        diagram = ["Assumed diagram", *arrows, ""] if self.diagram else []
        return "\n".join([*diagram, *map(wrapped, self.notes)])


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=indent, subsequent_indent=2 * indent)


def _for_json(value: Any) -> Any:
    if isinstance(value, dict | EdgeChange):
        items = value if isinstance(value, dict) else vars(value)
        return {str(key): _for_json(item) for key, item in items.items()}
    if isinstance(value, list | tuple):
        return [_for_json(item) for item in value]
    value = plain(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if isinstance(value, bool | int | float | str) else str(value)


def _rows(table: pd.DataFrame) -> dict[str, Any]:
    """By row. A table with several rows for each group gives each column as a list."""
    if table.index.is_unique and "bin" not in table:
        rows = table.to_dict("index")
    else:
        rows = {key: part.to_dict("list") for key, part in page.by_key(table)}
    return {group_name(key): _for_json(row) for key, row in rows.items()}
