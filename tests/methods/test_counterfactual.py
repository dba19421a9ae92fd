import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import causalgraphfair as cgf
from tests.helpers import as_graph, mixed_tables


def true_flips(model, population):
    graph = population.graph
    worlds = [population.counterfactual({"gender": value}) for value in ("female", "male")]
    return np.mean([(model.predict(w) != model.predict(graph))[graph.mask("test")] for w in worlds])


def test_only_the_default_is_fair_in_the_true_worlds(population, plain_model, fair_model):
    graph, test = population.graph, population.graph.mask("test")
    unaware = cgf.train(graph, method="unaware")
    assert true_flips(plain_model, population) > 0.08
    assert true_flips(unaware, population) > 0.08
    assert true_flips(fair_model, population) < 0.02
    auc = roc_auc_score(graph.nodes["approved"][test], fair_model.predict_proba(graph)[test, 1])
    assert auc > 0.85
    flipped = cgf.SCM({}).fit(graph).counterfactual(graph, {"gender": "male"})
    np.testing.assert_array_equal(unaware.predict_proba(flipped), unaware.predict_proba(graph))


def test_a_looser_budget_buys_utility(loans, loans_scm, fair_model):
    loose = cgf.train(loans, loans_scm, method=cgf.methods.Counterfactual(flip_budget=0.2))
    figures, strict = loose.training.validation, fair_model.training.validation
    assert strict["flip_rate"] <= 0.01 < figures["flip_rate"] <= 0.2
    assert figures["utility"] > strict["utility"]


def test_a_missed_budget_is_said(loans, loans_scm):
    with pytest.warns(UserWarning, match="before the flip budget"):
        cgf.train(loans, loans_scm, epochs=20)


@pytest.mark.parametrize(
    ("target", "sensitive"), [("tier", "group"), ("merit", "group"), ("label", ["group", "age"])]
)
def test_other_targets_and_sensitive_columns(target, sensitive):
    nodes, _ = mixed_tables(size=2000)
    talent = np.random.default_rng(1).normal(size=2000)
    merit = nodes["score"] + 1.5 * talent
    nodes = nodes[["id", "split", "group", "age", "score"]].assign(talent=talent)
    nodes[target] = {"tier": np.digitize(merit, [-1, 1]), "merit": merit, "label": merit > 0}[
        target
    ]
    graph = as_graph(nodes, target=target, sensitive=sensitive)
    scm = cgf.SCM({"score": ["group", "age"]}).fit(graph)
    models = {"plain": cgf.train(graph, method="plain"), "fair": cgf.train(graph, scm)}
    reports = cgf.compare(models, graph, scm).reports
    assert reports["plain"]["graph_flip_rate"] > 0.1
    assert reports["fair"]["graph_flip_rate"] <= 0.01 and reports["fair"].verdict == "inconclusive"
    assert reports["fair"]["r2"] > 0.6 if target == "merit" else reports["fair"]["auc"] > 0.8


@pytest.mark.filterwarnings("ignore:Training ended")
def test_the_default_on_credit_is_useful_though_few_are_refused(public_data):
    graph = cgf.datasets.credit()
    model, test = cgf.train(graph), graph.mask("test")
    assert 0.05 < np.mean(model.predict(graph)[test] == 0) < 0.15
    assert (
        model.training.validation["flip_rate"] <= 0.01 < 0.75 < model.training.validation["utility"]
    )
