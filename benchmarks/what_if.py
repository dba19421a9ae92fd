"""Changing each node alone on Bail, against one PyG pass per node; and one question, by size."""

import torch
import torch_geometric.nn as pyg
from epoch import OnPyG
from timing import median_seconds, show_ratio

import causalgraphfair as cgf


def each_node(name: str, layer: type) -> None:
    graph = cgf.datasets.bail(published=True)
    scm, data = cgf.SCM.default(graph), graph.to_pyg()
    model = cgf.train(graph, method="plain", encoder=name, epochs=10, progress=False)
    baseline = torch.no_grad()(OnPyG(layer, data.num_features).eval())
    jobs = {
        "ours": lambda: cgf.what_if_each(model, graph, scm, do={"WHITE": lambda white: 1 - white}),
        "PyG": lambda: baseline(data.x, data.edge_index),
    }
    seconds = median_seconds(jobs, repeats=3)
    # The baseline is not even charged for making its counterfactual graphs.
    show_ratio(f"each node, {name}", seconds | {"PyG": seconds["PyG"] * len(graph)})


def one_node() -> None:
    jobs = {}
    for size in (3000, 300_000):
        population = cgf.datasets.loans_population(size)
        graph, scm = population.graph, cgf.SCM(population.parents).fit(population.graph)
        model = cgf.train(graph, method="plain", epochs=2, progress=False)
        nodes = graph.ids[(graph.topology.degree == 10) & (graph.nodes["gender"] == "female")][:5]
        jobs[f"{size:,} nodes"] = lambda model=model, graph=graph, scm=scm, nodes=nodes: [
            cgf.what_if(model, graph, scm, node=node, do={"gender": "male"}) for node in nodes
        ]
    seconds = median_seconds(jobs, repeats=3)
    show_ratio("one question with 30 draws", {size: total / 5 for size, total in seconds.items()})


if __name__ == "__main__":
    each_node("gcn", pyg.GCNConv)
    each_node("sage", pyg.SAGEConv)
    one_node()
