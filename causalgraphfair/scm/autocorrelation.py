"""Whether neighbours are more alike in some number than strangers are: Moran's test."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ..common import Array
from ..graph import Topology
from .likeness import Difference

_FEWEST_EDGES, _MOST_EDGES = 50, 50_000


class TieSample(NamedTuple):
    """Some of the edges, with their ends as positions in `rows`."""

    rows: Array
    source: Array
    target: Array
    degree: float  # the mean, in the whole graph

    @classmethod
    def of(cls, topology: Topology, seed: int) -> "TieSample":
        source, target = topology.proper_edges
        if topology.directed:  # a pair that is tied both ways counts once
            source, target = Topology.of_pairs(topology.size, source, target).proper_edges
        kept = np.random.default_rng(seed).random(len(source)) * len(source) < _MOST_EDGES
        rows, ends = np.unique(np.r_[source[kept], target[kept]], return_inverse=True)
        first, second = ends.reshape(2, -1)
        return cls(rows, first, second, 2 * len(source) / topology.size)

    def likeness(self, values: Array) -> Difference:
        """Of the values of `rows`. Its size is about their correlation with neighbours' means."""
        if len(self.source) < _FEWEST_EDGES or not values.std():
            return Difference()
        values = (values - values.mean()) / values.std()
        products = values[self.source] * values[self.target]
        spread = np.sqrt(max(float(products @ products), len(products)))
        size = min(abs(products.mean()) * np.sqrt(max(self.degree, 1)), 1)
        return Difference(float(2 * ndtr(-abs(products.sum()) / spread)), float(size))
