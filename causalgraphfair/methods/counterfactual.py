"""Our method: give each node the same output in all of the SCM's worlds."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..common import Array
from ..counterfactuals import CausalGenerator
from ..counterfactuals.flips import (
    DEFAULT_FLIP_BUDGET,
    allowed_rate,
    check_budget,
    flip_rate,
    moved_by,
)
from ..counterfactuals.scenarios import interventions
from ..graph.tasks import NODES
from ..scm import SCM
from ..scm.residuals import Residuals
from ..training import Assessment, Network, Objective, Problem, Reader, View
from ..training.objective import BROKEN, DEGENERATE, MARGINAL, SOUND
from .base import Method
from .links.base import own_schedule
from .links.counterfactual import DEFAULT_LIST_BUDGET, SteadyLists
from .recipe import Recipe

_POOL_NODES = 100_000  # small graphs get more draws of each scenario
_POOL_WIDTH = 64  # and wide ones fewer
_DRAWS = (2, 8)

# The penalty. Lengths are in standard deviations of the outputs.
_QUADRATIC_BELOW = 0.02
_NEAR_DECISION = 0.35
_LEAST_WEIGHT = 0.12

# The estimate of the flip rate.
_BLUR = 0.25
_BLURRED_NODES = 4000
_LEAST_FLIPS_PER_SHIFT = 0.05
_SAFETY = 1.1
_BARE_SAFETY = 0.25
_ENOUGH_NODES = 2000  # with fewer, the bare rate is too noisy to carry a margin

# The controller, and the choice of a checkpoint.
_STRENGTHS = (0.2, 300.0)
_GAIN = 0.1
# Far from the budget it hurries, or the network settles into reading what it must unlearn.
_FAR, _GAIN_WHEN_FAR = 15, 0.4
_AIM = 0.1  # as a share of the budget
_PRICE_OF_BUDGET = 0.02  # in merit
_IN_VAIN = 5  # times the strength
_WORTH_WAITING = 0.004


@dataclass
class Counterfactual(Method):
    """Consistency across the SCM's worlds, at a strength that it sets itself.

    Args:
        flip_budget: The largest graph flip rate to accept on the validation nodes.
        strength: Weigh consistency by this instead, whatever the flip rate, as for tracing a front.
        list_budget: For links and recommendations, the share of a person's top ten that may change.
    """

    name = "counterfactual"
    uses_scm = True

    flip_budget: float = DEFAULT_FLIP_BUDGET
    strength: float | None = None
    list_budget: float = DEFAULT_LIST_BUDGET

    def for_task(self, task: str) -> Recipe:
        if task == NODES:
            return self
        return SteadyLists(self.list_budget, self.strength, **own_schedule(self))

    def __post_init__(self) -> None:
        check_budget(self.flip_budget)
        check_budget(self.list_budget)
        if self.strength is not None and not 0 <= self.strength < math.inf:
            raise ValueError(f"strength must be a number from 0, not {self.strength}.")

    def reader(self, problem: Problem) -> Reader:
        if not {problem.graph.columns[name] for name in problem.graph.sensitive}.issubset(
            problem.reader.features.scalers
        ):
            return problem.reader  # combined with "unaware", which residuals would go against
        # An encoder would need far more nodes to learn to undo curved effects to within 1%.
        return replace(problem.reader, residuals=Residuals.of(problem.scms, problem.graph))

    def objective(self, problem: Problem, network: Network) -> Objective:
        if self.strength is None:
            return Consistency(problem, self.flip_budget)
        return FixedConsistency(problem, self.flip_budget, self.strength)


class _World(NamedTuple):
    subject: str  # the columns that it changes
    view: View
    moved: Array  # among the checked nodes


class Consistency(Objective):
    """The label loss, plus how far outputs move between the observed graph and one world."""

    remembered = ("strength", "best_merit", "least_risk", "strength_then")

    def __init__(self, problem: Problem, budget: float) -> None:
        super().__init__(problem)
        # So many nodes cannot be learned by heart, so one draw serves validation too.
        is_large = len(problem.graph) > _POOL_NODES
        room = _POOL_NODES * min(1, _POOL_WIDTH / problem.reader.features.width)
        draws = 1 if is_large else int(np.clip(room // len(problem.graph), *_DRAWS))
        self.has_group = np.flatnonzero(problem.graph.has_group[problem.val])
        if not len(self.has_group):
            raise ValueError("No validation node has a sensitive value. Check the split.")
        self.checked = problem.batch_of(problem.val[self.has_group])
        pools = [self._worlds(scm, draws, "train") for scm in problem.scms]
        self.pool = [world.view for worlds in zip(*pools, strict=True) for world in worlds]
        self.checks: dict[tuple[SCM, str], list[_World]] = {}
        for scm, pool in zip(problem.scms, pools, strict=True):
            for world in pool if is_large else self._worlds(scm, draws // 2, "val"):
                self.checks.setdefault((scm, world.subject), []).append(world)
        self.budget, self.strength, self.best_merit = budget, _STRENGTHS[0], -math.inf
        self.least_risk, self.strength_then = math.inf, math.inf  # of the marginal checkpoints

    def loss(self, network: Network, epoch: int) -> Tensor:
        # Validation and test nodes stay out, so that their flip rates hold for new people too.
        problem, batch = self.problem, self.problem.batch(epoch, with_unlabelled=True)
        views = (problem.view, self.pool[epoch % len(self.pool)])
        outputs, others = (problem.outputs(network, view, batch) for view in views)
        return problem.label_loss(outputs, batch) + self.strength * self.penalty(outputs, others)

    def penalty(self, outputs: Tensor, others: Tensor) -> Tensor:
        # In units of the outputs' spread, shrinking towards a constant gains nothing.
        spread = outputs.std(dim=0, correction=0) + 1e-3
        shift = (outputs - others) / spread
        size = nn.functional.smooth_l1_loss(
            shift, 0 * shift.detach(), reduction="none", beta=_QUADRATIC_BELOW
        )
        with torch.no_grad():
            margin = self.problem.task.margin(outputs, others) / spread.mean()
            near = torch.exp(-((margin / _NEAR_DECISION) ** 2) / 2)
            weight = _LEAST_WEIGHT + (1 - _LEAST_WEIGHT) * near / (near.mean() + 0.02)
        return (weight * size.mean(dim=1)).mean()

    def assess(self, network: Network) -> Assessment:
        outputs = self.assessed_outputs(network)
        utility, own = self.assess_utility(outputs), outputs[self.has_group]
        # Of rival diagrams and of several sensitive columns, the worst one counts.
        bare, risk = np.max(
            [self._flip_rates(network, own, worlds) for worlds in self.checks.values()], axis=0
        )
        figures = utility.figures | {"flip_rate": bare, "strength": self.strength}
        budget = self._allowed(outputs)
        excess = math.log(max(risk, 1e-12) / (_AIM * budget))
        is_far = bare > _FAR * budget and len(own) >= _ENOUGH_NODES
        gain = _GAIN_WHEN_FAR if is_far else _GAIN
        self.strength = min(self.strength * math.exp(gain * np.clip(excess, -1, 1)), _STRENGTHS[1])
        is_spent = self.strength == _STRENGTHS[1]
        margin = 1 + _BARE_SAFETY * min(len(own) / _ENOUGH_NODES, 1)
        if (worst := max(risk, margin * bare)) > budget:
            is_marginal = bare <= budget and utility.rank == SOUND
            if is_marginal and worst < self.least_risk:
                self.least_risk, self.strength_then = worst, self.strength
            # If much more strength did no better, yet more would only make the model constant.
            is_spent |= self.strength > _IN_VAIN * self.strength_then
            return Assessment(-worst, MARGINAL if is_marginal else BROKEN, figures, is_spent)
        # The SCM is only an estimate, so budget is not spent for a trifle of utility.
        merit = utility.merit - _PRICE_OF_BUDGET * risk / budget
        self.best_merit = max(self.best_merit, merit)
        could_gain = risk > 2 * _AIM * budget and utility.merit > self.best_merit + _WORTH_WAITING
        return Assessment(merit, utility.rank, figures, settled=is_spent or not could_gain)

    def shortfall(self, kept: Assessment) -> str | None:
        if kept.rank in (BROKEN, MARGINAL):
            return (
                f"Training ended before the flip budget of {self.budget:.2%} was safely met: "
                f"{kept.figures['flip_rate']:.2%} of validation decisions flip. Train for more "
                "epochs, or with more nodes."
            )
        if kept.rank == DEGENERATE:
            return "Within the flip budget, the model gives nearly everyone the same answer."
        return None

    def _allowed(self, outputs: Array) -> float:
        task, labels = self.problem.task, self.problem.labels[self.problem.assessed.rows]
        if not np.isfinite(outputs).all():
            return self.budget
        # A degenerate checkpoint is set aside anyway, and must not make the budget vanish.
        variety, share = task.variety(outputs, labels), task.rarer_share(outputs)
        return self.budget if variety < 1 or not share else allowed_rate(self.budget, share)

    def _flip_rates(
        self, network: Network, own: Array, worlds: list[_World]
    ) -> tuple[float, float]:
        """The bare flip rate, and a steadier one that is never 0 while scores still move.

        Only the few nodes at the decision boundary can flip, so picking checkpoints by the bare
        rate would pick lucky ones. The steadier rate blurs that boundary.
        """
        task, moved = self.problem.task, [world.moved for world in worlds]
        others = [self.problem.predictions(network, w.view, self.checked) for w in worlds]
        bare = flip_rate([task.flipped(own, other) for other in others], moved)
        spread = own.std(axis=0) + 1e-6
        copies = max(1, _BLURRED_NODES // len(own))
        blur = _BLUR * spread * np.random.default_rng(0).normal(size=(copies, *own.shape))
        blurred = [np.concatenate(outputs + blur) for outputs in (own, *others)]
        flipped = [task.flipped(blurred[0], other).reshape(copies, -1) for other in blurred[1:]]
        flips = flip_rate([some.mean(axis=0) for some in flipped], moved)
        shift = flip_rate([(np.abs(own - other) / spread).mean(axis=1) for other in others], moved)
        return float(bare), _SAFETY * float(max(flips, _LEAST_FLIPS_PER_SHIFT * shift))

    def _worlds(self, scm: SCM, draws: int, purpose: str) -> list[_World]:
        problem, generator, graph = self.problem, CausalGenerator(scm), self.problem.graph
        return [
            _World(
                scenario.subject,
                problem.view_of(partial(generator.world, graph, do, seed=seed)),
                moved_by(do, graph)[self.checked.rows],
            )
            for scenario, do, seed in interventions(graph, draws, problem.seed, purpose)
        ]


class FixedConsistency(Consistency):
    """Keeps the checkpoint at which its own loss is least on the validation nodes."""

    def __init__(self, problem: Problem, budget: float, strength: float) -> None:
        super().__init__(problem, budget)
        self.strength = strength

    @torch.no_grad()
    def assess(self, network: Network) -> Assessment:
        problem, figures = self.problem, self.assess_utility(self.assessed_outputs(network)).figures
        views = [problem.view, *(w.view for worlds in self.checks.values() for w in worlds)]
        own, *others = (problem.outputs(network, view, self.checked) for view in views)
        penalty = np.mean([float(self.penalty(own, other)) for other in others])
        return Assessment(-figures.get("loss", math.nan) - self.strength * penalty, figures=figures)

    def shortfall(self, kept: Assessment) -> None:
        return None
