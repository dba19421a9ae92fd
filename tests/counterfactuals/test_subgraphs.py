import functools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from torch_geometric.utils import k_hop_subgraph, subgraph

import causalgraphfair as cgf
from causalgraphfair.counterfactuals import CausalGenerator, ColumnFlip, GraphVAE, subgraphs
from causalgraphfair.graph import Features
from causalgraphfair.graph.pagerank import RESTART, top_pagerank
from causalgraphfair.nn.autoencoder import edge_loss
from tests.helpers import SPEC, edge_set, mixed_graph

ROWS = [0, 3, 239, 100, 57]


@functools.cache
def generator_for(name, directed):
    graph = mixed_graph(directed=directed)
    if name == "scm":
        return graph, CausalGenerator(cgf.SCM(SPEC).fit(graph))
    return graph, ColumnFlip(0.5, 0.1) if name == "flip" else GraphVAE(epochs=30).fit(graph)


@pytest.mark.parametrize("name", ["scm", "flip", "vae"])
@pytest.mark.parametrize(
    ("change", "top_k", "directed"),
    [("self", None, False), ("neighbors", None, True), ("both", None, False), ("both", 8, False)],
)
def test_each_subgraph_is_cut_from_its_own_whole_world(name, change, top_k, directed):
    graph, generator = generator_for(name, directed)
    batch = subgraphs(
        graph, generator, graph.ids[ROWS], change=change, do={"group": "b"}, top_k=top_k, seed=3
    )
    features = Features.fit(graph, graph.features)
    for row, data in zip(ROWS, batch.to_data_list(), strict=True):
        near = set(data.n_id.tolist() if top_k else graph.topology.adjacency[[row]].indices) - {row}
        changed = {"self": {row}, "neighbors": near, "both": near | {row}}[change]
        if not changed:
            continue
        world = generator.world(graph, {"group": "b"}, nodes=graph.ids[sorted(changed)], seed=3)
        edge_index = torch.from_numpy(np.stack(world.topology.messages()))
        nodes = data.n_id if top_k else k_hop_subgraph(row, 2, edge_index, num_nodes=len(graph))[0]
        assert data.n_id.tolist() == nodes.tolist()
        assert data.n_id[data.center_index] == row
        expected = subgraph(nodes, edge_index, num_nodes=len(graph))[0]
        assert sorted(data.n_id[data.edge_index].T.tolist()) == sorted(expected.T.tolist())
        np.testing.assert_allclose(data.x, features.transform(world)[nodes.numpy()], atol=1e-5)


def test_top_nodes_are_those_of_networkxs_pagerank():
    graph = mixed_graph()
    network = nx.from_scipy_sparse_array(graph.topology.adjacency)
    found = top_pagerank(graph.topology, np.array([0, 3, 100, 239]), 6, tolerance=1e-8)
    for node, *others in found[:3]:
        ranks = pd.Series(
            nx.pagerank(network, 1 - RESTART, {node: 1}, tol=1e-12, max_iter=500)
        ).drop(node)
        np.testing.assert_allclose(ranks[others], ranks.nlargest(5), rtol=1e-4)
    assert found[3].tolist() == [239, -1, -1, -1, -1, -1]


def test_the_sparse_edge_loss_is_the_dense_one():
    memberships = (
        torch.rand(30, 4, generator=torch.Generator().manual_seed(0), dtype=torch.float64) / 3
    )
    tied = np.triu(np.random.default_rng(0).random((30, 30)) < 0.2, 1)
    chances, pairs = 1 - torch.exp(-memberships @ memberships.T), np.triu_indices(30, 1)
    dense = torch.nn.functional.binary_cross_entropy(
        chances[pairs], torch.tensor(tied[pairs] * 1.0), reduction="sum"
    )
    torch.testing.assert_close(
        edge_loss(memberships, *map(torch.tensor, np.nonzero(tied)), False), dense
    )


def test_the_adversary_hides_the_group_and_the_decoder_puts_it_back(loans):
    def readability(vae):
        latents, group = vae.latents(loans), loans.values["gender"]
        return LogisticRegression().fit(latents, group).score(latents, group)

    vae = GraphVAE().fit(loans)
    assert readability(vae) < 0.6 < 0.7 < readability(GraphVAE(adversary=0).fit(loans))
    women, world = loans.values["gender"] == 0, vae.world(loans, {"gender": "male"})
    gap = loans.nodes["income"][~women].mean() - loans.nodes["income"][women].mean()
    assert (world.nodes["income"] - loans.nodes["income"])[women].mean() > 0.5 * gap
    assert len(world.edges) == pytest.approx(len(loans.edges), rel=0.5)
    assert len(edge_set(world) & edge_set(loans)) < 0.6 * len(loans.edges)
