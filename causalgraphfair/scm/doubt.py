"""Other mechanisms that the data allow just as well: of another sample, or of another form."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..common import Array
from ..graph import Graph
from .edges import EdgeMechanism
from .fitting import Mechanisms, groups_among, refit_mechanisms, rows_to_fit
from .likeness import joint_groups
from .mechanisms import Mechanism
from .mechanisms.forms import rival_form
from .noise import derive_seed
from .scm import SCM
from .variables import EDGES

FORMS = ("chosen", "rival")
_RESAMPLED, _OF_THE_SMALLEST_GROUP = 3000, 200
_LARGEST_GROUPS, _TINY_GROUP = 8, 15


class Refit(NamedTuple):
    form: str
    resample: int | None  # None if it is fitted to all nodes
    scale: float  # see `Doubt`
    mechanisms: Mechanisms


@dataclass(eq=False)
class Doubt:
    """Refits the mechanisms that an intervention on the sensitive columns reaches.

    A large graph is resampled to fewer nodes, which is quicker and magnifies the error. Whatever
    a resample changes must then be multiplied by `scale`.
    """

    scm: SCM
    graph: Graph
    seed: int

    def __post_init__(self) -> None:
        graph, diagram = self.graph, self.scm.diagram
        self.observed = self.scm.world(graph, {}, seed=self.seed).observed
        reached = [
            name for name in diagram.columns_reached(graph.sensitive) if name != graph.target
        ]
        self.chosen = {name: self.scm.mechanisms[name] for name in reached}
        codes = joint_groups(graph, graph.sensitive)
        sizes = np.unique(codes, return_counts=True)[1]
        self.members = np.split(np.argsort(codes, kind="stable"), sizes.cumsum()[:-1])
        stated = np.unique(codes[graph.has_group], return_counts=True)[1]
        smallest = np.sort(stated)[-_LARGEST_GROUPS:].min(initial=len(graph))
        self.share = min(max(_RESAMPLED / len(graph), _OF_THE_SMALLEST_GROUP / smallest), 1)
        self.scale = float(np.sqrt(self.share))

    def is_guesswork(self, do: Mapping[str, Array]) -> Array:
        """For each node, whether it leaves or joins a group too small for resampling to judge."""
        found = np.zeros(len(self.graph), bool)
        for name in do if self.is_estimated else ():
            column, values = self.graph.columns[name], self.graph.values[name]
            if not column.is_numeric:
                sizes = np.bincount(values[~np.isnan(values)].astype(np.intp))
                if len(tiny := np.flatnonzero((sizes > 0) & (sizes < _TINY_GROUP))):
                    found |= np.isin(values, tiny) | np.isin(column.encode(do[name]), tiny)
        return found

    @property
    def is_estimated(self) -> bool:
        """Hand-written equations and rules owe nothing to the sample."""
        return any(mechanism.is_estimated for mechanism in self.chosen.values())

    def refits(self, resamples: range) -> Iterator[Refit]:
        """With the first, each form is also fitted to all nodes, if resamples have fewer."""
        if self.share < 1 and 0 in resamples:
            for form in FORMS[self.scm.is_fitted_to(self.graph) :]:
                yield Refit(
                    form, None, self.scale, self._refitted(form, np.arange(len(self.graph)))
                )
        yield from map(self._resample, resamples)

    def _resample(self, index: int) -> Refit:
        """The forms take turns. Each group keeps its share of the nodes."""
        generator = np.random.default_rng(derive_seed("doubt", self.seed, index))
        rows = np.concatenate(
            [generator.choice(some, max(round(self.share * len(some)), 1)) for some in self.members]
        )
        form = FORMS[index % len(FORMS)]
        mechanisms = self._refitted(form, rows)
        if isinstance(edges := self.chosen.get(EDGES), EdgeMechanism):
            inputs = self.observed.inputs(self.scm.diagram.parents[EDGES])
            counts = generator.poisson(1.0, len(self.graph))
            mechanisms[EDGES] = edges.resampled(inputs, self.graph.topology, counts, 1 / self.scale)
        return Refit(form, index, self.scale, mechanisms)

    @cached_property
    def rival(self) -> Mechanisms:
        found, diagram = dict(self.chosen), self.scm.diagram
        for name, mechanism in self.chosen.items():
            if isinstance(mechanism, Mechanism):
                rows = rows_to_fit(self.observed, name, diagram.parents[name], mechanism)
                groups = groups_among(diagram, name, self.observed)
                found[name] = rival_form(mechanism, *rows, groups)
        return found

    def _refitted(self, form: str, rows: Array) -> Mechanisms:
        forms = self.chosen if form == "chosen" else self.rival
        refitted = refit_mechanisms(self.scm.diagram, forms, self.observed, rows, self.chosen)
        return self.scm.mechanisms | refitted
