"""What the loop minimises, and how it judges a checkpoint. Methods extend `Objective`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..common import Array
from ..graph import Graph
from ..scm import SCM
from .network import Network
from .reader import Reader, View
from .task import Task

#: The ranks of a checkpoint. A broken one does not keep its method's promise.
BROKEN, DEGENERATE, SOUND = range(3)
_WEIGHT_OF_LOSS = 0.2
_PRICE_OF_SAMENESS = 0.03


@dataclass(eq=False)
class Problem:
    """Everything that training may know. `labels` is missing outside training and validation."""

    graph: Graph
    scms: list[SCM]  # empty for a method that uses none
    task: Task
    reader: Reader
    device: torch.device
    seed: int

    def __post_init__(self) -> None:
        labels = self.task.labels(self.graph)
        train, val = (self.graph.mask(part) & ~np.isnan(labels) for part in ("train", "val"))
        if not val.any():
            order = np.random.default_rng(self.seed).permutation(np.flatnonzero(train))
            held = order[np.argsort(labels[order], kind="stable")][1::4]
            train[held], val[held] = False, True
        if not train.any():
            raise ValueError("No labelled node is in the 'train' part. Check the split.")
        self.train, self.val = np.flatnonzero(train), np.flatnonzero(val)
        self.labels = np.where(train | val, labels, np.nan)
        self.view = self.view_of(self.graph)

    def view_of(self, graph: Graph) -> View:
        return self.reader.view(graph, self.device)

    def tensor(self, values: Array) -> Tensor:
        tensor = torch.from_numpy(values)
        return (tensor.float() if tensor.is_floating_point() else tensor).to(self.device)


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

    def __init__(self, examples: int) -> None:
        super().__init__()
        self.examples = examples

    @abstractmethod
    def loss(self, network: Any, epoch: int) -> Tensor: ...

    @abstractmethod
    def assess(self, network: Any) -> Assessment: ...


class Objective(Goal):
    """The label loss."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(len(problem.train))
        self.problem = problem
        self.train_rows = problem.tensor(problem.train)
        self.train_labels = problem.tensor(problem.labels[problem.train])

    def loss(self, network: Network, epoch: int) -> Tensor:
        return self.label_loss(network(self.problem.view))

    def label_loss(self, outputs: Tensor) -> Tensor:
        return self.problem.task.loss(outputs.index_select(0, self.train_rows), self.train_labels)

    def assess(self, network: Network) -> Assessment:
        return self.assess_utility(network.outputs(self.problem.view))

    def assess_utility(self, outputs: Array) -> Assessment:
        problem = self.problem
        task, labels = problem.task, problem.labels
        loss, train_loss = (
            float(
                task.loss(torch.from_numpy(outputs[rows]), torch.from_numpy(labels[rows]).float())
            )
            for rows in (problem.val, problem.train)
        )
        if not np.isfinite(outputs).all():
            return Assessment(np.nan)
        utility = task.utility(outputs[problem.val], labels[problem.val])
        # AUC alone would accept an early model that ranks well but decides badly.
        merit = float(np.nan_to_num(utility)) - _WEIGHT_OF_LOSS * loss
        labelled = np.r_[problem.train, problem.val]
        variety = task.variety(outputs[labelled], labels[labelled])
        # A model that is nearly degenerate here may well be so on other nodes.
        merit -= _PRICE_OF_SAMENESS * float(np.clip(2 - variety, 0, 1))
        rank = DEGENERATE if variety < 1 else SOUND
        return Assessment(merit, rank, {"utility": utility, "loss": loss, "train_loss": train_loss})

    def assess_by_loss(self, network: Network, loss: Tensor) -> Assessment:
        """For methods that keep the checkpoint with their own least validation loss."""
        return replace(self.assess_utility(network.outputs(self.problem.view)), merit=-float(loss))

    def shortfall(self, kept: Assessment) -> str | None:
        """What to warn of, if the checkpoint that was kept breaks the method's promise."""
        return None
