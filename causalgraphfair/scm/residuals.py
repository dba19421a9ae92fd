"""What is left of continuous columns once their parents' effects are taken out."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..common import Array
from ..graph import Column, Graph
from ..storage import saveable
from .fitting import groups_among, rows_to_fit
from .inputs import Inputs
from .mechanisms import Linear, Mechanism, Peers, Ranked
from .mechanisms.forms import following_shapes
from .mechanisms.ranked import noise_of
from .mechanisms.recorded import Recorded
from .mechanisms.selection import select_invertible
from .noise import Noise
from .observed import Observed
from .scm import SCM
from .variables import Latent, Variable

_OUTLIER = 6.0
_SIMULATED, _TRIED = 30_000, 200  # rows


@saveable
@dataclass(frozen=True, eq=False)
class Residuals:
    """The noise of the features that a sensitive column drives by an invertible mechanism.

    It is the same in all of the SCM's worlds. A latent's effect is too, so it is left in.
    """

    mechanisms: list[tuple[str, Linear | Ranked | Peers]]
    columns: dict[str, Column]

    @classmethod
    def of(cls, scms: list[SCM], graph: Graph) -> "Residuals":
        mechanisms = [
            (name, mechanism)
            for scm in scms
            for name in scm.diagram.descendants_of(graph.sensitive)
            if isinstance(name, str) and name != graph.target
            if (mechanism := _invertible(scm, name, graph)) is not None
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
            inner: Mechanism = mechanism
            while isinstance(inner, Ranked | Peers):
                inner = inner.inner
            assert isinstance(inner, Linear)
            result[:, index] = np.nan_to_num(np.clip(noise, -_OUTLIER, _OUTLIER)) * inner.has_noise
        return result


def _invertible(scm: SCM, name: str, graph: Graph) -> Linear | Ranked | Peers | None:
    """The column's mechanism, if a value reveals its noise."""
    mechanism, parents = scm.mechanisms[name], scm.diagram.parents[name]
    if isinstance(mechanism, Recorded):
        mechanism = copy.copy(mechanism.inner)
        mechanism.parents = parents
    if isinstance(mechanism, Ranked):
        return mechanism if isinstance(mechanism.inner, Linear) else None
    if isinstance(mechanism, Linear | Peers):
        return mechanism
    if not isinstance(mechanism, Mechanism) or not scm.columns[name].is_numeric:
        return None
    observed = scm.world(graph, {}).observed
    inputs, values = rows_to_fit(observed, name, parents)
    few = np.arange(0, len(values), 1 + len(values) // _TRIED)
    tried = inputs.take(few), values[few]
    again = mechanism.abduct(*tried, Noise(1, few.astype(np.uint64)))
    if np.ptp(values) == 0 or not np.allclose(noise_of(mechanism, *tried), again, atol=1e-6):
        return None
    return _imitation(
        mechanism, inputs, values, observed.columns[name], groups_among(scm.diagram, name, observed)
    )


def _imitation(
    mechanism: Mechanism, inputs: Inputs, values: Array, column: Column, groups: list[str]
) -> Linear | Ranked | None:
    """A saved model holds no code, so it keeps a close fit to many rows that the code simulates."""
    generator = np.random.default_rng(0)
    donors, rows = (
        generator.permutation(len(values))[: _SIMULATED // 10],
        generator.integers(len(values), size=_SIMULATED),
    )
    noise = generator.choice(noise_of(mechanism, inputs.take(donors), values[donors]), _SIMULATED)
    parents = inputs.take(rows)
    simulated = mechanism.predict(parents, noise)
    if not np.isfinite(simulated).all() or np.ptp(simulated) == 0:
        return None
    fitted = select_invertible(parents, simulated, column).fit(parents, simulated, column)
    found = following_shapes(fitted, parents, simulated, column, groups)
    assert isinstance(found, Linear | Ranked)
    found.parents = inputs.parents
    return found
