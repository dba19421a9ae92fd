"""The flip rate that each model's audit reports, beside its rate in the true worlds."""

import numpy as np
import pandas as pd

import causalgraphfair as cgf
from causalgraphfair.counterfactuals import scenarios

POPULATIONS = {"loans": cgf.datasets.loans_population, "gear": cgf.datasets.gear_population}


def run(name: str, seed: int) -> pd.DataFrame:
    population = POPULATIONS[name](seed=seed)
    graph, test = population.graph, population.graph.mask("test")
    scm = cgf.SCM(population.parents).fit(graph)
    truths = [population.counterfactual(do) for do in scenarios(graph, seed).values()]
    models = {
        method: cgf.train(graph, scm, method=method, seed=seed) for method in cgf.methods.names()
    }
    table = cgf.compare(models, graph, scm).to_frame().T
    table["true_flip_rate"] = [
        np.mean([model.predict(world)[test] != model.predict(graph)[test] for world in truths])
        for model in models.values()
    ]
    return table[
        ["auc", "column_flip_rate", "graph_flip_rate", "uncertain_flip_rate", "true_flip_rate"]
    ]


if __name__ == "__main__":
    for name in POPULATIONS:
        means = pd.concat([run(name, seed) for seed in range(5)]).groupby(level=0).mean()
        print(name, means.to_string(float_format="{:.4f}".format), sep="\n", flush=True)
