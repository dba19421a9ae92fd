"""Figures of how a model reacts to changes that have no causal story."""

from collections.abc import Mapping

import numpy as np

from .. import metrics
from ..common import Array
from ..counterfactuals import EVERYONE_CHANGED, ColumnFlip, scenarios
from ..graph import Graph
from ..scm import neighbors
from ..scm.noise import derive_seed
from ..training import Model
from ..training.network import Answers
from .figure import EMBEDDING, Figure

_NOISE = 0.1  # in standard deviations of each continuous feature


def disturbed_graphs(graph: Graph, seed: int) -> dict[str, Graph]:
    """With the sensitive columns rewritten, and with noise on the continuous features."""
    generator = np.random.default_rng(derive_seed("feature noise", seed))
    noisy = {
        graph.columns[name]: values + generator.normal(0, _NOISE * np.nanstd(values), len(values))
        for name, values in graph.values.items()
        if graph.types[name] == "continuous" and name not in (graph.target, *graph.sensitive)
    }
    found = {"column": ColumnFlip().world(graph, scenarios(graph, seed)[EVERYONE_CHANGED])}
    return found | ({"noise": graph.with_values(noisy)} if noisy else {})


def sensitivity_figures(
    model: Model, graph: Graph, rows: Array, before: Answers, disturbed: Mapping[str, Graph]
) -> list[Figure]:
    task, scores = model.task, model.task.score(before.outputs)
    after = model.answers(disturbed["column"]).take(rows)
    figures = [
        Figure(
            "column_flip_rate",
            "Column flip rate",
            float(task.flipped(before.outputs, after.outputs).mean()),
            "Share of decisions that change when only the sensitive column is rewritten, for "
            "everyone, and nothing follows.",
            is_share=True,
        ),
        Figure(
            "column_score_shift",
            "  score shift",
            metrics.score_shift(scores, task.score(after.outputs)),
            "How far the score moves then.",
        ),
        Figure(
            "column_embedding_distance",
            "  embedding distance",
            metrics.embedding_distance(before.embedding, after.embedding),
            EMBEDDING,
        ),
    ]
    if "noise" in disturbed:
        flips = task.flipped(before.outputs, model.outputs(disturbed["noise"])[rows])
        meaning = f"Share of decisions that change under noise of {_NOISE:g} standard deviations."
        figures.append(Figure("noise_flip_rate", "Instability", float(flips.mean()), meaning, True))
    if len(graph.topology):
        means = [
            neighbors(name).summarize(graph.columns[name], graph.values[name], graph.topology)[rows]
            for name in graph.sensitive
        ]
        explained = metrics.neighbor_r2(scores, np.hstack(means))
        meaning = "Share of the scores' variance that the neighbours' sensitive values explain."
        figures.append(Figure("neighbor_r2", "R² on neighbours' groups", explained, meaning))
    return figures
