"""A graph in the form that a network reads."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..common import Array
from ..graph import Features, Graph, Topology
from ..graph.subgraphs import Subgraphs, focus_keys, ranked_keys
from ..graph.variants import Rewiring
from ..nn import Messages
from ..nn.blocks import Centered
from ..scm.residuals import Residuals
from ..storage import saveable


@dataclass(frozen=True, eq=False)
class View:
    x: Tensor
    messages: Messages
    own: Tensor | None = None  # what the head reads besides the embedding

    @classmethod
    def of_subgraphs(cls, parts: list[tuple[Subgraphs, Array]], device: torch.device) -> "View":
        """Subgraphs with their features, as one graph whose outputs are those of the centres."""
        starts = np.cumsum([0, *(len(x) for _, x in parts)])
        source, target, centers = (
            np.concatenate([array + start for array, start in zip(arrays, starts, strict=False)])
            for arrays in zip(
                *((p.union.source, p.union.target, p.centers) for p, _ in parts), strict=True
            )
        )
        x = torch.from_numpy(np.concatenate([x for _, x in parts])).to(device)
        return cls(x, Centered(Topology(len(x), source, target, directed=True), centers, x))


@saveable
@dataclass(frozen=True, eq=False)
class Reader:
    """With `residuals`, the head also reads each node's own features, or else their residuals."""

    features: Features
    residuals: Residuals | None = None
    top_k: int | None = None  # if set, each node is read in its own subgraph of this size

    @property
    def own_width(self) -> int:
        return 0 if self.residuals is None else len(self._kept) + len(self.residuals.mechanisms)

    def view(self, graph: Graph, device: torch.device, among: Graph | None = None) -> View:
        """With `among`, the head sees each node as if its neighbours were that graph's."""
        if self.top_k is not None:
            topology, nodes = graph.topology, np.arange(len(graph))
            keys, focus = ranked_keys(topology, nodes, self.top_k), focus_keys(topology, nodes)
            found = Subgraphs.among(Rewiring(topology), keys, focus, keys)
            return View.of_subgraphs(
                [(found, self.features.transform(graph)[keys % len(graph)])], device
            )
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
