"""FairGAT (Kose and Shen 2023): fix the share of attention that goes to the other group."""

import contextlib
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse
from torch import Tensor

from ...nn import GAT, Messages, SparseOperator
from ...nn.constraints import normalized_spectra
from ...nn.layers import GATLayer
from ...nn.standardize import Standardize
from ...storage import saveable
from ...training import Design, Network, Problem, Reader
from ..base import Method
from ..needs import Needs
from ..parts import sizes_of


@dataclass
class FairGAT(Method):
    """Attention across groups has the total that cancels their gap, on normalised weights.

    Args:
        most_across: The largest such total.
        spread: What each layer's values are rescaled to.
    """

    name = "fairgat"
    shares = ("most_across",)
    needs = Needs.TWO_GROUPS | Needs.EDGES
    knob = "spread"
    takes_batches = False

    most_across: float = 0.75
    spread: float = 0.5

    def reader(self, problem: Problem) -> Reader:
        return replace(problem.reader, grouping=problem.grouping)

    def design(self, problem: Problem) -> Design:
        has_other = np.diff(_by_side(problem.view.messages)[1].pattern.indptr) > 0
        reached = sum(has_other[problem.groups == group].mean() for group in (0, 1))
        return FairAttention(float(min(self.most_across, 1 / max(reached, 1e-9))), self.spread)

    def constraints(self, network: Network) -> contextlib.AbstractContextManager[None]:
        return normalized_spectra(network)


@saveable
@dataclass(frozen=True)
class FairAttention(Design):
    across: float
    spread: float

    def apply(self, network: Network, reader: Reader) -> None:
        encoder = network.encoder = GAT(*sizes_of(network, FairGAT.name, GAT))
        encoder.build(reader.features.width, lambda *widths: FairGATLayer(*widths, design=self))
        encoder.is_local = False


class FairGATLayer(GATLayer):
    def __init__(self, in_channels: int, out_channels: int, *, design: FairAttention) -> None:
        super().__init__(in_channels, out_channels)
        self.design, self.statistics = design, Standardize(out_channels)

    def forward(self, x: Tensor, messages: Messages) -> Tensor:
        x, (within, across) = self.lin(x), _by_side(messages)
        x = x * (self.design.spread / self.statistics(x)[1])
        share = self.design.across * (across.starts.diff() > 0)[:, None].to(x)
        return self.attend(x, x, within).lerp(self.attend(x, x, across), share) + self.bias


def _by_side(messages: Messages) -> list[SparseOperator]:
    """The messages from a node's own group, itself included, and those from the other."""

    def make() -> list[SparseOperator]:
        assert messages.groups is not None
        entries = messages.topology.looped.tocoo()
        own, other = messages.groups[entries.row], messages.groups[entries.col]
        crosses = (own != other) & (own >= 0) & (other >= 0)
        sides = [(entries.data[s], (entries.row[s], entries.col[s])) for s in (~crosses, crosses)]
        return [
            SparseOperator(scipy.sparse.csr_array(side, entries.shape), messages.device)
            for side in sides
        ]

    return messages.once("by side", make)
