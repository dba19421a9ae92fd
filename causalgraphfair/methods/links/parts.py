"""Pieces that several methods for links are made of."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ...common import Array
from ...datasets.held_out import Edges
from ...nn import Messages
from ...nn.groups import groups_read_from, memberships
from ...storage import saveable
from ...training import Network, Penalty
from ...training.links import LinkObjective, LinkProblem, LinkStep, Stage


def score_gaps(problem: LinkProblem, scores: Tensor, source: Array, target: Array) -> Tensor:
    """The variance of the mean score across kinds of pair."""
    return variance_between(scores, problem.tensor(problem.kinds_of(source, target)))


def variance_between(values: Tensor, kinds: Tensor) -> Tensor:
    """Of the kinds' means, weighted by their sizes."""
    sizes = torch.bincount(kinds).to(values)
    means = torch.zeros_like(sizes).index_add(0, kinds, values) / sizes.clamp(min=1)
    return sizes @ (means - values.mean()).square() / len(values)


def crosses(problem: LinkProblem, edges: Edges) -> Array:
    return problem.groups[edges.source] != problem.groups[edges.target]


class ExplainedByGroups(LinkObjective):
    """Training adds a term for each kind of pair, which predictions leave out.

    So the embeddings have nothing to gain from telling the groups apart.
    """

    def __init__(self, problem: LinkProblem, terms: Array, learned: bool) -> None:
        super().__init__(problem)
        self.terms = nn.Parameter(torch.from_numpy(terms).float(), requires_grad=learned)

    def logits(self, step: LinkStep) -> Tensor:
        kinds = [
            self.problem.kinds_of(step.edges.source, t) for t in (step.edges.target, step.others)
        ]
        return step.logits + self.terms[self.problem.tensor(np.stack(kinds))]


@saveable
@dataclass(frozen=True)
class Filters(Stage):
    """A small network for each sensitive column. Items pass unfiltered."""

    columns: tuple[str, ...]

    def build(self, width: int) -> nn.Module:
        return FilterBank(self.columns, width)


class FilterBank(nn.Module):
    """The mean of the filters that are `active`."""

    active: Tensor

    def __init__(self, columns: tuple[str, ...], width: int) -> None:
        super().__init__()
        self.columns = columns
        self.filters = nn.ModuleList(
            nn.Sequential(nn.Linear(width, 2 * width), nn.ELU(), nn.Linear(2 * width, width))
            for _ in columns
        )
        self.register_buffer("active", torch.ones(len(columns)))
        self.drawn: Tensor | None = None  # those of a step of training

    def forward(self, embedding: Tensor, messages: Messages, is_item: Tensor) -> Tensor:
        active = self.drawn if self.training and self.drawn is not None else self.active
        filtered = torch.stack([one(embedding) for one in self.filters], dim=2) @ active
        return torch.where(is_item, embedding, filtered / active.sum())


class FilterAdversaries(Penalty):
    """Each step draws some of the filters, whose columns no adversary should then read.

    Args:
        around: The weight of adversaries that read the mean embedding of a person's neighbours.
    """

    def __init__(self, problem: LinkProblem, weight: float, around: float = 0.0) -> None:
        super().__init__()
        self.weight, self.around, graph = weight, around, problem.graph
        codes = [
            np.nan_to_num(graph.values[name], nan=-1).astype(np.int64) for name in graph.sensitive
        ]
        self.members = [memberships(some, int(some.max()) + 1, problem.device) for some in codes]

    def prepare(self, network: Network) -> None:
        bank = bank_of(network)
        drawn = torch.rand_like(bank.active)
        bank.drawn = ((drawn < 0.5) | (drawn == drawn.min())).float()

    def forward(self, step: LinkStep) -> Tensor:
        bank, views = step.scorer.encoder.stage, [(1.0, step.embedding)]
        assert isinstance(bank, FilterBank)
        if self.around:
            views.append((self.around, step.scorer.messages.mean(step.embedding)))
        reads = [
            sum(w * groups_read_from(torch.cat([z, z.square()], dim=1), members) for w, z in views)
            for members in self.members
        ]
        active = bank.drawn if self.training and bank.drawn is not None else bank.active
        return self.weight * torch.stack(reads) @ active  # type: ignore[arg-type]


def bank_of(network: Network) -> FilterBank:
    if not isinstance(bank := getattr(network.encoder, "stage", None), FilterBank):
        raise ValueError("This model was trained without filters.")
    return bank
