"""The shape of the worlds' edges, against networkx."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import causalgraphfair as cgf


@pytest.fixture(scope="module")
def circles():
    """Ties keep to a person's circle, and within it lean to their group."""
    rng = np.random.default_rng(0)
    g, circle, x = rng.integers(2, size=400), np.arange(400) % 10, rng.normal(size=400)
    chance = np.where(circle[:, None] == circle, 0.5, 0.004) * np.where(g[:, None] == g, 1, 0.3)
    pairs = np.argwhere(np.triu(rng.random((400, 400)) < chance, 1))
    nodes = pd.DataFrame({"g": g, "circle": circle.astype(str), "x": x, "y": 1 * (x > 0)})
    edges = pd.DataFrame(np.r_[pairs, [[n, n] for n in range(99)]], columns=["source", "target"])
    graph = cgf.Graph.from_pandas(
        nodes, edges, sensitive="g", target="y", types={"circle": "categorical"}
    )
    return graph, nx.from_edgelist(pairs.tolist()), cgf.train(graph, method="plain", epochs=10)


def audited(circles, spec):
    graph, _, model = circles
    return cgf.audit(model, graph, cgf.SCM(spec).fit(graph), draws=1)


def test_worlds_that_lose_the_circles_are_reported(circles):
    graph, network, _ = circles
    report = audited(circles, {cgf.EDGES: ["g"]})
    observed, world = (row for _, row in report.by_world.iterrows())
    assert observed["transitivity"] == pytest.approx(nx.transitivity(network), abs=0.01)
    looped = nx.from_pandas_edgelist(graph.edges)
    groups = [np.flatnonzero(graph.values["g"] == g) for g in (0, 1)]
    assert observed["modularity"] == pytest.approx(
        nx.community.modularity(looped, groups), abs=0.01
    )
    assert world["mean_degree"] == pytest.approx(observed["mean_degree"], rel=0.1)
    assert world["modularity"] == pytest.approx(observed["modularity"], abs=0.05)
    assert world["transitivity"] < 0.7 * observed["transitivity"]
    assert "who meets whom" in report.to_html()


def test_worlds_that_keep_the_circles_are_not(circles):
    report = audited(circles, {cgf.EDGES: ["g", "circle"]})
    observed, world = report.by_world["transitivity"]
    assert world == pytest.approx(observed, rel=0.15) and "who meets whom" not in report.to_html()
    assert audited(circles, {"x": ["g"]}).by_world.empty
