"""Each mechanism against counterfactuals that were simulated without the library."""

import numpy as np
import pandas as pd
import pytest
import scipy.optimize
import scipy.stats
import torch
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import causalgraphfair as cgf
from causalgraphfair.scm import mechanisms as m
from causalgraphfair.scm.mechanisms import selection

SIZE = 6000
RNG = np.random.default_rng(5)
S, A, E, U = (
    RNG.integers(2, size=SIZE),
    RNG.normal(size=SIZE),
    RNG.normal(size=SIZE),
    RNG.random(SIZE),
)
GUMBEL = RNG.gumbel(size=(SIZE, 3))


def run(equation, mechanism=("s", "a"), seeds=(0,), types=None):
    graph = cgf.Graph.from_pandas(
        pd.DataFrame({"s": S, "a": A, "x": equation(S)}), sensitive="s", types=types
    )
    scm = cgf.SCM({"x": mechanism}).fit(graph)
    worlds = [
        scm.counterfactual(graph, {"s": 1 - S}, seed=seed).nodes["x"].to_numpy() for seed in seeds
    ]
    return scm.summary().loc["x", "mechanism"], worlds


def error(found, equation, rows=slice(None)):
    truth = equation(1 - S)[rows]
    return np.linalg.norm(found[rows] - truth) / np.linalg.norm(equation(S)[rows] - truth)


@pytest.mark.parametrize(
    ("equation", "chosen"),
    [
        (lambda s: s + 0.5 * A + E, "^linear$"),
        (lambda s: 1e-7 * (s + 0.5 * A + E) + 5, "^linear$"),
        (lambda s: 10 + s + A - np.log(U), "^linear$"),
        (lambda s: s + A + scipy.stats.t.ppf(U, 3), "^linear$"),
        (lambda s: s * (1 + A) + A**2 + E, r"s\*a"),
        (lambda s: s * np.sin(2 * A) + s + 0.5 * E, r"curve\(a\)"),
        (lambda s: 900 * np.exp(0.5 * s + 0.3 * A + 0.7 * E), "log-linear"),
        (lambda s: np.round(900 * np.exp(0.5 * s + 0.3 * A + 0.7 * E)), "log-linear"),
        (lambda s: expit(s + A + E), "logit-linear"),
        (lambda s: 300 + 550 * expit(s + A + E), "logit-linear"),
        (lambda s: s + A + np.exp(0.6 * s + 0.2 * A) * E, "varying spread"),
    ],
)
def test_identified_noise_is_recovered(equation, chosen):
    description, (found,) = run(equation)
    assert pd.Series([description]).str.contains(chosen).all(), description
    assert error(found, equation) < 0.15


@pytest.mark.parametrize(
    ("equation", "chosen"),
    [
        (lambda s: np.maximum(0, s + A + E), "censored"),
        (lambda s: np.clip(30 * (s + A + E), 0, 100), "censored"),
        (lambda s: (expit(s + A) > U) * np.exp(0.6 * s + 0.8 * E), "0 by logistic, else log"),
        (lambda s: (expit(s + A) > U) * (2 * s + E), "0 by logistic, else linear"),
    ],
)
def test_columns_with_piles(equation, chosen):
    description, (found,) = run(equation)
    assert description.startswith(chosen)
    observed, truth = equation(S), equation(1 - S)
    identified = ~np.isin(observed, (0, 100))
    if chosen != "censored":  # whether a node passes the gate is not identified
        identified &= (found != 0) & (truth != 0)
    assert error(found, equation, identified) < 0.15
    for group in (0, 1):
        assert scipy.stats.ks_2samp(found[group == S], truth[group == S]).statistic < 0.04


@pytest.mark.parametrize(
    ("equation", "chosen", "types"),
    [
        (lambda s: expit(1.5 * s + A - 1) > U, "logistic", None),
        (
            lambda s: scipy.stats.poisson.ppf(U, np.exp(0.5 + s + 0.3 * A)),
            "negative binomial",
            None,
        ),
        (lambda s: scipy.stats.nbinom.ppf(U, 2, expit(-s - 0.3 * A)), "negative binomial", None),
        (lambda s: np.digitize(s + A + E, [-1, 0, 0.3, 2]), "ordered", {"x": "ordinal"}),
        (lambda s: np.digitize(s + A + E, [0.5, 0.7, 0.9, 1, 1.3]), "ordered", None),
        (
            lambda s: np.argmax(np.c_[1.5 * s, A, -s] + GUMBEL, axis=1),
            "multinomial",
            {"x": "categorical"},
        ),
    ],
)
def test_discrete_columns_move_as_the_true_ones_do(equation, chosen, types):
    """No single node's noise is identified, so we compare who goes from which value to which."""
    description, worlds = run(equation, seeds=range(3), types=types)
    assert description.startswith(chosen)

    def moves(found):
        return (
            pd.DataFrame({"s": S, "from": equation(S) * 1.0, "to": found * 1.0})
            .clip(upper=6)
            .value_counts(normalize=True)
        )

    for found in worlds:
        assert moves(found).sub(moves(equation(1 - S)), fill_value=0).abs().max() < 0.012


def curved(s):
    return s * A + s + 0.5 * E


@pytest.mark.parametrize(
    "make",
    [
        lambda: m.Linear(["s", "a"], terms=[("s", "a"), m.Curve("a")]),
        lambda: m.Equation(["s", "a"], lambda s, a, noise: s * a + s - 0.5 * noise),
        lambda: m.Regressor(["s", "a"], make_pipeline(PolynomialFeatures(), Ridge())),
        lambda: m.Network(
            ["s", "a"],
            torch.nn.Sequential(torch.nn.LazyLinear(8), torch.nn.Tanh(), torch.nn.LazyLinear(1)),
        ),
    ],
)
def test_a_users_own_mechanism(make):
    assert error(run(curved, make())[1][0], curved) < 0.15


def test_an_equation_with_steps_or_labels_is_inverted():
    def equation(s):
        return np.where(s + E > 0.5, "high", "low")

    own = m.Equation(["s"], lambda s, noise: np.where(s + noise > 0.5, "high", "low"))
    found = run(equation, own)[1][0]
    assert (found[(S == 0) & (equation(S) == "high")] == "high").all()
    assert np.mean(found == "high") == pytest.approx(np.mean(equation(1 - S) == "high"), abs=0.02)
    with pytest.raises(ValueError, match="No noise makes the equation of 'x'"):
        run(curved, m.Equation(["s"], lambda s, noise: np.exp(s + noise)))


@pytest.mark.parametrize(
    ("mechanism", "values"),
    [
        (m.Logistic(), U[:50] > 0.5),
        (m.Count(), np.floor(-3 * np.log(U[:50]))),
        (m.Ordinal(), np.floor(5 * U[:50])),
        (m.Ordinal(link="probit"), np.floor(4 * U[:50])),
        (m.Categorical(), np.floor(3 * U[:50])),
        (m.Censored(bounds=(0, 1)), np.clip(E[:50], 0, 1)),
    ],
)
def test_slopes_are_those_of_the_likelihood(mechanism, values):
    values = values * 1.0
    start = mechanism.start(values)
    predictors = start.intercepts + 0.3 * GUMBEL[:50, : len(start.intercepts)]

    def total(point):
        head, shape = np.split(point, [predictors.size])
        return mechanism.score(head.reshape(predictors.shape), shape, values).log_likelihood.sum()

    score = mechanism.score(predictors, start.shape, values)
    numeric = scipy.optimize.approx_fprime(np.r_[predictors.ravel(), start.shape], total, 1e-6)
    np.testing.assert_allclose(
        np.r_[score.by_predictor.ravel(), score.by_shape], numeric, atol=1e-3
    )


def test_a_block_of_binary_columns_is_fitted_at_once_as_scikit_learn_fits_each(monkeypatch):
    rng = np.random.default_rng(0)
    logits = np.c_[S, A] @ rng.normal(size=(2, 120)) + rng.uniform(-4, 1, 120)
    logits[:, 0] = 2 * A**2 - 2
    block = pd.DataFrame(rng.random(logits.shape) < expit(logits)).add_prefix("b")
    graph = cgf.Graph.from_pandas(block.assign(s=S, a=A), sensitive="s")
    alone = []
    monkeypatch.setattr(
        "causalgraphfair.scm.fitting.select",
        lambda *a: alone.append(a[2].name) or selection.select(*a),
    )
    scm = cgf.SCM({tuple(block): ["s", "a"]}).fit(graph)
    assert "b0" in alone
    assert len(alone) < 8
    assert "curve(a)" in scm.summary().loc["b0", "mechanism"]
    for name in sorted(set(block) - set(alone))[:10]:
        theirs = (
            LogisticRegression(alpha=0, tol=1e-9)
            .fit(np.c_[S, A], block[name])
            .predict_proba(np.c_[S, A])
        )
        ours = scm.mechanisms[name].predictors(scm.observe(graph).inputs(("s", "a")))
        np.testing.assert_allclose(softmax(np.c_[0 * ours, ours], axis=1), theirs, atol=2e-3)


def test_r2_is_the_usual_one_for_a_linear_column():
    table = pd.DataFrame({"s": S, "a": A, "x": A + E})
    scm = cgf.SCM({"x": ["s", "a"]}).fit(cgf.Graph.from_pandas(table, sensitive="s"))
    assert scm.summary().loc["x", "r2"] == pytest.approx(table["x"].corr(table["a"]) ** 2, abs=0.01)


@pytest.mark.parametrize("name", ["german", "credit", "adult", "census"])
def test_no_value_is_impossible_on_real_tables(public_data, name):
    graph = getattr(cgf.datasets, name)()
    (group,), nodes = graph.sensitive, graph.nodes
    scm = cgf.SCM.default(graph)
    first, second = graph.columns[group].levels
    world = scm.counterfactual(
        graph, {group: nodes[group].map({first: second, second: first})}
    ).nodes
    assert (world.dtypes == nodes.dtypes).all()
    assert world.isna().any().equals(nodes.isna().any())
    for column in graph.features:
        if graph.types[column] == "continuous":
            assert np.sign(world[column].min()) >= np.sign(nodes[column].min()), column
        elif graph.types[column] == "count":
            assert (
                nodes[column].min()
                <= world[column].min()
                <= world[column].max()
                <= nodes[column].max()
            ), column
        else:
            assert world[column].dropna().isin(nodes[column]).all(), column
    if name == "german":
        assert not (world["OwnsHouse"] & world["RentsHouse"]).any()
        assert (
            world["SavingsAccountBalance_geq_500"] <= world["SavingsAccountBalance_geq_100"]
        ).all()
    if name == "credit":
        rates = [table.groupby("Age")["Married"].mean() for table in (nodes, world)]
        np.testing.assert_allclose(*rates, atol=0.02)
        assert abs(rates[0][0] - rates[0][1]) > 0.3


@pytest.mark.parametrize("drop_first", [False, True])
def test_dummies_of_one_category_stay_one(drop_first):
    job = np.where(
        U > 0.997, "rare", np.array(list("abc"))[np.argmax(np.c_[2 * S, A, -S] + GUMBEL, axis=1)]
    )
    dummies = pd.get_dummies(job, drop_first=drop_first)
    table = dummies.assign(s=S)
    table.insert(2, "between", E)
    table.insert(0, "flag", ~dummies.iloc[:, 0] & (U < 0.05))
    graph = cgf.Graph.from_pandas(table, sensitive="s")
    world = cgf.SCM.default(graph).counterfactual(graph, {"s": 1 - S}).nodes
    assert set(world[list(dummies)].sum(axis=1)) == set(dummies.sum(axis=1))
    np.testing.assert_allclose(
        world.groupby("s").mean(), graph.nodes.groupby("s").mean(), atol=0.04
    )


def test_missingness_follows_the_parents_only_where_it_depends_on_them():
    def by_group(s):
        return np.where(0.1 + 0.5 * s > U, np.nan, np.round(np.exp(5 + s + E)))

    description, (found,) = run(by_group)
    assert description.endswith("missing by logistic")
    for group in (0, 1):
        ours, truth = found[group == S], by_group(1 - S)[group == S]
        assert np.isnan(ours).mean() == pytest.approx(np.isnan(truth).mean(), abs=0.03)
        assert np.nanmedian(ours) == pytest.approx(np.nanmedian(truth), rel=0.15)
    assert (found[~np.isnan(found)] % 1 == 0).all()
    _, (found,) = run(lambda s: np.where(U < 0.2, np.nan, s + E))
    np.testing.assert_array_equal(np.isnan(found), U < 0.2)


@pytest.mark.parametrize(
    "mechanism", [["s"], m.Linear(["s"], bounds=(0, 100)), m.Censored(["s"], bounds=(0, 100))]
)
def test_a_new_node_past_a_limit_is_not_pulled_back_to_it(mechanism):
    graph = cgf.Graph.from_pandas(pd.DataFrame({"s": S, "x": 55 + 10 * S + 9 * E}), sensitive="s")
    new = cgf.Graph.from_pandas(pd.DataFrame({"s": [1, 1], "x": [150.5, -20.5]}), sensitive="s")
    found = cgf.SCM({"x": mechanism}).fit(graph).counterfactual(new, {"s": 0}).nodes["x"]
    assert 139 < found[0] <= 150.5
    assert -32 < found[1] <= -20.5
