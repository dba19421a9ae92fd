import networkx as nx
import numpy as np
import pandas as pd
import pytest
from dowhy import gcm

import causalgraphfair as cgf
from tests.helpers import SPEC, mixed_graph

gcm.config.disable_progress_bars()


@pytest.fixture(scope="module")
def chain():
    rng = np.random.default_rng(0)
    s, noise = rng.integers(2, size=2000), rng.normal(size=(4, 2000))
    table = pd.DataFrame({"s": s, "z": 50 + 5 * noise[0] + 3 * s})
    table["a"] = 2 * s + 0.3 * table["z"] + noise[1]
    table["b"] = table["a"] - s + noise[2]
    table["c"] = 0.5 * table["b"] - 0.2 * table["z"] + noise[3]
    return cgf.Graph.from_pandas(table, sensitive="s")


CHAIN = {"a": ["s", "z"], "b": ["a", "s"], "c": ["b", "z"]}


@pytest.mark.parametrize("do", [{"s": lambda s: 1 - s}, {"a": lambda a: a + 1, "z": lambda _: 48}])
def test_linear_counterfactuals_equal_dowhys(chain, do):
    theirs = gcm.InvertibleStructuralCausalModel(cgf.SCM(CHAIN).to_networkx())
    for name in chain.nodes:
        linear = gcm.AdditiveNoiseModel(gcm.ml.create_linear_regressor())
        theirs.set_causal_mechanism(name, linear if name in CHAIN else gcm.EmpiricalDistribution())
    gcm.fit(theirs, chain.nodes)
    expected = gcm.counterfactual_samples(theirs, do, observed_data=chain.nodes)[list(chain.nodes)]
    for ours in (cgf.SCM(CHAIN), cgf.SCM.from_dowhy(theirs)):
        np.testing.assert_allclose(
            ours.fit(chain).counterfactual(chain, do).nodes, expected, atol=1e-6, rtol=0
        )


def test_dowhy_can_query_our_mechanisms_of_every_kind():
    graph = mixed_graph()
    scm = cgf.SCM(SPEC).fit(graph)
    model, table = scm.to_dowhy(graph)
    theirs = gcm.counterfactual_samples(model, {"age": lambda age: age + 10}, observed_data=table)
    ours = scm.counterfactual(graph, {"age": lambda age: age + 10}).nodes
    np.testing.assert_allclose(theirs["score"], ours["score"])
    assert set(theirs["job"]) == {"x", "y", "z"}
    assert (theirs["grade"] != table["grade"]).any()
    gcm.fit(model, table)
    assert gcm.draw_samples(model, 500)["pay"].min() > 0


def test_networkx_there_and_back():
    scm = cgf.SCM(SPEC | {"visits": [cgf.latent("k"), cgf.neighbors("job", "share", "x")]})
    assert cgf.SCM.from_networkx(scm.to_networkx()).diagram == scm.diagram
    with pytest.raises(ValueError, match="cycle"):
        cgf.SCM.from_networkx(nx.DiGraph([("a", "b"), ("b", "a")]))


@pytest.mark.parametrize("value", ["x", "sum", 3])
def test_a_mean_of_neighbours_with_a_value_survives_being_written_as_text(value):
    scm = cgf.SCM({"visits": [cgf.neighbors("job", value=value)]})
    assert cgf.SCM.from_networkx(scm.to_networkx()).diagram == scm.diagram


def test_falsification_names_a_missing_arrow_and_spares_the_truth(chain, population):
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    right = cgf.SCM(CHAIN).falsify(chain)
    assert (right.falsified, right.linked_roots) == (False, ["z"])
    wrong = cgf.SCM(CHAIN | {"b": ["a"]}).falsify(chain)
    assert wrong.falsified
    assert "b depends on s" in str(wrong)
    np.testing.assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002
    parents = population.parents
    assert not cgf.SCM(parents).falsify(population.graph).falsified
    found = cgf.SCM(parents | {"income": ["schooling", "age"]}).falsify(population.graph)
    assert ["income", "gender"] in found.violations[["column", "depends_on"]].to_numpy().tolist()


def test_identification():
    k = cgf.latent("k")
    found = cgf.SCM(CHAIN).identify("s", "c")
    assert (found.method, found.variables) == ("backdoor", ("z",))
    assert cgf.SCM(CHAIN).identify("c", "a").method == "no path"
    assert not cgf.SCM({"s": [k], "y": ["s", k]}).identify("s", "y").identified
    assert cgf.SCM({"s": [k], "m": ["s"], "y": ["m", k]}).identify("s", "y").method == "frontdoor"
    assert cgf.SCM({"y": ["s"]}).identify("s", "y").identified


def test_the_drawing_has_every_variable_and_arrow(tmp_path):
    scm = cgf.SCM(SPEC | {"$a^$": ["age"]})
    figure, network = scm.draw("group"), scm.to_networkx()
    figure.savefig(tmp_path / "diagram.png")
    assert {text.get_text() for text in figure.axes[0].texts} == set(network)
    assert len(figure.axes[0].patches) == len(network.edges)


def test_the_tests_of_a_diagram_are_dowhys(chain):
    from dowhy.gcm.falsify import FalsifyConst, validate_lmc

    from causalgraphfair.scm.bridges.independence import independence_p_value as test

    ours = cgf.SCM(CHAIN | {"b": ["a"]}).falsify(chain)
    network, table, _ = ours._tested
    tests = {"independence_test": test, "conditional_independence_test": test}
    theirs = validate_lmc(network, table, n_jobs=1, **tests)[FalsifyConst.P_VALUES]
    expected = {pair: p * len(theirs) for pair, (p, _) in theirs.items() if p * len(theirs) < 0.05}
    found = ours.violations.set_index(["column", "depends_on"])["p_value"].to_dict()
    assert (ours.tests, found) == (len(theirs), pytest.approx(expected))
    assert ours.dowhy.falsifiable is not None
