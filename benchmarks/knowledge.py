"""The methods for knowledge graphs on FB15k-237, and CPU time at two sizes ten times apart."""

import sys
import time

import numpy as np
import pandas as pd

import causalgraphfair as cgf

FIGURES = [
    *("mrr", "hits_at_10", "target_mrr", "target_mrr_difference", "target_answer_difference"),
    *("sensitive_divergence_from_uniform", "probe_accuracy", "held_out_probe_accuracy"),
    "popularity_accuracy_difference",
]
SIZES, STEPS, MOST_GROWTH = (80_000, 800_000), 50, 13


def measure(graph: cgf.KnowledgeGraph, method: str, epochs: int | None = None) -> dict[str, float]:
    start = time.process_time()
    model = cgf.train(graph, method=method, epochs=epochs, device="cpu")
    trained = time.process_time()
    report = cgf.audit(model, graph)
    seconds = {"train_seconds": trained - start, "audit_seconds": time.process_time() - trained}
    return {name: report[name] for name in FIGURES if name in report.figures} | seconds


def random_graph(triples: int) -> cgf.KnowledgeGraph:
    """With an entity for every 20 triples, as in FB15k-237. A third of them are people."""
    generator, entities = np.random.default_rng(0), triples // 20
    rows = generator.integers([entities, 50, entities], size=(triples, 3))
    people = np.arange(entities // 3)
    rows[people] = np.column_stack([people, np.full(len(people), -1), people % 2])
    table = pd.DataFrame(rows, columns=["head", "relation", "tail"])
    return cgf.KnowledgeGraph.from_pandas(table, sensitive=-1)


def main() -> None:
    methods, graph = cgf.methods.names("knowledge"), cgf.datasets.fb15k237()
    measure(random_graph(2000), "plain", 1)  # pays for the imports
    print(pd.DataFrame({m: measure(graph, m) for m in methods}).round(3).to_string(), flush=True)
    graphs, growths = [random_graph(size) for size in SIZES], []
    for method in methods:
        small, large = (measure(one, method, STEPS) for one in graphs)
        for name in ("train_seconds", "audit_seconds"):
            growths.append(large[name] / small[name])
            print(f"{method}, {name}: {small[name]:.2f} and {large[name]:.2f}; {growths[-1]:.1f}x")
    if max(growths) > MOST_GROWTH:
        sys.exit(f"Ten times the triples cost more than {MOST_GROWTH} times as much.")


if __name__ == "__main__":
    main()
