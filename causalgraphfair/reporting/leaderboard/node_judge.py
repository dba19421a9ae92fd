"""The few figures of an audit of nodes that a leaderboard needs."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ... import metrics
from ...common import Array
from ...counterfactuals import CausalGenerator
from ...counterfactuals.flips import flip_rate, moved_by
from ...counterfactuals.scenarios import interventions
from ...graph import Graph
from ...training import Model, Task
from ...training.task import Classification, Regression
from ..audit_worlds import PURPOSE, usual_draws
from ..figures.utility import utility
from ..findings import is_degenerate
from ..subject import Subject
from .baselines import ALWAYS_THE_MEAN, ALWAYS_YES
from .grounds import Ground
from .judge import Figures, Judge

#: The sets of worlds within which rates are averaged. As in an audit, the worst set counts.
#: Each world comes with the nodes that it moves.
type WorldSets = list[list[tuple[Graph, Array]]]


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
            fitted += _by_subject(partial(CausalGenerator(scm).world, graph), graph, draws, seed)
        found = {"graph_flip_rate": fitted}
        if population is not None:  # its noise is known, so one draw serves
            found["true_flip_rate"] = _by_subject(
                lambda do, seed: population.counterfactual(do), graph, 1, seed
            )
        return cls(graph, ground.task, found)

    def figures(self, model: Model) -> tuple[Figures, Figures]:
        """On the validation nodes and on the test nodes, from one pass over each world."""
        parts = [_rows(self.graph, part) for part in ("val", "test")]
        val, test = (_observed(Subject.of(model, self.graph, rows)) for rows in parts)
        rows, cut = np.concatenate(parts), len(parts[0])
        before = model.outputs(self.graph, rows)
        for name, sets in self.worlds.items():
            rates = []
            for some in sets:
                flips = np.array(
                    [model.task.flipped(before, model.outputs(w, rows)) for w, _ in some]
                )
                moved = np.array([nodes[rows] for _, nodes in some])
                rates.append(
                    [flip_rate(flips[:, p], moved[:, p]) for p in (slice(cut), slice(cut, None))]
                )
            val[name], test[name] = np.max(rates, axis=0).tolist()
        val.pop("true_flip_rate", None)  # no real data would offer it to choose by
        return val, test


def _rows(graph: Graph, part: str) -> Array:
    return np.flatnonzero(
        (graph.held_out if part == "test" else graph.mask(part)) & graph.has_group
    )


def _by_subject(make: Callable[..., Graph], graph: Graph, draws: int, seed: int) -> WorldSets:
    found: dict[str, list[tuple[Graph, Array]]] = {}
    for scenario, do, own_seed in interventions(graph, draws, seed, PURPOSE):
        world = make(do, seed=own_seed), moved_by(do, graph)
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
