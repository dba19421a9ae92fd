"""Our method for links: a person's top ten stay the same in their own counterfactual world."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ...common import Array
from ...counterfactuals import EVERYONE_CHANGED, CausalGenerator, scenarios
from ...counterfactuals.scenarios import column_sets
from ...graph.subgraphs import focus_keys
from ...graph.variants import Overrides
from ...nn.blocks import Block
from ...scm import SCM
from ...scm.noise import derive_seed
from ...training import Assessment, Network
from ...training.links import LinkObjective, LinkProblem, LinkStep
from ...training.links.changes import Seen, changed_shares, popularity_lift
from ...training.links.objective import scorer_of
from ...training.links.scorer import Scorer, known_to
from ...training.objective import BROKEN
from ...training.reach import embed_locally, hops_of
from .base import ALL_TASKS, LinkMethod

DEFAULT_LIST_BUDGET = 0.1

_PEOPLE, _CANDIDATES = 128, 512  # in a step
_CHECKED = 200
_STRENGTHS, _GAIN = (0.3, 100.0), 0.35
_AIM, _SAFE = 0.6, 0.8  # as shares of the budget


@dataclass
class SteadyLists(LinkMethod):
    """What `Counterfactual` is for these tasks. Its `list_budget` is `flip_budget` here."""

    name = "counterfactual"
    tasks = ALL_TASKS
    uses_scm = True

    flip_budget: float = DEFAULT_LIST_BUDGET
    strength: float | None = None

    def objective(self, problem: LinkProblem) -> LinkObjective:
        return ListConsistency(problem, self.flip_budget, self.strength)


class OwnWorlds:
    """Some people, each in the world in which they alone have other values of some `columns`."""

    def __init__(
        self, problem: LinkProblem, scm: SCM, columns: Sequence[str], count: int, seed: int
    ) -> None:
        graph, features, self.problem = problem.graph, problem.reader.features, problem
        known = problem.people[graph.has_group[problem.people]]
        count = min(count, scm.affordable_variants(graph, list(graph.sensitive)))
        self.rows = np.sort(np.random.default_rng(seed).permutation(known)[:count])
        self.focus, changed = (
            focus_keys(graph.topology, self.rows),
            scenarios(graph, seed)[EVERYONE_CHANGED],
        )
        do = {name: changed[name] for name in columns}
        self.lift = partial(popularity_lift, graph=graph, scm=scm, do=do, rows=self.rows)
        variants = CausalGenerator(scm).variants(graph, do, self.focus, seed)
        keys = variants.changed_keys(graph.features)
        values = features.compute(lambda column: variants.at(column, keys))
        self.changed, self.rewiring = Overrides(keys, values), variants.rewiring
        position = partial(_node_of, len(graph))
        self.ties = Block(
            self.rewiring, self.focus, np.arange(len(graph)), position, problem.device
        )

    def embedding(self, scorer: Scorer, hops: int) -> Tensor:
        view, encoder = self.problem.view, scorer.encoder
        assert encoder.encoder is not None
        where = (self.focus, self.rewiring, self.problem.device, self.changed)
        return encoder.combined(
            embed_locally(encoder.encoder, hops, view, *where), self.ties, scorer.rows
        )

    def changed_share(self, scorer: Scorer, hops: int) -> float:
        """Of their lists, their predicted links or their ratings, whichever is most."""
        observed = self.problem.graph.topology.outgoing[self.rows]
        known = known_to(self.rows, observed, self.ties.plain.pattern)
        before = Seen(scorer, self.rows, scorer.embedding[self.rows])
        after = Seen(scorer, self.rows, self.embedding(scorer, hops), self.lift(scorer))
        shares = changed_shares(before, after, self.problem.candidates, known)
        return max(float(np.nan_to_num(some).mean()) for some in shares.values())


class ListConsistency(LinkObjective):
    """The edge loss, plus how far a person's scores move, in units of their spread."""

    remembered = ("strength",)

    def __init__(self, problem: LinkProblem, budget: float, strength: float | None) -> None:
        super().__init__(problem)
        self.budget, self.is_fixed = budget, strength is not None
        self.strength = _STRENGTHS[0] if strength is None else strength
        seed = derive_seed("lists", problem.seed, "val")
        self.cases = list(itertools.product(problem.scms, column_sets(problem.graph)))
        self.checks = [OwnWorlds(problem, *case, _CHECKED, seed) for case in self.cases]
        self.hops: int | None = None

    def main_loss(self, step: LinkStep, network: Network, epoch: int) -> Tensor:
        problem, seed = self.problem, derive_seed("lists", self.problem.seed, epoch)
        # New worlds at each step, or the tables would learn a pool of them by heart.
        worlds = OwnWorlds(problem, *self.cases[epoch % len(self.cases)], _PEOPLE, seed)
        candidates = np.random.default_rng(seed).choice(problem.candidates, _CANDIDATES)
        movement = self.movement(scorer_of(network, problem.view), worlds, candidates)
        return self.edge_loss(step) + self.strength * movement

    def movement(self, scorer: Scorer, worlds: OwnWorlds, candidates: Array) -> Tensor:
        own, other = scorer.embedding[worlds.rows], worlds.embedding(scorer, self._hops(scorer))
        some = self.problem.tensor(candidates)
        before, after = (scorer.ranking(queries, some) for queries in (own, other))
        shift = after - before + worlds.lift(scorer)[:, None]
        moved = (shift.square().mean(dim=1) + 1e-8) / (before.var(dim=1) + 1e-6)
        if scorer.encoder.design.ratings is not None:
            moved = moved + scorer.tastes(other - own, some).square().mean(dim=1)
        return moved.sqrt().mean()

    @torch.no_grad()
    def movements(self, network: Network) -> Array:
        scorer = scorer_of(network, self.problem.view)
        steps = [
            c.embedding(scorer, self._hops(scorer)) - scorer.embedding[c.rows] for c in self.checks
        ]
        return torch.cat(steps).cpu().numpy().astype(float)

    @torch.no_grad()
    def assess(self, network: Network) -> Assessment:
        found, scorer = super().assess(network), scorer_of(network, self.problem.view)
        if math.isnan(found.merit):
            return found
        changed = max(check.changed_share(scorer, self._hops(scorer)) for check in self.checks)
        found.figures.update(list_flip_rate=changed, strength=self.strength)
        if self.is_fixed:
            some = self.problem.candidates[:: 1 + len(self.problem.candidates) // _CANDIDATES]
            moved = max(float(self.movement(scorer, check, some)) for check in self.checks)
            return replace(found, merit=found.merit - self.strength * moved)
        excess = np.clip(math.log(max(changed, 1e-6) / (_AIM * self.budget)), -1, 1)
        self.strength = min(self.strength * math.exp(_GAIN * excess), _STRENGTHS[1])
        if changed > _SAFE * self.budget:
            return Assessment(-changed, BROKEN, found.figures, self.strength == _STRENGTHS[1])
        return found

    def shortfall(self, kept: Assessment) -> str | None:
        if kept.rank != BROKEN:
            return None
        return (
            f"Training ended before the list budget of {self.budget:.0%} was safely met: "
            f"{kept.figures['list_flip_rate']:.0%} of the places change. Train for more epochs."
        )

    def _hops(self, scorer: Scorer) -> int:
        if self.hops is None:
            encoder, view = scorer.encoder.encoder, self.problem.view
            assert encoder is not None
            self.hops = hops_of(
                encoder, view.x.shape[1], view.messages.topology.directed, view.x.device
            )
        return self.hops


def _node_of(size: int, keys: Array) -> Array:
    return keys % size
