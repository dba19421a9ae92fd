"""The few figures of an audit of nodes that a leaderboard needs."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ... import metrics
from ...common import Array
from ...counterfactuals import CausalGenerator, Scenario, worlds
from ...counterfactuals.scenarios import interventions
from ...graph import Graph
from ...training import Model, Task
from ...training.task import Classification, Regression
from ..auditing import PURPOSE, usual_draws
from ..figures.utility import utility
from ..findings import is_degenerate
from ..subject import Subject
from .baselines import ALWAYS_THE_MEAN, ALWAYS_YES
from .grounds import Ground
from .judge import Figures, Judge

#: The sets of worlds within which rates are averaged. As in an audit, the worst set counts.
type WorldSets = list[list[Graph]]


def _constant(ground: Ground) -> tuple[str, Figures]:
    """The name and test figures of the baseline that gives everyone one answer."""
    graph, task = ground.graph, Task.of(ground.graph)
    rows = _rows(graph, "test")
    if isinstance(task, Classification):
        name, codes = ALWAYS_YES, np.full(len(rows), task.favorable_code)
        subject = Subject(graph, task, rows, codes * 1.0, np.eye(task.width + 1)[codes])
    else:
        assert isinstance(task, Regression)
        name = ALWAYS_THE_MEAN
        subject = Subject(graph, task, rows, np.full(len(rows), task.mean), None)
    rates = ["graph_flip_rate"] + ["true_flip_rate"] * (ground.population is not None)
    return name, _observed(subject) | dict.fromkeys(rates, 0.0)


@dataclass(eq=False)
class NodeJudge(Judge):
    """Holds the worlds of one data set and seed, which are those of `audit(seed=seed)`."""

    worlds: dict[str, WorldSets]  # by the name of their flip rate

    @staticmethod
    def require(ground: Ground) -> None:
        Task.of(ground.graph)
        for part in ("val", "test"):
            if not len(_rows(ground.graph, part)):
                raise ValueError(f"{ground.name!r} has no {part!r} nodes with a sensitive value.")

    @staticmethod
    def untrained(ground: Ground) -> dict[str, Figures]:
        return dict([_constant(ground)])

    @classmethod
    def of(cls, ground: Ground, seed: int) -> "NodeJudge":
        graph, population = ground.graph, ground.population
        fitted: WorldSets = []
        draws = usual_draws(len(_rows(graph, "test")))
        for scm in ground.scms.values():
            made = worlds(CausalGenerator(scm), graph, draws, seed, PURPOSE)
            fitted += _by_subject((scenario, make()) for scenario, make in made)
        found = {"graph_flip_rate": fitted}
        if population is not None:  # its noise is known, so one draw serves
            asked = interventions(graph, 1, seed, PURPOSE)
            truths = ((scenario, population.counterfactual(do)) for scenario, do, _ in asked)
            found["true_flip_rate"] = _by_subject(truths)
        return cls(graph, ground.task, found)

    def figures(self, model: Model) -> tuple[Figures, Figures]:
        """On the validation nodes and on the test nodes, from one pass over each world."""
        parts = [_rows(self.graph, part) for part in ("val", "test")]
        val, test = (_observed(Subject.of(model, self.graph, rows)) for rows in parts)
        rows, cut = np.concatenate(parts), len(parts[0])
        before = model.outputs(self.graph, rows)
        for name, sets in self.worlds.items():
            flips = [
                np.array([model.task.flipped(before, model.outputs(w, rows)) for w in some])
                for some in sets
            ]
            val[name] = max(float(some[:, :cut].mean()) for some in flips)
            test[name] = max(float(some[:, cut:].mean()) for some in flips)
        val.pop("true_flip_rate", None)  # no real data would offer it to choose by
        return val, test


def _rows(graph: Graph, part: str) -> Array:
    return np.flatnonzero(graph.mask(part) & graph.has_group)


def _by_subject(made: Iterable[tuple[Scenario, Graph]]) -> WorldSets:
    found: dict[str, list[Graph]] = {}
    for scenario, world in made:
        found.setdefault(scenario.subject, []).append(world)
    return list(found.values())


def _observed(subject: Subject) -> Figures:
    """The figures that need no other world."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", metrics.UndefinedMetricWarning)  # the table says so
        found = {figure.name: figure.value for figure in utility(subject).figures}
        if len(subject.groups) > 1:
            found |= _gaps(subject)
    return found | {"degenerate": bool(is_degenerate(subject))}


def _gaps(subject: Subject) -> Figures:
    gets, task = subject.outcomes, subject.task
    if isinstance(task, Regression):
        return {"scaled_mean_difference": float(np.ptp(subject.groups.means(gets)) / task.spread)}
    deserves, groups = subject.labels == subject.favorable, subject.sensitive
    return {
        "demographic_parity_difference": metrics.demographic_parity_difference(
            gets, gets, sensitive_features=groups
        ),
        "equal_opportunity_difference": metrics.equal_opportunity_difference(
            deserves, gets, sensitive_features=groups, sample_weight=subject.labelled
        ),
    }
