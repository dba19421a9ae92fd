import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causalgraphfair as cgf
from causalgraphfair.scm.doubt import Doubt
from causalgraphfair.scm.edges import Ties
from causalgraphfair.scm.mechanisms import Equation, Linear, choice

SPEC = {"spend": ["g", cgf.neighbors("spend")], "limit": ["spend"]}


def simulate(seed=0, size=600, strength=0.6, directed=False):
    """The graph, and the dense matrix that turns people's own parts into their values."""
    rng = np.random.default_rng(seed)
    g, (u, v, w) = rng.integers(2, size=size), rng.normal(size=(3, size))
    ties = rng.random((size, size)) < np.where(g[:, None] == g, 6, 2) / size
    ties = ties & ~np.eye(size, dtype=bool) if directed else np.triu(ties, 1)
    heard = (ties if directed else ties | ties.T).T
    averaging = heard / np.maximum(heard.sum(axis=1, keepdims=True), 1)
    spread = np.linalg.inv(np.eye(size) - strength * averaging)
    spend = spread @ (0.5 * g + u)
    nodes = pd.DataFrame({"g": g, "spend": spend, "limit": spend + v, "y": 1 * (spend + w > 0.6)})
    edges = pd.DataFrame(np.argwhere(ties), columns=["source", "target"])
    graph = cgf.Graph.from_pandas(nodes, edges, sensitive="g", target="y", directed=directed)
    return graph, averaging


@pytest.fixture(scope="module")
def fitted():
    graph, averaging = simulate()
    return graph, cgf.SCM(SPEC).fit(graph), averaging


@pytest.mark.parametrize(
    ("strength", "directed"), [(0.6, False), (0.0, False), (-0.4, False), (0.6, True)]
)
def test_the_strength_is_found_despite_the_reflection(strength, directed):
    found, errors, naive = [], [], []
    for seed in range(12):
        graph, averaging = simulate(seed, strength=strength, directed=directed)
        peers, spend = cgf.SCM(SPEC).fit(graph).mechanisms["spend"], graph.values["spend"]
        found.append(peers.strength)
        errors.append(peers.strength_error)
        naive.append(
            np.linalg.lstsq(np.c_[averaging @ spend, graph.values["g"], np.ones(600)], spend)[0][0]
        )
    assert np.mean(found) == pytest.approx(strength, abs=0.035)
    assert 0.5 < np.std(found) / np.mean(errors) < 1.6
    assert directed or not strength or abs(np.mean(naive) - strength) > 0.15


@settings(max_examples=10)
@given(st.lists(st.integers(0, 599), min_size=1, max_size=300, unique=True))
def test_a_world_is_the_solution_of_the_linear_system(fitted, nodes):
    graph, scm, averaging = fitted
    peers, g = scm.mechanisms["spend"], graph.values["g"]
    effect = np.diff(
        peers.inner.predict(
            scm.observe(graph).inputs(("g",)).take(np.array([g.argmin(), g.argmax()])), 0
        )
    )
    push = effect * (1 - 2 * g) * np.isin(np.arange(600), nodes)
    world = scm.counterfactual(graph, {"g": lambda g: 1 - g}, nodes=nodes)
    expected = np.linalg.solve(np.eye(600) - peers.strength * averaging, push)
    np.testing.assert_allclose(world.values["spend"] - graph.values["spend"], expected, atol=1e-5)


def test_peers_follow_a_value_that_is_set_and_no_change_changes_nothing(fitted):
    graph, scm, averaging = fitted
    node, before = averaging.sum(axis=0).argmax(), graph.values["spend"]
    moved = (
        scm.counterfactual(graph, {"spend": before[node] + 5}, nodes=[node]).values["spend"]
        - before
    )
    expected = scm.mechanisms["spend"].strength * averaging @ moved
    expected[node] = 5
    np.testing.assert_allclose(moved, expected, atol=1e-5)
    for do in ({"g": graph.values["g"]}, {"spend": before}):
        assert scm.counterfactual(graph, do).nodes.equals(graph.nodes)
    held = scm.counterfactual(graph, {"g": 1}, blocked=[cgf.neighbors("spend")]).values["spend"]
    np.testing.assert_array_equal(held != before, graph.values["g"] == 0)


@pytest.mark.filterwarnings("ignore:Training ended")
def test_what_if_and_recourse_follow_the_equilibrium(fitted, tmp_path):
    graph = fitted[0]
    cgf.SCM(SPEC | {cgf.EDGES: ["g"], "y": ["spend"]}).fit(graph).save(tmp_path / "scm")
    scm = cgf.load(tmp_path / "scm")
    model = cgf.train(graph, scm, epochs=40)
    node = int(np.flatnonzero((model.predict(graph) == 0) & (graph.topology.degree > 3))[0])
    for do in ({"g": lambda g: 1 - g}, {"spend": 4.0}):
        whole = model.predict_proba(scm.counterfactual(graph, do, nodes=[node]))[node, 1]
        assert cgf.what_if(model, graph, scm, node=node, do=do, draws=1).after == pytest.approx(
            whole, abs=1e-5
        )
    advice = cgf.recourse(model, graph, scm, node=node, actions={"spend": "increase"})
    assert model.predict(scm.counterfactual(graph, advice.do, nodes=[node]))[node] == 1


def test_peers_multiply_an_effect(fitted):
    people, _, averaging = fitted
    graph = cgf.Graph.from_pandas(people.nodes, people.edges, sensitive="g", target="limit")
    scm = cgf.SCM(SPEC).fit(graph)
    spread = np.linalg.inv(np.eye(600) - scm.mechanisms["spend"].strength * averaging)
    effects = cgf.effects(graph, scm, resamples=3)
    multiplier = effects["total_effect"] / effects["own_features"]
    assert multiplier == pytest.approx(spread.sum(axis=1).mean(), rel=0.03)


def test_the_bound_doubts_the_strength_and_a_right_diagram_stands(fitted):
    graph, peers = fitted[0], fitted[1].mechanisms["spend"]
    refits = Doubt(fitted[1], graph, 0).refits(range(20))
    strengths = [refit.mechanisms["spend"].strength for refit in refits]
    assert np.std(strengths) == pytest.approx(peers.strength_error, rel=0.4)
    model = cgf.train(graph, fitted[1], encoder="mlp")
    assert cgf.audit(model, graph, fitted[1], draws=1, flip_budget=0.2).verdict == "within budget"
    assert not fitted[1].falsify(graph).falsified


def population(strength):
    spec = {
        "g": choice({0: 0.5, 1: 0.5}),
        cgf.EDGES: Ties(["g"]),
        "spend": Equation(SPEC["spend"], lambda g, peers, u: g + strength * peers + u),
    }
    return cgf.SCM(spec).sample(400, sensitive="g")


def test_an_equation_with_peers_is_sampled_in_equilibrium():
    people = population(0.5)
    everyone, nobody = (people.counterfactual({"g": g}).values["spend"] for g in (1, 0))
    np.testing.assert_allclose(everyone - nobody, 1 + (people.graph.topology.degree > 0), atol=1e-4)
    with pytest.raises(ValueError, match="no equilibrium"):
        population(1.05)


def test_what_cannot_be_solved_is_refused_and_the_loop_is_drawn(fitted):
    graph, scm, _ = fitted
    for spec, message in (
        ({"spend": [cgf.neighbors("spend", "sum")]}, "only loop"),
        ({"spend": Linear([cgf.neighbors("spend")])}, "mistake a node's influence"),
        ({"g": [cgf.neighbors("g")]}, "only for numbers"),
        (SPEC | {cgf.EDGES: ["spend"]}, "cycle"),
    ):
        with pytest.raises(ValueError, match=message):
            cgf.SCM(spec).fit(graph)
    assert cgf.SCM.from_networkx(scm.to_networkx()).diagram == scm.diagram
    assert len(scm.draw("g").axes[0].patches) == len(scm.to_networkx().edges)
