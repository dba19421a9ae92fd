"""Figures that compare the observed graph with worlds in which many nodes change."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ... import metrics
from ...common import Array
from ...counterfactuals import EVERYONE_CHANGED, Scenario
from ...counterfactuals.flips import flip_rate
from ..audit_worlds import AuditWorld
from ..bounds import Estimate, Flips
from ..figure import EMBEDDING, Figure, Section
from ..subject import Subject
from .shapes import Shape, shape_of, shapes

_BINS = 25
_LEAST_REACH = 0.05  # of the histograms, in probability or in the label's spread


class Case(NamedTuple):
    """Rates are pooled within one of these, and the worst counts."""

    diagram: str
    columns: str  # the sensitive ones that change


class _Entry(NamedTuple):
    scenario: Scenario
    moved: Array
    flipped: Array
    decisions: Array
    shift: Array
    distance: float


@dataclass(eq=False)
class Tally:
    """How one model's answers for some nodes move, world by world."""

    subject: Subject
    reads_effects: bool  # if not, no error in the SCM can be behind a flip
    entries: dict[Case, list[_Entry]] = field(default_factory=lambda: defaultdict(list))
    flips: dict[Case, Flips] = field(default_factory=dict)
    shapes: dict[Case, Shape] = field(default_factory=dict)  # of a random mix, if it moves edges

    def add(self, diagram: str, world: AuditWorld) -> None:
        subject, task, before = self.subject, self.subject.task, self.subject.answers
        assert subject.model is not None and before is not None
        case, after = (
            Case(diagram, world.scenario.subject),
            subject.model.answers(world.graph, subject.rows),
        )
        moved, flipped = world.moved[subject.rows], task.flipped(before.outputs, after.outputs)
        if case not in self.flips:
            self.flips[case] = Flips.among(len(moved))
        if world.refit is not None:
            fitted = next(e for e in reversed(self.entries[case]) if e.scenario == world.scenario)
            self.flips[case].add_excess(world.refit, moved, flipped * 1.0 - fitted.flipped)
            return
        self.flips[case].add(
            moved, flipped, self.reads_effects and world.is_guesswork[subject.rows]
        )
        shift, distance = task.score(after.outputs) - task.score(before.outputs), np.nan
        if not subject.model.is_external and np.ptp(before.embedding, axis=0).any():
            distance = metrics.embedding_distance(before.embedding, after.embedding)
        entry = _Entry(world.scenario, moved, flipped, task.decide(after.outputs), shift, distance)
        self.entries[case].append(entry)
        is_rewired = world.graph.topology is not subject.graph.topology and len(
            world.graph.topology
        )
        if is_rewired and world.scenario.is_mix and case not in self.shapes:
            self.shapes[case] = shape_of(world.graph)

    @cached_property
    def estimates(self) -> dict[Case, Estimate]:
        return {case: flips.estimate() for case, flips in self.flips.items()}

    @property
    def worst(self) -> Case:
        return max(self.estimates, key=lambda case: self.estimates[case].value)

    def bystanders(self, case: Case) -> Estimate:
        """Among those whom a world leaves in their own group, so that only others change."""
        flips = Flips.among(len(self.subject.rows))
        for entry in self.entries[case]:
            flips.add(~entry.moved, entry.flipped)
        return flips.estimate()

    def into_or_out_of(self, case: Case, code: int) -> Estimate:
        """Counting only the flips that give or take one decision."""
        flips, had = Flips.among(len(self.subject.rows)), self.subject.decisions == code
        for entry in self.entries[case]:
            flips.add(entry.moved, had != (entry.decisions == code))
        return flips.estimate()

    def section(self, bound: float) -> Section:
        by_case = pd.DataFrame({case: _means(some) for case, some in self.entries.items()}).T
        by_case["flip_rate_upper"] = [self.estimates[Case(*case)].high for case in by_case.index]
        tables = {
            "by_scenario": self._by_scenario(),
            "by_diagram": by_case.groupby(level=0, sort=False).max(),
            "by_column": by_case.loc[self.worst.diagram],
        }
        tables = {name: table.dropna(axis=1) for name, table in tables.items()}
        if len(groups := self.subject.groups) > 1:
            flips = self.flips[self.worst]
            tables["by_group"] = groups.means(flips.by_person, flips.moved).to_frame("flip_rate")
        figures = self._figures(bound, tables["by_scenario"], tables["by_diagram"])
        return Section(figures, tables | {"shifts": self._shifts()})

    def edges(self) -> Section:
        if self.worst not in self.shapes:
            return Section()
        return shapes(shape_of(self.subject.graph), self.shapes[self.worst])

    @property
    def _of_worst_diagram(self) -> list[list[_Entry]]:
        return [some for case, some in self.entries.items() if case.diagram == self.worst.diagram]

    def _by_scenario(self) -> pd.DataFrame:
        found = defaultdict(list)
        for entry in (entry for some in self._of_worst_diagram for entry in some):
            found[entry.scenario.name].append(entry)
        return pd.DataFrame({name: _means(some) for name, some in found.items()}).T

    def _shifts(self) -> pd.DataFrame:
        """A histogram for each group, of how scores move when everyone changes."""
        groups, entries = self.subject.groups, [e for some in self._of_worst_diagram for e in some]
        shifts = np.array([e.shift for e in entries if e.scenario.name == EVERYONE_CHANGED])
        least = _LEAST_REACH * getattr(self.subject.task, "spread", 1)
        reach = max(np.quantile(np.abs(shifts), 0.995), least)  # outliers go in the outer bins
        ends = np.linspace(-reach, reach, _BINS + 1)
        counts = sum(groups.crossed(np.digitize(draw, ends[1:-1]), _BINS) for draw in shifts)
        table = {"from": np.tile(ends[:-1], len(groups)), "to": np.tile(ends[1:], len(groups))}
        shares = np.ravel(counts / (len(shifts) * groups.sums()[:, None]))
        return pd.DataFrame(table | {"share": shares}, groups.index.repeat(_BINS))

    def _figures(
        self, bound: float, by_scenario: pd.DataFrame, by_diagram: pd.DataFrame
    ) -> list[Figure]:
        found, flips, entries = (
            self.estimates[self.worst],
            by_scenario["flip_rate"],
            self.entries[self.worst],
        )
        moved = np.sum([e.moved for e in entries], axis=0)
        moves = (
            np.sum([np.abs(e.shift) * e.moved for e in entries], axis=0)[moved > 0]
            / moved[moved > 0]
        )
        distance = _means(entries)["embedding_distance"]
        score = "probability of the positive label" if self.subject.is_class else "prediction"
        return [
            Figure(
                "flip_rate_upper",
                "True flip rate, at most",
                bound,
                "A 95% upper bound, if the diagram is right. It allows for the sample of people, "
                "and for the error in the SCM's estimates and in their form.",
                is_share=True,
            ),
            Figure(
                "graph_flip_rate",
                "Graph flip rate",
                found.value,
                "Share of decisions that change in the fitted SCM, among people whose own "
                "sensitive value a world changes, with all that follows.",
                is_share=True,
                interval=metrics.share_interval(found.value, max(round(found.people), 1)),
            ),
            Figure(
                "worst_flip_rate",
                "  in the worst scenario",
                float(flips.max()),
                f"The scenario is: {flips.idxmax()}.",
                is_share=True,
            ),
            *self._other_rates(by_diagram["flip_rate"]),
            Figure.mean("score_shift", "  score shift", moves, f"How far the {score} moves."),
            *[Figure("embedding_distance", "  embedding distance", distance, EMBEDDING)]
            * (not np.isnan(distance)),
            *self._parities(),
        ]

    def _other_rates(self, rates: pd.Series) -> Iterator[Figure]:
        if len(rates) > 1:
            meaning = f"Under {rates.idxmin()}; the rate above is under {rates.idxmax()}."
            yield Figure("best_flip_rate", "  under the best diagram", rates.min(), meaning, True)
        expected = max(found.expected for found in self.estimates.values())
        meaning = "The mean over SCMs that are fitted to resampled nodes, and in rival forms."
        yield Figure("uncertain_flip_rate", "  with the SCM's error", expected, meaning, True)
        if 0 < (rarer := self.subject.rarer_share) < 1:
            meaning = (
                f"The rate over the {rarer:.1%} of people who do not get the commonest decision."
            )
            relative = self.estimates[self.worst].value / rarer
            yield Figure(
                "relative_flip_rate", "  against the rarer decision", relative, meaning, True
            )
        if len(self.subject.graph.topology):
            meaning = "Among those who keep their own sensitive value, while others change."
            rate = max(self.bystanders(case).value for case in self.entries)
            yield Figure("bystander_flip_rate", "  among bystanders", rate, meaning, True)
        gear = max(
            np.mean([e.flipped.mean() for e in some if e.scenario.is_uniform or e.scenario.is_mix])
            for some in self._of_worst_diagram
        )
        meaning = "GEAR's δCF: among everyone, changed or not, in one group or in the random mix."
        yield Figure("delta_cf", "  as GEAR averages it", float(gear), meaning, True)

    def _parities(self) -> Iterator[Figure]:
        subject, by_group = self.subject, []
        for entries in self._of_worst_diagram:
            outcomes = defaultdict(list)
            for entry in (entry for entry in entries if entry.scenario.is_uniform):
                outcomes[entry.scenario].append(subject.outcomes_of(entry.decisions))
            if outcomes:
                by_group.append([np.mean(draws, axis=0) for draws in outcomes.values()])

        def gap(condition: Array | None) -> float:
            return max(
                metrics.counterfactual_parity_difference(o, condition=condition) for o in by_group
            )

        meaning = "Largest gap between worlds that put everyone in one of the 8 largest groups."
        yield Figure(
            "counterfactual_parity",
            "Counterfactual parity gap",
            gap(None),
            meaning,
            subject.is_class,
        )
        if subject.is_class and subject.labelled.any():
            meaning = "The same, among the people who have any one label."
            yield Figure(
                "conditional_counterfactual_parity",
                "  given the label",
                gap(subject.labels),
                meaning,
                True,
            )


def _means(entries: list[_Entry]) -> dict[str, float]:
    moved = [entry.moved for entry in entries]
    return {
        "flip_rate": flip_rate([entry.flipped for entry in entries], moved),
        "score_shift": flip_rate([np.abs(entry.shift) for entry in entries], moved),
        "embedding_distance": float(np.mean([entry.distance for entry in entries])),
    }
