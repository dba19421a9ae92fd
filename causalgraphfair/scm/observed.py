"""The observed value of every variable of a diagram."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..common import Array
from ..graph import Column, Graph
from .inputs import Inputs
from .variables import EDGES, Latent, Neighbors, Variable
from .wild import is_wild

_USUAL = 0.2  # of a group


@dataclass(eq=False)
class Observed:
    """A graph in the codes of `columns`. Each variable is worked out when first asked for."""

    graph: Graph
    columns: Mapping[str, Column]
    latents: Mapping[Latent, Array] = field(default_factory=dict)
    memo: dict[Any, Any] = field(default_factory=dict)  # nothing here depends on `latents`

    def __getitem__(self, variable: Variable) -> Any:
        if isinstance(variable, Latent):
            return self.latents[variable]
        if variable not in self.memo:
            self.memo[variable] = self._find(variable)
        return self.memo[variable]

    def given(self, latents: Mapping[Latent, Array]) -> "Observed":
        return replace(self, latents=latents)

    def inputs(self, parents: tuple[Variable, ...]) -> Inputs:
        inputs = self.memo.get(parents)
        if inputs is None or any(inputs.values[p] is not self[p] for p in parents):
            values = {parent: self[parent] for parent in parents}
            inputs = self.memo[parents] = Inputs(values, self.columns, len(self.graph))
        return inputs

    def for_fitting(self, name: str) -> Array:
        """A column with the test labels hidden."""
        is_label = name == self.graph.target
        return np.where(self.graph.mask("test"), np.nan, self[name]) if is_label else self[name]

    def wild(self, variable: Variable) -> Array:
        """The nodes whose value is too far from all others to learn from."""
        if (is_wild, variable) not in self.memo:
            found = np.zeros(len(self.graph), bool)
            if isinstance(variable, Neighbors):
                found = np.any([is_wild(part) for part in self[variable].T], axis=0)
            elif isinstance(variable, str) and self.columns[variable].is_numeric:
                found = is_wild(self.for_fitting(variable))
            self.memo[is_wild, variable] = found & ~self._usual_for_a_group(found)
        return self.memo[is_wild, variable]

    def _usual_for_a_group(self, is_far: Array) -> Array:
        """Far values that a small group or category shares are an effect, and a large one."""
        usual, graph = np.zeros(len(is_far), bool), self.graph
        for name in graph.features if is_far.any() else ():
            if not graph.columns[name].is_numeric:
                codes = np.nan_to_num(graph.values[name], nan=-1).astype(np.intp) + 1
                far, sizes = np.bincount(codes, is_far), np.bincount(codes)
                usual |= ((far >= _USUAL * sizes) & ((far > 2) | (name in graph.sensitive)))[codes]
        return usual

    def _find(self, variable: str | Neighbors) -> Any:
        if isinstance(variable, Neighbors):
            name = variable.column
            return variable.summarize(self.columns[name], self[name], self[EDGES])
        if variable == EDGES:
            return self.graph.topology
        return self.graph.encoded_as(self.columns[variable])
