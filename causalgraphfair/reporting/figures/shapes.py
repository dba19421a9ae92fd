"""Whether a counterfactual graph is shaped like the observed one.

A random mix of the groups should be, since it keeps their shares. It also moves many ties, which
swapping two like groups does not.
"""

import warnings

import numpy as np
import pandas as pd

from ... import metrics
from ...counterfactuals.scenarios import RANDOM_MIX
from ...graph import Graph, Topology
from ..figure import Section
from ..subject import sensitive_table

type Shape = dict[str, float]

_WEDGES, _MOST_EDGES = 20_000, 100_000
_CLUSTERED, _KEPT_SHARE = 0.05, 0.7  # of transitivity


def shape_of(graph: Graph) -> Shape:
    topology, generator = graph.topology, np.random.default_rng(0)
    chosen = generator.choice(len(topology), min(len(topology), _MOST_EDGES), replace=False)
    edges = np.column_stack([topology.source[chosen], topology.target[chosen]])
    groups = sensitive_table(graph)
    with warnings.catch_warnings(action="ignore", category=metrics.UndefinedMetricWarning):
        # A group without edges adds nothing to the sum.
        terms = metrics.modularity_by_group(
            edges, sensitive_features=groups, directed=topology.directed
        )
    return {
        "mean_degree": float(topology.degree.mean()),
        "degree_spread": float(topology.degree.std()),
        "transitivity": _transitivity(topology, generator),
        "modularity": float(terms.sum()),
    }


def shapes(observed: Shape, world: Shape) -> Section:
    table = pd.DataFrame({"observed": observed, RANDOM_MIX: world}).T
    section = Section(tables={"by_world": table})
    before, after = observed["transitivity"], world["transitivity"]
    if before > _CLUSTERED and after < _KEPT_SHARE * before:
        section.notes.append(
            f"The transitivity is {before:.2f} in the observed graph, but {after:.2f} in the "
            "worlds: their new ties ignore who knows whom already. A model that reads the graph "
            "may then flip more than it truly would. Add the columns that decide who meets whom "
            "as parents of EDGES."
        )
    return section


def _transitivity(topology: Topology, generator: np.random.Generator) -> float:
    """How often two neighbours of one node are tied, in a sample of all such pairs."""
    matrix, degree = topology.adjacency, topology.degree.astype(np.int64)
    if not (wedges := degree * (degree - 1)).any():
        return np.nan
    centre = generator.choice(topology.size, _WEDGES, p=wedges / wedges.sum())
    first = generator.integers(degree[centre])
    second = (first + generator.integers(1, degree[centre])) % degree[centre]
    one, other = matrix.indices[matrix.indptr[centre] + np.stack([first, second])]
    is_proper = (one != centre) & (other != centre)  # a self-loop makes no neighbour
    is_closed = topology.contains(topology.keys_of(one, other))[is_proper]
    return float(is_closed.mean()) if is_closed.size else np.nan
