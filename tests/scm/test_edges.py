"""Counterfactual edges against a reference that keeps one waiting time for every pair."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from scipy.spatial.distance import cdist

import causalgraphfair as cgf
from causalgraphfair.scm.edges import BlockModel, Similarity, Ties
from causalgraphfair.scm.mechanisms import Equation, choice
from causalgraphfair.scm.quantiles import poisson
from tests.helpers import edge_set, mixed_graph


def within(g, x):
    return np.where(g[:, None] == g, 5, 1.0)


def across(g, x):
    return np.where(g[:, None] == g, 0, 4.0)


def near(g, x):
    return within(g, x) * 3 * np.exp(-1.5 * np.abs(x[:, None] - x))


def upwards(g, x):
    return np.where(g[:, None] < g, 6, 1.0)


class Reference:
    def __init__(self, affinity, directed=False, size=1500, degree=6):
        rng = np.random.default_rng(1)
        self.affinity, self.directed = affinity, directed
        self.g, self.noise = (rng.random(size) < 0.4) * 1, rng.normal(size=size)
        own = rng.lognormal(-0.125, 0.5, size)
        self.wait = rng.exponential(size=(size, size)) / np.outer(own, own) * size / degree
        source, target = np.nonzero(self.tied(self.g))
        nodes = pd.DataFrame({"g": self.g, "x": self.g + self.noise})
        edges = pd.DataFrame({"source": source, "target": target})
        self.graph = cgf.Graph.from_pandas(nodes, edges, sensitive="g", directed=directed)

    def tied(self, g):
        tied = self.wait < self.affinity(g, g + self.noise)
        return tied & ~np.eye(len(g), dtype=bool) if self.directed else np.triu(tied, 1)


def matrix(graph):
    tied = graph.topology.adjacency.toarray().T > 0
    return tied if graph.topology.directed else np.triu(tied, 1)


@pytest.mark.parametrize(
    ("affinity", "options"),
    [
        (within, {}),
        (across, {}),
        (near, {}),
        (upwards, {"directed": True}),
        (within, {"size": 400, "degree": 25}),
    ],
)
@pytest.mark.parametrize("share", [0.3, 1])
def test_fitted_edges_are_kept_lost_and_gained_as_in_the_reference(affinity, options, share):
    reference = Reference(affinity, **options)
    graph, g = reference.graph, reference.g
    scm = cgf.SCM({"x": ["g"], cgf.EDGES: ["g", "x"] if affinity is near else ["g"]}).fit(graph)
    new = np.where(np.random.default_rng(2).random(len(g)) < share, 1, g)
    before, truth, ours = (
        matrix(graph),
        reference.tied(new),
        matrix(scm.counterfactual(graph, {"g": new})),
    )
    kind = 2 * g + new
    ever = np.bincount((4 * kind[:, None] + kind)[before | truth], minlength=16)
    for event in (
        lambda after: before & after,
        lambda after: before & ~after,
        lambda after: ~before & after,
    ):
        pairs = [np.nonzero(event(after)) for after in (truth, ours)]
        expected, found = (np.bincount(4 * kind[i] + kind[j], minlength=16) for i, j in pairs)
        # The groups' mean sociabilities differ by chance, which a fit reads as part of affinity.
        assert (np.abs(found - expected) <= 0.12 * ever + 3 * np.sqrt(ever)).all()
    if affinity is not across:
        degrees = [(after | after.T).sum(axis=1) for after in (truth, ours)]
        assert np.corrcoef(degrees)[0, 1] > 0.75
    else:
        assert not (ours & (new[:, None] == new)).any()


@pytest.mark.parametrize("directed", [False, True])
def test_with_known_rates_every_pair_has_the_right_joint_distribution(directed):
    def affinity(first, second):
        return np.exp(-np.abs(first["x"] - second["x"] - 0.5 * directed))

    size, ties = 12, Ties(["x"], affinity, degree=12)
    x = np.linspace(0, 2, size)
    moved = np.where(np.arange(size) % 3 == 0, 2 - x, x)
    spec = {"g": choice({0: 0.5, 1: 0.5}), "x": Equation([], lambda _: x), cgf.EDGES: ties}
    counts, runs = np.zeros((3, size, size)), 500
    for seed in range(runs):
        population = cgf.SCM(spec).sample(size, seed=seed, sensitive="g", directed=directed)
        before, after = matrix(population.graph), matrix(population.counterfactual({"x": moved}))
        counts += [before, after, before & after]
    old, new = (affinity({"x": values[:, None]}, {"x": values}) for values in (x, moved))
    chances = -np.expm1(-np.array([old, new, np.minimum(old, new)]))
    pairs = ~np.eye(size, dtype=bool) if directed else np.triu(np.ones((size, size), bool), 1)
    scores = ((counts - runs * chances) / np.sqrt(runs * chances * (1 - chances)))[:, pairs]
    assert np.abs(scores).max() < 4.2
    assert 0.8 < scores.std() < 1.2


@pytest.mark.parametrize("affinity", [within, upwards])
def test_expected_degrees_can_be_kept(affinity):
    graph = Reference(affinity, directed=affinity is upwards).graph
    degrees = {}
    for keep in (False, True):
        scm = cgf.SCM({cgf.EDGES: BlockModel(["g"], keep_degrees=keep)}).fit(graph)
        world = scm.counterfactual(graph, {"g": 1})
        degrees[keep] = pd.Series(world.topology.degree).groupby(graph.values["g"]).mean()
        assert edge_set(world) != edge_set(graph)
    observed = pd.Series(graph.topology.degree).groupby(graph.values["g"]).mean()
    np.testing.assert_allclose(degrees[True], observed, rtol=0.05)
    assert not np.allclose(degrees[False], observed, rtol=0.3)


def test_the_similarity_rule_gives_germans_exact_counterfactual_graph(public_data):
    graph = cgf.datasets.german()
    world = cgf.datasets.starting_scm("german", graph).counterfactual(graph, {"Gender": "Male"})
    points = world.nodes[graph.features].assign(Gender=0).astype(float)
    for name in ("LoanAmount", "Age", "LoanDuration"):
        low, high = graph.nodes[name].agg(["min", "max"])
        points[name] = 2 * (points[name] - low) / (high - low) - 1
    similarity = 1 / (1 + cdist(points, points))
    np.fill_diagonal(similarity, 0)
    expected = np.argwhere(similarity > 0.8 * similarity.max(axis=1, keepdims=True))
    assert edge_set(world) == set(map(frozenset, expected.tolist())) != edge_set(graph)


def test_a_similarity_rule_that_did_not_make_the_graph_is_refused():
    with pytest.raises(ValueError, match="Cannot fit 'EDGES': the similarity rule gives"):
        cgf.SCM({cgf.EDGES: Similarity(["age", "score"], 0.9)}).fit(mixed_graph())


def test_poisson_counts_are_scipys_quantiles():
    rng = np.random.default_rng(0)
    mean, tail = np.r_[0, np.exp(rng.uniform(-5, 10, 2000))], rng.random(2001)
    np.testing.assert_array_equal(poisson(mean, tail), scipy.stats.poisson.isf(tail, mean))
