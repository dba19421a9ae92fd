import json

import fairlearn.metrics
import numpy as np
import pandas as pd
import pytest
import sklearn.metrics
import torch
import torch_geometric.nn

import causalgraphfair as cgf
from tests.helpers import as_graph, mixed_tables


def test_figures_equal_those_worked_out_from_predictions(population, loans_scm, plain_model):
    graph, test = population.graph, population.graph.mask("test")
    report = cgf.audit(plain_model, graph, loans_scm)
    nodes, decisions = graph.nodes, plain_model.predict(graph)
    truth, chosen = (nodes["approved"] == "yes")[test], (decisions == "yes")[test]
    for name in ("demographic_parity", "equal_opportunity", "equalized_odds"):
        theirs = getattr(fairlearn.metrics, f"{name}_difference")
        expected = theirs(truth, chosen, sensitive_features=nodes["gender"][test])
        assert report[f"{name}_difference"] == pytest.approx(expected)
    assert report["f1"] == pytest.approx(sklearn.metrics.f1_score(truth, chosen))
    assert report.to_dict()["baselines"]["accuracy"] == pytest.approx(truth.mean())
    swapped = nodes.assign(gender=nodes["gender"].map({"male": "female", "female": "male"}))
    flipped = cgf.Graph.from_pandas(swapped, graph.edges, sensitive="gender", target="approved")
    assert report["column_flip_rate"] == (plain_model.predict(flipped) != decisions)[test].mean()
    true_world = population.counterfactual({"gender": swapped["gender"]})
    true_rate = (plain_model.predict(true_world) != decisions)[test].mean()
    assert report.by_scenario.loc["everyone changed", "flip_rate"] == pytest.approx(
        true_rate, abs=0.04
    )
    assert report.verdict == "over budget"


def test_the_fair_model_is_explained(loans, loans_scm, fair_model):
    report = cgf.audit(fair_model, loans, loans_scm, flip_budget=0.06)
    assert report.verdict == "within budget" and report["graph_flip_rate"] <= 0.01
    assert report["column_flip_rate"] > 0.05
    text = " ".join(str(report).split())
    assert "undo its effects" in text
    assert "gender, city -> EDGES" in text
    assert "No diagram was given" in str(cgf.audit(fair_model, loans, draws=1))


def test_a_constant_model_is_degenerate_not_fair(loans, loans_scm):
    model = cgf.train(loans, method="plain", epochs=1)
    with torch.no_grad():
        model.network.head.bias += 100
    report = cgf.audit(model, loans, loans_scm, draws=1)
    assert (report["graph_flip_rate"], report.verdict) == (0, "degenerate")


def test_the_groups_flip_rates_average_to_the_overall_one():
    rng = np.random.default_rng(0)
    rare, merit = rng.random(8000) < 0.015, rng.normal(size=8000)
    nodes = pd.DataFrame({"rare": rare, "x": merit - 2 * rare}).eval("y = x > 0")
    graph = cgf.Graph.from_pandas(nodes, sensitive="rare", target="y")
    scm = cgf.SCM({"x": ["rare"]}).fit(graph)
    model = cgf.train(graph, method="plain")
    report = cgf.audit(model, graph, scm)
    flips = report.by_group["flip_rate"]
    assert np.average(flips, weights=report.by_group["size"]) == pytest.approx(
        report["graph_flip_rate"], rel=0.05
    )


def test_a_diagram_in_which_the_group_causes_nothing_is_no_evidence(loans):
    model = cgf.train(loans, method="unaware", epochs=30)
    assert (
        cgf.audit(model, loans, cgf.SCM({"savings": ["income"]}).fit(loans)).verdict == "untested"
    )


def test_the_favourable_label_decides_what_selection_means():
    nodes, _ = mixed_tables()
    rates = []
    for favorable in ("yes", "no"):
        graph = as_graph(nodes, favorable=favorable)
        rates.append(
            cgf.audit(cgf.train(graph, method="plain", epochs=20), graph, draws=1)["selection_rate"]
        )
    assert sum(rates) == pytest.approx(1)


def test_missing_groups_are_counted_and_undefined_gaps_explained(tmp_path):
    nodes, _ = mixed_tables()
    test = nodes.index[nodes["split"] == "test"]
    nodes.loc[test[:4], "group"] = None
    nodes.loc[nodes["group"] == "c", "label"] = "no"
    nodes["group"] = nodes["group"].replace("a", "<script>a")
    graph = as_graph(nodes)
    report = cgf.audit(cgf.train(graph, method="plain", epochs=20), graph, draws=1)
    assert report.by_group["size"].sum() == len(test) - 4
    assert np.isnan(report["equal_opportunity_difference"])
    assert any("4 nodes have no sensitive value" in note for note in report.notes)
    assert any("group 'c' is undefined" in note for note in report.notes)
    report.to_json(tmp_path / "report.json")
    assert (
        json.loads((tmp_path / "report.json").read_text())["metrics"][
            "equal_opportunity_difference"
        ]
        is None
    )
    page = report.to_html(tmp_path / "report.html")
    assert "<script>" not in page
    assert "&lt;script&gt;a" in page


class NeighboursGroup(torch.nn.Module):
    """Reads only the mean of the neighbours' first column."""

    def __init__(self):
        super().__init__()
        self.mean = torch_geometric.nn.SimpleConv("mean")

    def forward(self, x, edge_index):
        return 10 * self.mean(x[:, :1], edge_index)


def test_a_model_of_its_neighbours_group_flips_only_with_its_neighbours(loans):
    share = loans.topology.adjacency @ loans.values["gender"] / np.maximum(loans.topology.degree, 1)
    graph = cgf.Graph.from_pandas(
        loans.nodes.assign(approved=share > 0.5), loans.edges, sensitive="gender", target="approved"
    )
    model = cgf.train(graph, method="plain", encoder=NeighboursGroup())
    report = cgf.audit(model, graph, cgf.SCM({"schooling": ["gender"]}).fit(graph), draws=1)
    assert report["self_flip_rate"] == 0
    assert report["neighbor_flip_rate"] > 0.85
    assert report["neighbor_r2"] > 0.7
    assert report["counterfactual_parity"] > 0.95


def test_figures_of_nodes_alone_are_those_of_what_if_each(loans, plain_model):
    scm = cgf.SCM({"schooling": ["gender"], "income": ["gender", cgf.neighbors("gender")]}).fit(
        loans
    )
    report = cgf.audit(plain_model, loans, scm, draws=1)
    do = {"gender": lambda gender: "male" if gender == "female" else "female"}
    each = cgf.what_if_each(plain_model, loans, scm, do=do, nodes=loans.ids[loans.mask("test")])
    assert report["self_flip_rate"] == each["flips"].mean() > 0
    largest = (each["after"] - each["before"]).abs().nlargest(10)
    assert report.most_affected.index.tolist() == largest.index.tolist()
