"""FairVGNN (Wang et al. 2022): mask the features that leak the group, and clamp their weights."""

import contextlib
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from ...nn.bounds import bounded
from ...nn.constraints import frozen_afterwards
from ...nn.groups import groups_read_from
from ...training import Network, Penalty, Problem, Step
from ..base import Method
from ..needs import Needs
from ..parts import built_in


@dataclass
class FairVGNN(Method):
    """Random masks learn to fool a discriminator, and weights are clamped by their column's mask.

    A mask acts on the first layer's weights, and at prediction it is its mean. The discriminator is
    linear, and solved exactly at each step. A step draws one mask, where the authors average over
    ten.

    Args:
        adversary: The weight of what the discriminator reads from the embedding.
        keeping: The weight of keeping the columns.
        clamp: The largest weight on a column that is never masked.
    """

    name = "fairvgnn"
    needs = Needs.GROUPS
    knob = "adversary"

    adversary: float = 1.0
    keeping: float = 0.1
    clamp: float = 0.3

    def penalties(self, problem: Problem, network: Network) -> list[Penalty]:
        return [Masking(self)]

    def constraints(self, network: Network) -> contextlib.AbstractContextManager[None]:
        layers = _first_layers(network)
        mask = Mask(layers[0].in_features, self.clamp).to(network.device)
        for layer in layers:
            parametrize.register_parametrization(layer, "weight", mask)
        return frozen_afterwards(layers)


class Mask(nn.Module):
    noise: Tensor

    def __init__(self, width: int, clamp: float) -> None:
        super().__init__()
        self.logits, self.clamp, self.learns = nn.Parameter(torch.ones(width)), clamp, False
        self.register_buffer("noise", torch.zeros(width))

    def clamped(self, weight: Tensor) -> Tensor:
        bound = self.clamp * self.logits.detach().sigmoid()
        return bounded(weight, -bound, bound)

    def forward(self, weight: Tensor) -> Tensor:
        logits = self.logits if self.learns else self.logits.detach()
        return self.clamped(weight) * (logits + self.noise * self.training).sigmoid()


class Masking(Penalty):
    def __init__(self, method: FairVGNN) -> None:
        super().__init__()
        self.method = method

    @torch.no_grad()
    def prepare(self, network: Network) -> None:
        mask = _mask_of(network)
        for chain in (layer.parametrizations.weight for layer in _first_layers(network)):
            if chain[0] is mask:  # past the clamp, a weight would get no gradient
                chain.original.copy_(mask.clamped(chain.original))
        mask.noise.uniform_().logit_(1e-6)  # the difference of two Gumbel draws

    def forward(self, step: Step) -> Tensor:
        """A pass of its own, since the labels must not move the masks."""
        mask = _mask_of(step.network)
        mask.learns = True
        with step.problem.feed.one_step():
            read = groups_read_from(
                Step(step.problem, step.network, step.batch).embedding, step.members
            )
        mask.learns = False
        masked = (1 - mask.logits.sigmoid()).square().mean()
        return self.method.adversary * read + self.method.keeping * masked


def _mask_of(network: Network) -> Mask:
    return next(module for module in network.modules() if isinstance(module, Mask))


def _first_layers(network: Network) -> list[Any]:
    first: Any = built_in(network, FairVGNN.name).convs[0]
    return first.inputs
