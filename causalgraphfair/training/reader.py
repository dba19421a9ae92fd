"""A graph in the form that a network reads."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from ..common import Array
from ..graph import Features, Graph
from ..nn import Messages
from ..scm.residuals import Residuals
from ..storage import saveable


@dataclass(frozen=True, eq=False)
class View:
    x: Tensor
    messages: Messages
    own: Tensor | None = None  # what the head reads besides the embedding


@saveable
@dataclass(frozen=True, eq=False)
class Reader:
    """With `residuals`, the head also reads each node's own features, or else their residuals."""

    features: Features
    residuals: Residuals | None = None

    @property
    def own_width(self) -> int:
        return 0 if self.residuals is None else len(self._kept) + len(self.residuals.mechanisms)

    def view(self, graph: Graph, device: torch.device, among: Graph | None = None) -> View:
        """With `among`, the head sees each node as if its neighbours were that graph's."""
        x, own = torch.from_numpy(self.features.transform(graph)).to(device), None
        if self.residuals is not None:
            own = self.own(x, self.residuals.transform(graph, among or graph))
        return View(x, Messages(graph.topology, device, constant=x), own)

    def own(self, x: Tensor, residuals: Array) -> Tensor:
        return torch.cat([x[:, self._kept], torch.from_numpy(residuals).to(x.device)], dim=1)

    @cached_property
    def _kept(self) -> list[int]:
        replaced = {name for name, _ in self.residuals.mechanisms} if self.residuals else set()
        names = [c.name for c, scaler in self.features.scalers.items() for _ in range(scaler.width)]
        return [index for index, name in enumerate(names) if name not in replaced]
