"""Mechanisms follow the shape of each group, and a few wild cells do not move them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr
from sklearn.linear_model import LinearRegression

import causalgraphfair as cgf
from causalgraphfair import storage
from causalgraphfair.scm.doubt import Doubt
from causalgraphfair.scm.mechanisms import Equation, Ranked, Regressor
from causalgraphfair.scm.residuals import Residuals
from causalgraphfair.scm.wild import is_wild
from tests.helpers import SPEC, mixed_graph

SIZE = 6000
RNG = np.random.default_rng(1)
S, (A, E, F), U = RNG.integers(2, size=SIZE), RNG.normal(size=(3, SIZE)), RNG.random(SIZE)


def graph_of(x, **more):
    return cgf.Graph.from_pandas(pd.DataFrame({"s": S, "a": A, "x": x} | more), sensitive="s")


def humps(s):
    return np.where(s == 1, np.tanh(3 * E) + 0.2 * E, E)


@pytest.mark.parametrize(
    "equation",
    [
        lambda s: A + humps(s),
        lambda s: np.where(s == 1, np.exp(0.7 * E) - 1.3, E),
        lambda s: (U < 0.7) * np.exp(3 + humps(s)),
        lambda s: np.where(U < 0.1, np.nan, humps(s)),
        lambda s: np.round(50 + 20 * humps(s)),
    ],
    ids=["two humps", "skewed", "many zeros", "missing", "whole"],
)
def test_a_node_keeps_its_rank_where_the_groups_differ_in_shape(equation):
    graph, truth = graph_of(equation(S)), equation(1 - S)
    scm = cgf.SCM({"x": ["s", "a"]}).fit(graph)
    found = scm.counterfactual(graph, {"s": 1 - S}).nodes["x"]
    assert "rank within s" in scm.summary()["mechanism"].item()
    assert np.nanmedian(np.abs(found - truth)) < 0.2 * np.nanmedian(
        np.abs(equation(S) - truth)[U < 0.7]
    )
    assert (
        found.min() >= min(np.nanmin(equation(S)), 0) - 1 and (found % 1).any() == (truth % 1).any()
    )


def test_steps_get_the_other_groups_distribution():
    x = np.floor(5 * ndtr(np.where(S == 1, 2.5, 0.7) * E)).astype(int)
    graph = graph_of(x)
    found = cgf.SCM({"x": ["s"]}).fit(graph).counterfactual(graph, {"s": 1}).nodes["x"]
    shares = [np.bincount(v, minlength=5) / len(v) for v in (found[S == 0].astype(int), x[S == 1])]
    np.testing.assert_allclose(*shares, atol=0.025)


@given(st.integers(0, 10**6), st.integers(1, 3))
def test_going_to_another_group_and_back_restores_every_value(seed, power):
    rng = np.random.default_rng(seed)
    s = rng.choice(3, 200, p=[0.6, 0.35, 0.05])
    table = pd.DataFrame({"s": s, "x": rng.standard_t(3, 200) ** power + s})
    graph = cgf.Graph.from_pandas(table, sensitive="s")
    scm = cgf.SCM(
        {"x": Ranked(["s"], by=["s"], inner=cgf.mechanisms.Linear(bounds=(-np.inf, np.inf)))}
    ).fit(graph)
    there = scm.counterfactual(graph, {"s": (s + 1) % 3})
    np.testing.assert_allclose(
        scm.counterfactual(there, {"s": s}).nodes["x"], table["x"], rtol=1e-5, atol=1e-5
    )
    for group in range(3):
        assert (
            np.diff(there.nodes["x"][s == group].iloc[np.argsort(table["x"][s == group])]) >= 0
        ).all()


@pytest.mark.parametrize("code", [9999, -9999, 1e12])
@pytest.mark.parametrize("count", [2, 40])
def test_wild_cells_move_neither_a_columns_fit_nor_its_childs(code, count):
    x = 45 + 10 * E - 10 * S
    child = 0.1 * x + F
    x[np.flatnonzero(S)[:count]] = code
    graph = graph_of(x, child=child)
    world = cgf.SCM({"x": ["s"], "child": ["x"]}).fit(graph).counterfactual(graph, {"s": 0})
    moved = (world.nodes - graph.nodes)[(S == 1) & (x != code)].median()
    assert (moved["x"], moved["child"]) == pytest.approx((10, 1), rel=0.07)


@pytest.mark.parametrize(
    "values", [E, np.exp(E), (U < 0.02) * np.exp(E), 1.0 * RNG.poisson(0.1, SIZE), U]
)
def test_ordinary_tails_are_not_wild(values):
    assert is_wild(values).mean() < 0.001
    assert is_wild(np.r_[values, 1e5])[-1]


@pytest.mark.parametrize(
    ("equation", "mechanism"),
    [
        (lambda s: A + humps(s), ["s", "a"]),
        (lambda s: np.where(U < 0.1 + 0.3 * S, np.nan, 2 * s + E), ["s", "a"]),
        (lambda s: 2 * s + A + E, Regressor(["s", "a"], LinearRegression())),
        (
            lambda s: np.exp(s + A * s + E),
            Equation(["s", "a"], lambda s, a, u: np.exp(s + a * s + u)),
        ),
    ],
    ids=["ranked", "recorded", "regressor", "equation"],
)
def test_the_head_reads_the_noise_of_every_invertible_mechanism(equation, mechanism, tmp_path):
    graph = graph_of(equation(S))
    residuals = Residuals.of([cgf.SCM({"x": mechanism}).fit(graph)], graph)
    storage.write(tmp_path / "file", residuals)
    noise, known = (
        storage.read(tmp_path / "file").transform(graph, graph)[:, 0],
        ~np.isnan(equation(S)),
    )
    assert np.median(np.abs(noise - E)[known]) < 0.05


def test_a_value_that_hides_its_noise_is_not_read_as_noise():
    graph = graph_of(np.floor(S + E))
    scm = cgf.SCM({"x": Equation(["s"], lambda s, u: np.floor(s + u))}).fit(graph)
    assert not Residuals.of([scm], graph).mechanisms


def test_resampling_moves_every_kind_of_mechanism():
    graph = mixed_graph(size=600)
    scm = cgf.SCM(SPEC).fit(graph)
    (refit,) = Doubt(scm, graph, 0).refits(range(1))
    world = scm.world(graph, {"group": "a"})
    for name, mechanism in refit.mechanisms.items():
        other = world.with_mechanisms(scm.mechanisms | {name: mechanism}).graph()
        assert not (
            other.nodes.equals(world.graph().nodes) and other.edges.equals(world.graph().edges)
        ), name


def test_resampled_edges_vary_as_fits_to_other_graphs_do():
    def log_homophily(mechanism):
        return np.log(mechanism.table[0, 0] / mechanism.table[0, 1])

    def fitted(seed):
        graph = cgf.datasets.synthetic(600, seed=seed)
        return cgf.SCM({cgf.EDGES: ["gender"]}).fit(graph), graph

    true = np.std([log_homophily(fitted(seed)[0].mechanisms[cgf.EDGES]) for seed in range(25)])
    refits = Doubt(*fitted(0), 0).refits(range(25))
    assert (
        0.8 * true < np.std([log_homophily(r.mechanisms[cgf.EDGES]) for r in refits]) < 2.2 * true
    )
