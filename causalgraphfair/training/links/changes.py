"""How far some people's lists and predicted ratings differ between two worlds."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from ...common import Array
from ...graph import Graph
from ...nn.groups import averaging, memberships
from ...scm import EDGES, SCM
from ...scm.likeness import cuts_of, groups_by
from ..task import REGRESSION_TOLERANCE
from .scorer import Scorer

LIST_LENGTH = 10
_LEAST_CHOICE = 4  # candidates for each place, or any two lists would be much the same
_RATED = 500


class Seen(NamedTuple):
    """A world's scorer, some people's rows, and their embeddings in it."""

    scorer: Scorer
    rows: Array
    people: Tensor
    lift: Tensor | float = 0.0  # see `popularity_lift`

    @property
    def own_term(self) -> Tensor:
        """What turns their rankings into the logits of `predict_links`."""
        encoder = self.scorer.encoder
        own = (self.scorer.popularity[self.rows] + self.lift)[:, None]
        return encoder.level + own * (not encoder.design.directed)


def popularity_lift(
    scorer: Scorer, graph: Graph, scm: SCM, do: Mapping[str, Array], rows: Array
) -> Tensor:
    """How much more popular some people would be in their new groups, which `do` has for all.

    A model remembers each person's popularity, so no world changes it. Left at that, a group's
    advantage in every predicted link would pass for fair.
    """
    popularity = scorer.popularity
    lift = popularity.new_zeros(len(rows))
    if scorer.encoder.design.directed or any(EDGES in path for path in scm.diagram.acceptable):
        return lift
    for name, values in do.items():
        column = graph.columns[name]
        cuts = cuts_of(column, graph.values[name])
        old, new = (groups_by(cuts, v) for v in (graph.values[name], column.encode(values[rows])))
        means = averaging(memberships(old, len(cuts) + 2, popularity.device)) @ popularity
        lift = lift + means[new] - means[old[rows]]
    return lift


@torch.no_grad()
def changed_shares(
    before: Seen, after: Seen, candidates: Array, known: scipy.sparse.csr_array
) -> dict[str, Array]:
    """For each person: of the places in their list, of their predicted links, and of any ratings.

    A list leaves out the `known`. It is shorter where few remain, and NaN where none can differ.
    """
    first, second = (
        seen.scorer.lists(seen.people, candidates, known, _LEAST_CHOICE * LIST_LENGTH)
        for seen in (before, after)
    )
    choice = (first >= 0).sum(axis=1)
    length = np.maximum(choice // _LEAST_CHOICE, 1)
    listed = np.arange(first.shape[1]) < length[:, None]
    stays = (first[:, :, None] == second[:, None, :]) & listed[:, :, None] & listed[:, None, :]
    found = {"list": np.where(choice > 1, 1 - stays.sum(axis=(1, 2)) / length, np.nan)}
    items = torch.from_numpy(candidates[:: 1 + len(candidates) // _RATED]).to(after.people.device)
    old, new = (seen.scorer.ranking(seen.people, items) + seen.own_term for seen in (before, after))
    found["link"] = ((old > 0) != (new > 0)).float().mean(dim=1).cpu().numpy()
    if before.scorer.encoder.design.ratings is not None:
        old, new = (seen.scorer.tastes(seen.people, items) for seen in (before, after))
        found["rating"] = (
            ((new - old).abs() > REGRESSION_TOLERANCE).float().mean(dim=1).cpu().numpy()
        )
    return found
