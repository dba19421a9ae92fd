import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import causalgraphfair as cgf
from tests.helpers import assert_same_graph

K = cgf.latent("k")


def people(seed, size=2500):
    rng = np.random.default_rng(seed)
    s, k, noise = rng.integers(2, size=size), rng.normal(size=size), rng.normal(size=(3, size))
    table = pd.DataFrame({"s": s, "a": s + k + 0.5 * noise[0], "b": 0.8 * k + 0.7 * noise[1]})
    table["c"] = table["a"] * 0.5 - s + k + noise[2]
    return table, k, rng


@pytest.fixture(scope="module")
def scm():
    graph = cgf.Graph.from_pandas(people(0)[0], sensitive="s")
    return cgf.SCM({"a": ["s", K], "b": [K], "c": ["s", K]}).fit(graph)


def test_the_posterior_of_unseen_people_is_the_normal_one_by_hand(scm):
    table, _, _ = people(1, 500)
    found = scm.latents(cgf.Graph.from_pandas(table, sensitive="s"))
    loading, residuals = (
        np.array([1, 0.8, 1.5]),
        table[["a", "b", "c"]] - np.outer(table["s"], [1, 0, -0.5]),
    )
    noise = np.array([[0.25, 0, 0.125], [0, 0.49, 0], [0.125, 0, 1.0625]])
    gain = np.linalg.solve(np.outer(loading, loading) + noise, loading)
    assert np.corrcoef(found["k"], residuals @ gain)[0, 1] > 0.99
    assert found["k_sd"].mean() == pytest.approx(np.sqrt(1 - gain @ loading), abs=0.08)


def test_each_person_keeps_their_own_noise(scm, tmp_path):
    table = people(1, 500)[0]
    graph = cgf.Graph.from_pandas(table, sensitive="s")
    assert_same_graph(scm.counterfactual(graph, {"s": table["s"]}), graph)
    world = scm.counterfactual(graph, {"s": 1 - table["s"]})
    np.testing.assert_allclose(world.nodes["a"], table["a"] + 1 - 2 * table["s"], atol=0.12)
    scm.save(tmp_path / "scm")
    assert_same_graph(
        cgf.load(tmp_path / "scm").counterfactual(graph, {"s": 1 - table["s"]}), world
    )


def test_a_latent_removes_the_confounding_that_a_plain_fit_keeps():
    table, k, rng = people(0, 5000)
    table["visits"] = rng.poisson(np.exp(0.5 + 0.5 * k))
    table["owns"] = rng.random(5000) < expit(1.5 * k)
    table["tier"] = pd.Categorical(np.digitize(k + rng.logistic(size=5000), [-1, 1]), ordered=True)
    graph = cgf.Graph.from_pandas(table, sensitive="s")

    def effect_of_a_on_c(spec):
        world = cgf.SCM(spec).fit(graph).counterfactual(graph, {"a": lambda a: a + 1})
        return (world.nodes["c"] - table["c"]).mean()

    assert effect_of_a_on_c({"c": ["s", "a"]}) > 1.2
    spec = {"a": ["s", K], ("b", "visits", "owns", "tier"): [K], "c": ["s", "a", K]}
    assert effect_of_a_on_c(spec) == pytest.approx(0.5, abs=0.15)


def test_labels_are_not_evidence_of_a_latent():
    table = people(0, 600)[0]
    graph = cgf.Graph.from_pandas(table, sensitive="s", target="c")
    scm = cgf.SCM({("a", "b", "c"): ["s", K]}).fit(graph)
    other = cgf.Graph.from_pandas(table.assign(c=-table["c"]), sensitive="s", target="c")
    pd.testing.assert_frame_equal(scm.latents(graph), scm.latents(other))


def test_a_latent_with_one_child_is_refused():
    with pytest.raises(ValueError, match="one child"):
        cgf.SCM({"a": [K]}).fit(cgf.Graph.from_pandas(people(0, 100)[0], sensitive="s"))
