"""Message-passing layers. Their weights have the names of PyG's, and load into those."""

from collections.abc import Callable
from typing import ClassVar

import torch
from torch import Tensor, nn

from .bounds import bounded
from .messages import Messages
from .sparse import SparseOperator


class Layer(nn.Module):
    #: How it combines neighbours: one of `Messages.AGGREGATES`, "attention" or "none".
    aggregate: ClassVar[str]

    @property
    def inputs(self) -> list[nn.Linear]:
        """The linear maps that read the layer's input."""
        return [module for module in self.modules() if isinstance(module, nn.Linear)]


class GCNLayer(Layer):
    aggregate = "normalized"

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.lin = nn.Linear(in_channels, out_channels, bias=False)
        self.bias = nn.Parameter(torch.zeros(out_channels))
        nn.init.xavier_uniform_(self.lin.weight)

    def forward(self, x: Tensor, messages: Messages) -> Tensor:
        return in_cheaper_order(messages.normalized, self.lin, self.bias, x, messages)


class SAGELayer(Layer):
    aggregate = "mean"

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.lin_l = nn.Linear(in_channels, out_channels)
        self.lin_r = nn.Linear(in_channels, out_channels, bias=False)

    def forward(self, x: Tensor, messages: Messages) -> Tensor:
        around = in_cheaper_order(messages.mean, self.lin_l, self.lin_l.bias, x, messages)
        return torch.addmm(around, messages.own(x), self.lin_r.weight.T)


class GINLayer(Layer):
    aggregate = "sum"

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        # Sums grow with the degree; without the norm, dense graphs do not train.
        self.nn = nn.Sequential(
            nn.Linear(in_channels, out_channels),
            nn.LayerNorm(out_channels),
            nn.ReLU(),
            nn.Linear(out_channels, out_channels),
        )

    @property
    def inputs(self) -> list[torch.nn.Linear]:
        return super().inputs[:1]

    def forward(self, x: Tensor, messages: Messages) -> Tensor:
        return self.nn(messages.own(x) + messages.sum(x))


class GATLayer(Layer):
    """One attention head."""

    aggregate = "attention"

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.lin = nn.Linear(in_channels, out_channels, bias=False)
        self.att_src = nn.Parameter(torch.empty(1, 1, out_channels))
        self.att_dst = nn.Parameter(torch.empty(1, 1, out_channels))
        self.bias = nn.Parameter(torch.zeros(out_channels))
        for weight in (self.lin.weight, self.att_src[0], self.att_dst[0]):
            nn.init.xavier_uniform_(weight)

    def forward(self, x: Tensor, messages: Messages) -> Tensor:
        x = self.lin(x)
        return self.attend(x, messages.own(x), messages.looped) + self.bias

    def attend(
        self, x: Tensor, own: Tensor, operator: SparseOperator, factors: Tensor | None = None
    ) -> Tensor:
        """The mean of each receiver's senders by attention, whose scores `factors` multiply."""
        sent, received = x @ self.att_src[0, 0], own @ self.att_dst[0, 0]
        scores = sent.index_select(0, operator.columns) + received.index_select(0, operator.rows)
        scores = nn.functional.leaky_relu(scores, 0.2)
        scores = scores if factors is None else scores * factors
        largest = torch.segment_reduce(scores.detach(), "max", offsets=operator.starts, unsafe=True)
        weights = (scores - largest.index_select(0, operator.rows)).exp()
        # The largest weight is 1, so only a node without senders has a total below that.
        return operator.weighted(weights, x) / bounded(operator.totals(weights), 1)


class DenseLayer(nn.Linear, Layer):
    aggregate = "none"

    def forward(self, x: Tensor, messages: Messages) -> Tensor:  # type: ignore[override]
        return super().forward(messages.own(x))


def in_cheaper_order(
    aggregate: Callable[[Tensor], Tensor],
    linear: nn.Linear,
    bias: Tensor,
    x: Tensor,
    messages: Messages,
) -> Tensor:
    """Aggregating and a linear map commute, so aggregate whichever side is narrower, or kept."""
    if messages.is_constant(x) or linear.in_features <= linear.out_features:
        return nn.functional.linear(aggregate(x), linear.weight, bias)
    return aggregate(x @ linear.weight.T) + bias
