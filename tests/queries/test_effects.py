import numpy as np
import pandas as pd
import pytest

import causalgraphfair as cgf
from causalgraphfair.scm.edges import Ties
from causalgraphfair.scm.mechanisms import Equation, choice
from tests.helpers import SPEC, as_graph, mixed_graph

PARENTS = {"m": ["s", "z"], "y": ["s", "m", "z"]}


def table_graph(seed, size):
    """Direct 1 + 0.5 m, indirect 2 x 3, and a confounder that makes a gap of 1 x (3 + 4)."""
    rng = np.random.default_rng(seed)
    s, noise = rng.integers(2, size=size), rng.normal(size=(3, size))
    z = s + noise[0]
    m = 2 * s + z + noise[1]
    table = pd.DataFrame({"s": s, "z": z, "m": m, "y": s + 3 * m + 0.5 * s * m + 4 * z + noise[2]})
    return cgf.Graph.from_pandas(table, sensitive="s", target="y")


TRUTH = {
    "total_effect": 8.25,
    "natural_direct": 1.25,
    "natural_indirect": 7,
    "own_features": 8.25,
    "neighbors": 0,
    "edges": 0,
    "along_paths": 7,
    "other_paths": 1.25,
    "effect_on_treated": 8.5,
    "total_variation": 15.5,
    "counterfactual_direct": 1,
    "counterfactual_indirect": 7,
    "counterfactual_spurious": 7.5,
}


def test_effects_on_a_table_by_hand():
    graph = table_graph(0, 40_000)
    found = cgf.effects(graph, cgf.SCM(PARENTS).fit(graph), paths=["m"], resamples=0)
    assert found.to_frame()["estimate"].to_dict() == pytest.approx(TRUTH, abs=0.15)


def test_intervals_cover_the_truth_about_as_often_as_they_say(monkeypatch):
    monkeypatch.setattr("causalgraphfair.queries.causal_effects._MAX_DRAWS", 1)
    covered, names = [], ["total_effect", "natural_direct", "counterfactual_spurious"]
    for seed in range(25):
        graph = table_graph(seed, 400)
        scm = cgf.SCM(
            {
                "m": cgf.mechanisms.Linear(["s", "z"]),
                "y": cgf.mechanisms.Linear(["s", "m", "z"], terms=[("s", "m")]),
            }
        )
        table = cgf.effects(graph, scm.fit(graph), resamples=25, seed=seed).to_frame().loc[names]
        covered += [row.low <= TRUTH[row.Index] <= row.high for row in table.itertuples()]
        assert (table["high"] - table["low"]).max() < 5
    assert np.mean(covered) > 0.85


def test_the_split_into_own_features_neighbours_and_edges_by_hand():
    """Everyone in group 1 doubles the degree from 10 to 20, and each neighbour then adds 0.1."""
    spec = {
        "s": choice({0: 0.5, 1: 0.5}),
        cgf.EDGES: Ties(["s"], lambda a, b: (2 + a["s"] + b["s"]) / 4, degree=20),
        "y": Equation(
            ["s", cgf.neighbors("s", "sum")],
            lambda s, total, noise: 0.5 * s + 0.1 * total + 0.2 * noise,
        ),
    }
    population = cgf.SCM(spec).sample(6000, sensitive="s", target="y")
    graph = population.graph
    found = cgf.effects(graph, cgf.SCM(population.parents).fit(graph), resamples=0)
    parts = [found[name] for name in ("own_features", "neighbors", "edges")]
    assert parts == pytest.approx([0.5, 1, 1], abs=0.06)
    assert sum(parts) == pytest.approx(found["total_effect"])


@pytest.mark.parametrize("encoder", ["gcn", "sage"])
def test_a_models_direct_effect_is_the_mean_of_changing_each_node_alone(encoder):
    graph = mixed_graph(size=80)
    model, scm = (
        cgf.train(graph, method="plain", encoder=encoder, epochs=20),
        cgf.SCM(SPEC).fit(graph),
    )
    found = cgf.effects(graph, scm, model, contrast=("c", "a"), resamples=3)
    nodes, shifts = graph.nodes, []
    for row in np.flatnonzero(nodes["group"] == "c"):
        other = as_graph(
            nodes.assign(group=nodes["group"].mask(nodes.index == row, "a")), graph.edges
        )
        shifts.append(model.predict_proba(other)[row, 1] - model.predict_proba(graph)[row, 1])
    assert found["counterfactual_direct"] == pytest.approx(np.mean(shifts), abs=1e-6)
    parts = [found[f"counterfactual_{name}"] for name in ("direct", "indirect", "spurious")]
    assert sum(parts) == pytest.approx(found["total_variation"])


def test_the_fair_model_has_no_total_effect(loans, loans_scm, plain_model, fair_model):
    plain, fair = (cgf.effects(loans, loans_scm, m, resamples=0) for m in (plain_model, fair_model))
    assert abs(fair["total_effect"]) < 0.005 < 0.3 < plain["total_effect"]


def test_what_is_missing_is_asked_for():
    graph = mixed_graph()
    with pytest.raises(ValueError, match="no parents"):
        cgf.effects(graph, cgf.SCM(SPEC).fit(graph))
    with pytest.raises(ValueError, match="contrast="):
        cgf.effects(graph, cgf.SCM({"label": ["group"]}).fit(graph))
