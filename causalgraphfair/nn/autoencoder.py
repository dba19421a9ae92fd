"""GEAR's variational graph autoencoder, with an edge decoder that never visits all pairs."""

import torch
from torch import Tensor, nn

from .layers import GCNLayer
from .messages import Messages

_COMMUNITIES = 8


class GraphAutoencoder(nn.Module):
    """Encodes the features and edges; decodes them from the latents and the sensitive columns.

    Two nodes are tied with probability 1 - exp(-u · v), for their non-negative memberships u and v
    of a few communities. The sum of u · v over all pairs is a product of two sums.
    """

    def __init__(self, features: int, sensitive: int, width: int, density: float) -> None:
        super().__init__()
        self.hidden, self.moments = (
            GCNLayer(features, width),
            nn.Linear(width + features, 2 * width),
        )
        self.to_features = nn.Linear(width + sensitive, features)
        self.to_memberships = nn.Linear(width + sensitive, _COMMUNITIES)
        self.unit = (density / _COMMUNITIES) ** 0.5

    def encode(self, x: Tensor, messages: Messages) -> tuple[Tensor, Tensor]:
        """The latents' means and log spreads."""
        hidden = nn.functional.elu(self.hidden(x, messages))
        mean, log_spread = self.moments(torch.cat([hidden, x], dim=1)).chunk(2, dim=1)
        return mean, log_spread.clamp(-6, 2)

    def decode(self, latents: Tensor, sensitive: Tensor) -> tuple[Tensor, Tensor]:
        """The features, and the memberships."""
        both = torch.cat([latents, sensitive], dim=1)
        return self.to_features(both), nn.functional.softplus(self.to_memberships(both)) * self.unit


def edge_loss(memberships: Tensor, source: Tensor, target: Tensor, directed: bool) -> Tensor:
    """The negative log-likelihood of exactly these edges, none of them a self-loop."""
    rate = (memberships.index_select(0, source) * memberships.index_select(0, target)).sum(dim=1)
    all_pairs = (memberships.sum(dim=0).square().sum() - memberships.square().sum()) / (
        2 - directed
    )
    return all_pairs - (rate + torch.log(1e-12 - torch.expm1(-rate))).sum()
