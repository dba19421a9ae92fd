"""The loss of predicting triples."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from ...common import Array
from ...scm.noise import derive_seed
from ..objective import Assessment, Goal
from .network import KnowledgeNetwork
from .problem import KnowledgeProblem
from .ranking import KnownTails, filtered_ranks, sample

#: Of the network and some positions among the problem's people.
type KnowledgePenalty = Callable[[KnowledgeNetwork, Array], Tensor]

# Every step updates whole tables. Batches grow with the graph, so that the steps need not.
_STEPS_IN_A_PASS, _SMALLEST_BATCH = 150, 512
_RIVALS = 256
_PEOPLE = 1024
_VALIDATED = 2000


class KnowledgeObjective(Goal):
    """Tell each triple's tail, or its head, from random entities, by a softmax.

    PyG's own loss has one rival for each triple, and corrupts the heads of a batch's first half and
    the tails of its second. Its `test` is unfiltered, and lets the order of entities settle ties.
    """

    def __init__(self, problem: KnowledgeProblem, penalties: Sequence[KnowledgePenalty]) -> None:
        self.triples, val = map(problem.vocabulary.both_ways, (problem.train, problem.val))
        super().__init__(len(self.triples))
        self.problem, self.penalties = problem, penalties
        self.known = KnownTails(np.r_[self.triples, val])
        self.validated = sample(val, _VALIDATED, 0)

    def loss(self, network: KnowledgeNetwork, epoch: int) -> Tensor:
        seed = derive_seed("triples", self.problem.seed, epoch)
        batch = sample(self.triples, max(_SMALLEST_BATCH, self.examples // _STEPS_IN_A_PASS), seed)
        return self.triple_loss(network, batch, seed) + self.price(network, _PEOPLE, seed)

    def triple_loss(self, network: KnowledgeNetwork, triples: Array, seed: int) -> Tensor:
        rivals = np.random.default_rng([seed, 1]).integers(network.design.entities, size=_RIVALS)
        # One look-up, since each has a gradient as large as the table.
        rows = network.raw(network.tensor(np.r_[triples[:, 0], triples[:, 2], rivals]))
        heads, tails, others = rows.split([len(triples), len(triples), _RIVALS])
        queries = network.queries(heads, network.tensor(triples[:, 1]))
        scores = [network.match_own(queries, tails)[:, None], network.match(queries, others)]
        return -torch.cat(scores, dim=1).log_softmax(dim=1)[:, 0].mean()

    def price(self, network: KnowledgeNetwork, most: int, seed: int) -> Tensor | int:
        """The penalties, on a sample of the people."""
        people = sample(np.arange(len(self.problem.people)), most, seed)
        return sum(penalty(network, people) for penalty in self.penalties)

    @torch.no_grad()
    def assess(self, network: KnowledgeNetwork) -> Assessment:
        """By the loss on validation triples, with the penalties."""
        loss, train_loss = (
            float(self.triple_loss(network, triples, 0))
            for triples in (self.validated, sample(self.triples, _VALIDATED, 0))
        )
        if not np.isfinite(loss):
            return Assessment(np.nan)
        mrr = float(np.mean(1 / filtered_ranks(network, self.validated, self.known)))
        price = float(self.price(network, 4 * _PEOPLE, 0))
        figures = {"mrr": mrr, "loss": loss, "train_loss": train_loss}
        return Assessment(-loss - price, figures=figures)
