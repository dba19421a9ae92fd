"""What the loop minimises, and how it judges a checkpoint. Methods extend `Objective`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from ..common import Array
from .network import Network
from .penalty import Penalty, Step
from .problem import Problem

#: The ranks of a checkpoint. A broken one does not keep its method's promise, and a marginal one
#: keeps it with no room for chance.
BROKEN, DEGENERATE, MARGINAL, SOUND = range(4)
_WEIGHT_OF_LOSS = 0.2
_PRICE_OF_SAMENESS = 0.03


@dataclass(frozen=True)
class Assessment:
    """A checkpoint on the validation nodes. The loop keeps the one of the best `standing`."""

    merit: float
    rank: int = SOUND
    figures: dict[str, float] = field(default_factory=dict)
    settled: bool = True  # False asks the loop to go on, though nothing has improved

    @property
    def standing(self) -> tuple[int, float]:
        return self.rank, self.merit


class Goal(nn.Module, ABC):
    """Anything that the loop can train. Parameters that it holds are trained with the network."""

    #: Attributes that change as it trains, which a checkpoint must keep.
    remembered: tuple[str, ...] = ()

    def __init__(self, examples: int) -> None:
        super().__init__()
        self.examples = examples

    @abstractmethod
    def loss(self, network: Any, epoch: int) -> Tensor: ...

    @abstractmethod
    def assess(self, network: Any) -> Assessment: ...

    def forward(self, network: Any, epoch: int) -> Tensor:
        """All that a step minimises."""
        return self.loss(network, epoch)

    def judge(self, network: Any) -> Assessment:
        """The last word on a checkpoint."""
        return self.assess(network)

    def shortfall(self, kept: Assessment) -> str | None:
        """What to warn of, if the checkpoint that was kept breaks the method's promise."""
        return None


class Objective(Goal):
    """The label loss. Whatever a subclass makes of that, the `penalties` are added to it."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(len(problem.train))
        self.problem, self.penalties = problem, nn.ModuleList()

    def forward(self, network: Network, epoch: int) -> Tensor:
        if not self.penalties:
            return self.loss(network, epoch)
        for penalty in self.penalties:
            cast(Penalty, penalty).prepare(network)
        step = Step(self.problem, network, self.problem.batch(epoch, with_unlabelled=True))
        with self.problem.feed.one_step():
            return self.loss(network, epoch) + sum(penalty(step) for penalty in self.penalties)

    @torch.no_grad()
    def judge(self, network: Network) -> Assessment:
        network.measure(self.problem.view)
        if not self.penalties:
            return self.assess(network)
        step = Step(self.problem, network, self.problem.validation)
        with self.problem.feed.one_step():
            found = self.assess(network)
            price = sum(float(penalty(step)) for penalty in self.penalties.eval())
        self.penalties.train()
        return replace(found, merit=found.merit - price, figures=found.figures | {"penalty": price})

    def loss(self, network: Network, epoch: int) -> Tensor:
        problem, batch = self.problem, self.problem.batch(epoch)
        return problem.label_loss(problem.outputs(network, problem.view, batch), batch)

    def assess(self, network: Network) -> Assessment:
        return self.assess_utility(self.assessed_outputs(network))

    def assessed_outputs(self, network: Network) -> Array:
        """Those of the validation nodes, and then of training nodes."""
        return self.problem.predictions(network, self.problem.view, self.problem.assessed)

    def assess_utility(self, outputs: Array) -> Assessment:
        problem, val = self.problem, slice(len(self.problem.val))
        task, labels = problem.task, problem.labels[problem.assessed.rows]
        losses = task.losses(torch.from_numpy(outputs), torch.from_numpy(labels).float()).numpy()
        if problem.weights is not None:
            losses = losses * problem.weights[problem.assessed.rows]
        loss, train_loss = float(losses[val].mean()), float(losses[val.stop :].mean())
        if not np.isfinite(outputs).all():
            return Assessment(np.nan)
        utility = task.utility(outputs[val], labels[val])
        # AUC alone would accept an early model that ranks well but decides badly.
        merit = float(np.nan_to_num(utility)) - _WEIGHT_OF_LOSS * loss
        variety = task.variety(outputs, labels)
        # A model that is nearly degenerate here may well be so on other nodes.
        merit -= _PRICE_OF_SAMENESS * float(np.clip(2 - variety, 0, 1))
        rank = DEGENERATE if variety < 1 else SOUND
        return Assessment(merit, rank, {"utility": utility, "loss": loss, "train_loss": train_loss})

    def assess_by_loss(self, network: Network, loss: Tensor) -> Assessment:
        """For methods that keep the checkpoint with their own least validation loss."""
        return replace(self.assess_utility(self.assessed_outputs(network)), merit=-float(loss))
