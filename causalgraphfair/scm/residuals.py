"""What is left of continuous columns once their parents' effects are taken out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..common import Array
from ..graph import Column, Graph
from ..storage import saveable
from .inputs import Inputs
from .mechanisms import Linear
from .noise import Noise
from .observed import Observed
from .scm import SCM
from .variables import Latent, Variable

_OUTLIER = 6.0


@saveable
@dataclass(frozen=True, eq=False)
class Residuals:
    """The noise of the features that a sensitive column drives by a `Linear` mechanism.

    It is the same in all of the SCM's worlds. A latent's effect is too, so it is left in.
    """

    mechanisms: list[tuple[str, Linear]]
    columns: dict[str, Column]

    @classmethod
    def of(cls, scms: list[SCM], graph: Graph) -> "Residuals":
        mechanisms = [
            (name, mechanism)
            for scm in scms
            for name, mechanism in scm.mechanisms.items()
            if isinstance(mechanism, Linear) and name != graph.target
            if name in scm.diagram.descendants_of(graph.sensitive)
        ]
        columns = {name: column for scm in scms for name, column in scm.columns.items()}
        columns.pop(graph.target or "", None)
        return cls(mechanisms, columns)

    def transform(self, graph: Graph, among: Graph) -> Array:
        """With the nodes of `graph`, and the summaries of neighbours of `among`."""
        own, around = Observed(graph, self.columns), Observed(among, self.columns)
        return self.compute(
            lambda name: (own if isinstance(name, str) else around)[name], len(graph)
        )

    def compute(self, value_of: Callable[[Variable], Array], size: int) -> Array:
        """One column for each mechanism, from the values of `size` nodes. Missing is 0."""
        result = np.empty((size, len(self.mechanisms)), np.float32)
        unused = Noise(0, np.zeros(size, np.uint64))
        for index, (name, mechanism) in enumerate(self.mechanisms):
            parents = {
                parent: np.zeros(size) if isinstance(parent, Latent) else value_of(parent)
                for parent in mechanism.parents
            }
            noise = mechanism.abduct(Inputs(parents, self.columns, size), value_of(name), unused)
            # A column that its parents determine has rounding error where its noise would be.
            is_noisy = mechanism.shape[0] > 1e-6
            result[:, index] = np.nan_to_num(np.clip(noise, -_OUTLIER, _OUTLIER)) * is_noisy
        return result
