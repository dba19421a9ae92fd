"""Counterfactual subgraphs: each node's surroundings, had it or its neighbours been different."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from ..common import Array, unknown
from ..graph import Features, Graph
from ..graph.keys import distinct
from ..graph.subgraphs import Subgraphs, focus_keys, ranked_keys
from ..scm import SCM
from ..scm.interventions import for_every_node, rows_of
from ..training import Model
from .changes import neighbors_of
from .generators import CausalGenerator, Generator
from .scenarios import EVERYONE_CHANGED, scenarios

if TYPE_CHECKING:
    from torch_geometric.data import Batch

_CHANGES = ("self", "neighbors", "both", "none")


def subgraphs(
    graph: Graph,
    generator: Generator | SCM,
    nodes: Any,
    *,
    change: str = "self",
    do: Mapping[str, Any] | None = None,
    hops: int = 2,
    top_k: int | None = None,
    model: Model | None = None,
    seed: int = 0,
) -> "Batch":
    """One counterfactual subgraph for each node, as a PyG `Batch`.

    Besides `x` and `edge_index`, it has `n_id`, each node's row in `graph`, and `center_index`.

    Args:
        generator: A fitted SCM, `ColumnFlip` or `GraphVAE`.
        change: "self", "neighbors", "both" or "none". With `top_k`, the neighbours are all the
            other nodes of the subgraph.
        do: What the changed nodes become; by default, another group.
        hops: Take the nodes within this distance, on the counterfactual edges.
        top_k: Instead, take this many by personalised PageRank, on the observed edges.
        model: Scale `x` as this model does; by default as `graph.to_pyg()` does.
    """
    from torch_geometric.data import Batch, Data

    if change not in _CHANGES:
        raise unknown("change", change, _CHANGES)
    rows = rows_of(graph, nodes)
    if not len(rows) or hops < 0 or (top_k is not None and top_k < 1):
        raise ValueError("Subgraphs need at least one node, hops from 0 and top_k from 1.")
    do = scenarios(graph, seed)[EVERYONE_CHANGED] if do is None else do
    do = for_every_node(do, graph, rows if change == "self" else np.arange(len(graph)))
    features = Features.fit(graph, graph.features) if model is None else model.reader.features
    generator = CausalGenerator(generator) if isinstance(generator, SCM) else generator
    found, x = changed_subgraphs(graph, generator, features, rows, change, do, hops, top_k, seed)
    starts = np.searchsorted(found.keys, np.arange(len(rows) + 1) * len(graph))
    edges = np.stack(found.union.messages())
    edge_starts = np.searchsorted(edges[1], starts)
    return Batch.from_data_list(
        [
            Data(
                x=torch.from_numpy(x[start:end]),
                edge_index=torch.from_numpy(edges[:, edge_starts[v] : edge_starts[v + 1]] - start),
                n_id=torch.from_numpy(found.keys[start:end] % len(graph)),
                center_index=torch.tensor([found.centers[v] - start]),
            )
            for v, (start, end) in enumerate(zip(starts[:-1], starts[1:], strict=True))  # noqa: RUF007
        ]
    )


def changed_subgraphs(
    graph: Graph,
    generator: Generator,
    features: Features,
    rows: Array,
    change: str,
    do: Mapping[str, Any],
    hops: int,
    top_k: int | None,
    seed: int,
) -> tuple[Subgraphs, Array]:
    """The subgraphs as one graph, and its feature matrix."""
    focus = focus_keys(graph.topology, rows)
    ranked = None if top_k is None else ranked_keys(graph.topology, rows, top_k)
    around = neighbors_of(graph.topology, focus) if ranked is None else np.setdiff1d(ranked, focus)
    chosen = [focus[:0], *[focus] * (change in ("self", "both"))]
    chosen += [around] * (change in ("neighbors", "both"))
    variants = generator.variants(graph, do, distinct(np.concatenate(chosen)), seed)
    if ranked is None:
        found = Subgraphs.by_hops(variants.rewiring, focus, hops, induced=True)
    else:
        found = Subgraphs.among(variants.rewiring, ranked, focus, ranked)
    return found, features.compute(lambda column: variants.at(column, found.keys))
