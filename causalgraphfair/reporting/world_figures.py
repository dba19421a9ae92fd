"""Figures that compare the observed graph with counterfactual worlds."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from .. import metrics
from ..common import Array
from ..counterfactuals import Scenario
from ..graph import Graph
from ..training import Model
from ..training.task import Classification
from .figure import Figure

_MEASURES = ["flip_rate", "score_shift"]


@dataclass(eq=False)
class Tally:
    """How one model's answers for some nodes move, world by world."""

    model: Model
    rows: Array
    outputs: Array
    records: list[tuple[str, bool, str, str, float, float]] = field(default_factory=list)
    flips: dict[tuple[str, str], list[Array]] = field(default_factory=dict)  # for each world

    def add(self, diagram: str, uncertain: bool, scenario: Scenario, world: Graph) -> None:
        task, others = self.model.task, self.model.outputs(world)[self.rows]
        flipped = task.flipped(self.outputs, others)
        shift = np.abs(task.score(others) - task.score(self.outputs))
        self.records.append((diagram, uncertain, *scenario, flipped.mean(), shift.mean()))
        if not uncertain:
            self.flips.setdefault((diagram, scenario.subject), []).append(flipped)

    def by_diagram(self, uncertain: bool = False) -> pd.DataFrame:
        """Each for its worst subject."""
        means = self._table(uncertain).groupby(["diagram", "subject"], sort=False)[_MEASURES].mean()
        return means.groupby("diagram", sort=False).max()

    @property
    def worst_diagram(self) -> str:
        return self.by_diagram()["flip_rate"].idxmax()

    def by_scenario(self) -> pd.DataFrame:
        """Under the worst diagram."""
        table = self._table(uncertain=False)
        table = table[table["diagram"] == self.worst_diagram]
        return table.groupby("scenario", sort=False)[_MEASURES].mean()

    def by_node(self) -> Array:
        """Each node's flip rate, for the worst diagram and subject."""
        return max((np.mean(flips, axis=0) for flips in self.flips.values()), key=np.sum)

    def figures(self, column_flipped: Graph) -> list[Figure]:
        table, task = self.by_scenario(), self.model.task
        rate, shift = map(float, self.by_diagram().loc[self.worst_diagram])
        low, high = metrics.share_interval(rate, len(self.rows))
        is_class = isinstance(task, Classification)
        score = "probability of the favourable label" if is_class else "prediction"
        rewritten = self.model.outputs(column_flipped)[self.rows]
        return [
            Figure(
                "graph_flip_rate",
                "Graph flip rate",
                rate,
                "Share of decisions that change when the sensitive values change, with all that "
                "follows in the diagram; the mean over the scenarios.",
                is_share=True,
                low=low,
                high=high,
            ),
            Figure(
                "worst_flip_rate",
                "  in the worst scenario",
                float(table["flip_rate"].max()),
                f"The scenario is: {table['flip_rate'].idxmax()}.",
                is_share=True,
            ),
            *self._ranges(),
            Figure(
                "score_shift",
                "Score shift",
                shift,
                f"How far the {score} moves in those worlds, on average.",
            ),
            Figure(
                "column_flip_rate",
                "Column flip rate",
                float(task.flipped(self.outputs, rewritten).mean()),
                "Share of decisions that change when only the sensitive column is rewritten, for "
                "everyone, and nothing follows.",
                is_share=True,
            ),
        ]

    def _table(self, uncertain: bool) -> pd.DataFrame:
        table = pd.DataFrame(
            self.records, columns=["diagram", "uncertain", "scenario", "subject", *_MEASURES]
        )
        return table[table["uncertain"] == uncertain]

    def _ranges(self) -> Iterator[Figure]:
        if len(rates := self.by_diagram()["flip_rate"]) > 1:
            meaning = f"Under {rates.idxmin()}; the rate above is under {rates.idxmax()}."
            yield Figure("best_flip_rate", "  under the best diagram", rates.min(), meaning, True)
        if len(rates := self.by_diagram(uncertain=True)["flip_rate"]):
            meaning = "The same, when the SCM's linear effects are off by their sampling error."
            yield Figure(
                "uncertain_flip_rate", "  with the SCM's error", rates.max(), meaning, True
            )
