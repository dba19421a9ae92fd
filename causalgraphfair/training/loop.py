"""The training loop."""

import copy
import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from tqdm.auto import tqdm

from .objective import Assessment, Goal

_OWN_PRIOR = 10.0  # of the straight path from a node's features to the head
_PRIOR_GROWTH = 3
_OVERFITTING = 2e-3


@dataclass(frozen=True)
class Schedule:
    """How the loop runs. Lengths are in epochs, each one step on the whole graph.

    Args:
        slowdown: From about here on, the learning rate falls as 1 / epoch.
        prior: Weight decay is this over the number of training labels, as a prior's would be.
            It grows, up to `max_prior`, whenever validation loss rises as training loss falls.
        averaging: Checkpoints are a moving average of the weights over about this long.
        patience: How long to go on after the last gain of `min_gain`.
    """

    learning_rate: float = 0.01
    slowdown: float = 250
    prior: float = 10.0
    max_prior: float = 60.0
    averaging: int = 20
    assess_every: int = 10
    patience: int = 100
    min_gain: float = 5e-4
    max_epochs: int = 2000


def fit(
    network: nn.Module,
    objective: Goal,
    schedule: Schedule,
    epochs: int | None,
    progress: bool | None,
) -> tuple[Assessment, list[dict[str, float]]]:
    """Train in place, and end at the best checkpoint. Gives its assessment, and the history."""
    optimizer = _Optimizer(network, objective, schedule)
    averaged = copy.deepcopy(network).eval()
    network.train()
    best, state, history = Assessment(-math.inf, -1), averaged, list[dict[str, float]]()
    last_gain, gain_mark = 0, best.standing
    last = epochs or schedule.max_epochs
    hidden = None if progress is None else not progress
    with tqdm(total=epochs, desc="Training", unit="epoch", disable=hidden, leave=False) as bar:
        for epoch in range(1, last + 1):
            optimizer.step(objective.loss(network, epoch), epoch)
            _follow(averaged, network, max(1 / schedule.averaging, 5 / (4 + epoch)))
            bar.update()
            if epoch % schedule.assess_every and epoch < last:
                continue
            found = objective.assess(averaged)
            if math.isnan(found.merit):
                raise ValueError(f"Training diverged by epoch {epoch}. Lower the learning rate.")
            found.figures["epoch"] = epoch
            history.append(found.figures)
            optimizer.watch(history)
            bar.set_postfix(found.figures, refresh=False)
            if found.standing > best.standing:
                best, state = found, copy.deepcopy(averaged)
            if (found.rank, found.merit - schedule.min_gain) > gain_mark:
                last_gain, gain_mark = epoch, found.standing
            if epochs is None and found.settled and epoch - last_gain >= schedule.patience:
                break
    _follow(network, state, share=1)
    network.eval()
    return best, history


class _Optimizer:
    """Adam, with the schedule's learning rate and weight decay."""

    def __init__(self, network: nn.Module, objective: Goal, schedule: Schedule) -> None:
        self.schedule, self.labels = schedule, objective.examples
        own = {weight for name, weight in network.named_parameters() if name == "own.weight"}
        rest = [p for p in (*network.parameters(), *objective.parameters()) if p not in own]
        groups: list[dict[str, Any]] = [
            {
                "params": [p for p in rest if p.ndim > 1],
                "weight_decay": schedule.prior / self.labels,
            },
            {"params": list(own), "weight_decay": _OWN_PRIOR / self.labels},
            {"params": [p for p in rest if p.ndim <= 1]},
        ]
        self.adam = torch.optim.Adam(groups, schedule.learning_rate, fused=True)

    def step(self, loss: torch.Tensor, epoch: int) -> None:
        for group in self.adam.param_groups:
            group["lr"] = self.schedule.learning_rate / math.hypot(
                1, epoch / self.schedule.slowdown
            )
        self.adam.zero_grad()
        loss.backward()
        self.adam.step()

    def watch(self, history: list[dict[str, float]]) -> None:
        if len(history) > 1:
            val, train = (history[-1][key] - history[-2][key] for key in ("loss", "train_loss"))
            if train < 0 and val > _OVERFITTING:
                group, most = self.adam.param_groups[0], self.schedule.max_prior / self.labels
                group["weight_decay"] = min(group["weight_decay"] * _PRIOR_GROWTH, most)


@torch.no_grad()
def _follow(averaged: nn.Module, network: nn.Module, share: float) -> None:
    for slow, fast in zip(averaged.parameters(), network.parameters(), strict=True):
        slow.lerp_(fast, share)
    for slow_buffer, buffer in zip(averaged.buffers(), network.buffers(), strict=True):
        slow_buffer.copy_(buffer)
