"""NIFTY and GEAR under their papers' protocol: few, class-balanced labels; 25% each held out."""

import resource
import sys

import numpy as np
import pandas as pd

import causalgraphfair as cgf

DATA = {
    "credit": (cgf.datasets.credit, 6000),
    "bail": (lambda: cgf.datasets.bail(published=True), 100),
}
ENCODERS = {"nifty": cgf.nn.GCN(width=16, depth=1), "gear": "sage"}


def papers_split(graph: cgf.Graph, labels: int) -> cgf.Graph:
    nodes, part = graph.nodes, graph.split.astype(object)
    train = nodes[part == "train"].groupby(graph.target).sample(labels // 2, random_state=0).index
    nodes["part"] = part.where((part != "train") | part.index.isin(train))
    return cgf.Graph.from_pandas(
        nodes, graph.edges, sensitive=graph.sensitive, target=graph.target, split="part"
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or DATA:
        load, labels = DATA[name]
        graph = papers_split(load(), labels)
        test, found = graph.mask("test"), {}
        for method, encoder in ENCODERS.items():
            models = (
                cgf.train(graph, method=method, encoder=encoder, seed=seed) for seed in range(3)
            )
            truth = graph.values[graph.target][test]
            found[method] = np.mean(
                [cgf.metrics.auc(truth, m.predict_proba(graph)[test]) for m in models]
            )
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(
            name, "mean AUC", pd.Series(found).round(3).to_dict(), f"peak {peak:.2f} GB", flush=True
        )
