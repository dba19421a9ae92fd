"""Counterfactuals of columns against DoWhy's, and how those of edges grow with the graph."""

import tracemalloc

import numpy as np
import pandas as pd
from dowhy import gcm
from sklearn.linear_model import LogisticRegression
from timing import median_seconds, show_ratio

import causalgraphfair as cgf

CHAIN = {"a": ["s", "z"], "b": ["s", "a"], "c": ["b", "z"]}


def linear(size: int) -> None:
    generator = np.random.default_rng(0)
    s, noise = generator.integers(2, size=size), generator.normal(size=(4, size))
    table = pd.DataFrame({"s": s, "z": noise[0], "a": s + 0.5 * noise[0] + noise[1]})
    table["b"] = table["a"] - 0.5 * s + noise[2]
    table["c"] = table["b"] + table["z"] + noise[3]
    graph = cgf.Graph.from_pandas(table, sensitive="s")
    ours = cgf.SCM(CHAIN).fit(graph)
    theirs = gcm.InvertibleStructuralCausalModel(ours.to_networkx())
    for name in table:
        additive = gcm.AdditiveNoiseModel(gcm.ml.create_linear_regressor())
        theirs.set_causal_mechanism(
            name, additive if name in CHAIN else gcm.EmpiricalDistribution()
        )
    gcm.fit(theirs, table)
    do = {"s": lambda value: 1 - value}
    jobs = {
        "ours": lambda: ours.counterfactual(graph, do).nodes,
        "DoWhy": lambda: gcm.counterfactual_samples(theirs, do, observed_data=table),
    }
    difference = (jobs["ours"]() - jobs["DoWhy"]()).abs().max(axis=None)
    show_ratio(f"linear, {size:,} rows, equal to {difference:.0e}", median_seconds(jobs, 11))


def block(size: int, width: int) -> None:
    generator = np.random.default_rng(0)
    s = generator.integers(2, size=size)
    chances = generator.uniform(0.01, 0.5, (2, width))[s]
    table = pd.DataFrame(generator.random((size, width)) < chances).add_prefix("x")
    graph = cgf.Graph.from_pandas(table.assign(s=s), sensitive="s")
    jobs = {
        "ours": lambda: cgf.SCM({tuple(table): ["s"]}).fit(graph),
        "scikit-learn": lambda: [LogisticRegression().fit(s[:, None], table[c]) for c in table],
    }
    show_ratio(f"fitting {width} binary columns of {size:,} rows", median_seconds(jobs, 3))


def edges(sizes: tuple[int, int], parents: list[str]) -> None:
    graphs = {f"{size:,} nodes": cgf.datasets.synthetic(size) for size in sizes}
    jobs = {
        name: lambda graph=graph: (
            cgf.SCM({cgf.EDGES: parents}).fit(graph).counterfactual(graph, {"gender": "male"})
        )
        for name, graph in graphs.items()
    }
    show_ratio(f"edges from {parents}, fit and one world", median_seconds(jobs, 5))
    peaks = []
    for job in jobs.values():
        tracemalloc.start()
        job()
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    print(f"  peak memory {peaks[0]:,.0f} MB and {peaks[1]:,.0f} MB; {peaks[1] / peaks[0]:.1f}x")


if __name__ == "__main__":
    gcm.config.disable_progress_bars()
    linear(30_000)
    linear(1_000_000)
    block(1000, 500)
    block(60_000, 250)
    for sizes in ((3000, 30_000), (30_000, 300_000), (100_000, 1_000_000)):
        edges(sizes, ["gender", "city"])
        edges(sizes, ["gender", "schooling"])
