"""A clamp for values that come to rest on their bound."""

import torch
from torch import Tensor


def bounded(values: Tensor, low: Tensor | float, high: Tensor | float = torch.inf) -> Tensor:
    """Like `clamp`, but a value exactly on a bound keeps its gradient, so that it can leave it.

    What `clamp` does there differs between versions of torch.
    """
    return torch.where(values < low, low, torch.where(values > high, high, values))
