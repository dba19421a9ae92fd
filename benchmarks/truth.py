"""The flip rate that each model's audit reports, beside its rate in the true worlds."""

import numpy as np
import pandas as pd
from bound import true_rate

import causalgraphfair as cgf
from causalgraphfair.counterfactuals import GraphVAE, worlds

POPULATIONS = {"loans": cgf.datasets.loans_population, "gear": cgf.datasets.gear_population}
METHODS = ("plain", "unaware", "nifty", "gear", "counterfactual")


def flip_rate(model: cgf.Model, graph: cgf.Graph, others: list[cgf.Graph]) -> float:
    decisions = model.predict(graph)
    return np.mean([(model.predict(world) != decisions)[graph.mask("test")] for world in others])


def run(name: str, seed: int) -> pd.DataFrame:
    population = POPULATIONS[name](seed=seed)
    graph = population.graph
    scm = cgf.SCM(population.parents).fit(graph)
    models = {method: cgf.train(graph, scm, method=method, seed=seed) for method in METHODS}
    table = cgf.compare(models, graph, scm).to_frame().T
    table["true_flip_rate"] = [true_rate(model, population, seed) for model in models.values()]
    # What each method would itself report: NIFTY flips the column, and GEAR asks its own VAE.
    claims = {
        "nifty": table.loc["nifty", "column_flip_rate"],
        "counterfactual": table.loc["counterfactual", "flip_rate_upper"],
    }
    own = [
        make()
        for s, make in worlds(GraphVAE().fit(graph, seed=seed), graph, 1, seed, "claim")
        if s.is_uniform or s.is_mix
    ]
    claims["gear"] = flip_rate(models["gear"], graph, own)
    table["claimed"] = pd.Series(claims)
    return table[
        [
            "auc",
            "claimed",
            "column_flip_rate",
            "graph_flip_rate",
            "flip_rate_upper",
            "true_flip_rate",
        ]
    ]


if __name__ == "__main__":
    for name in POPULATIONS:
        means = pd.concat([run(name, seed) for seed in range(3)]).groupby(level=0).mean()
        print(name, means.to_string(float_format="{:.4f}".format), sep="\n", flush=True)
