"""`train(graph)` and nothing else on the public graphs: test AUC and graph flip rate.

Five seeds of training on the default split; with --splits, each seed draws its own split too.
"""

import argparse
import time

import pandas as pd

import causalgraphfair as cgf

LOADERS = {
    "german": cgf.datasets.german,
    "credit": cgf.datasets.credit,
    "bail-published": lambda seed: cgf.datasets.bail(published=True, seed=seed),
    "bail": cgf.datasets.bail,
    "nba": cgf.datasets.nba,
}


def run(name: str, seed: int, own_split: bool) -> dict[str, float]:
    graph = LOADERS[name](seed=seed if own_split else 0)
    start = time.perf_counter()
    fair = cgf.train(graph, seed=seed, progress=False)
    seconds = time.perf_counter() - start
    plain = cgf.train(graph, method="plain", seed=seed, progress=False)
    reports = cgf.compare({"fair": fair, "plain": plain}, graph, seed=seed).reports
    figures = {
        f"{model} {figure}": report[figure]
        for model, report in reports.items()
        for figure in ("auc", "graph_flip_rate")
    }
    return figures | {"degenerate": float(reports["fair"].degenerate), "seconds": seconds}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(LOADERS))
    parser.add_argument("--splits", action="store_true")
    options = parser.parse_args()
    for name in options.names:
        table = pd.DataFrame([run(name, seed, options.splits) for seed in range(5)])
        summary = table.agg(["mean", "min", "max"]).to_string(float_format="{:.4f}".format)
        print(name, summary, sep="\n", flush=True)
