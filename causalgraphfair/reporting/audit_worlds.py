"""The worlds of an audit: those of the fitted SCM, and the same under other plausible ones."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..common import Array
from ..counterfactuals import Scenario
from ..counterfactuals.flips import moved_by
from ..counterfactuals.scenarios import interventions
from ..graph import Graph
from ..scm.doubt import Doubt, Refit
from ..scm.world import World

PURPOSE = "audit"  # of its noise, which training therefore never sees
_NODE_DRAWS = 7500  # small test sets get more draws of the noise
_MAX_DRAWS = 5
_LARGE = 15_000  # nodes
_RESAMPLES = (8, 16)


class AuditWorld(NamedTuple):
    scenario: Scenario
    moved: Array  # for each node
    graph: Graph
    is_guesswork: Array  # see `Doubt`
    #: If given, it is the latest world of this scenario again, with these mechanisms.
    refit: Refit | None = None


def usual_draws(nodes: int) -> int:
    return int(np.clip(_NODE_DRAWS // nodes, 1, _MAX_DRAWS))


def audit_worlds(doubt: Doubt, draws: int) -> Iterator[AuditWorld]:
    """Refits skip the scenarios that put everyone in one group, which may move only a few.

    "Everyone changed" and the random mix move the same people, and weigh them alike.
    """
    scm, graph = doubt.scm, doubt.graph
    resamples = int(np.clip(6 + 2 * draws, *_RESAMPLES)) if doubt.is_estimated else 0
    asked = list(interventions(graph, 1, doubt.seed, PURPOSE))
    every = interventions(graph, draws, doubt.seed, PURPOSE)
    for draw in range(draws):
        kept: list[tuple[AuditWorld, World]] = []
        for scenario, do, seed in (next(every) for _ in asked):
            world = scm.world(graph, do, seed=seed, blocked=scm.diagram.acceptable)
            moved = moved_by(do, graph)
            yield (fitted := AuditWorld(scenario, moved, world.graph(), doubt.is_guesswork(do)))
            kept += [] if scenario.is_uniform else [(fitted, world)]
        for refit in doubt.refits(range(draw, resamples, draws)):
            for fitted, world in kept:
                # On a large graph one scenario has people enough, so refits take them in turns.
                if len(graph) > _LARGE and fitted.scenario.is_mix != bool(
                    (refit.resample or 0) // 2 % 2
                ):
                    continue
                other = world.with_mechanisms(refit.mechanisms).graph()
                yield fitted._replace(graph=other, refit=refit)
