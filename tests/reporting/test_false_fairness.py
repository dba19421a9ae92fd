"""Ways in which an unfair model could pass for fair."""

import numpy as np
import pandas as pd
import pytest
import torch

import causalgraphfair as cgf
from tests.helpers import mixed_graph

SIZE = 3000
RNG = np.random.default_rng(0)
S, U = RNG.integers(2, size=SIZE), RNG.random(SIZE)
Z, A, E, LUCK = RNG.normal(size=(4, SIZE))
Y = Z + 3 * (S - 0.5) + LUCK > 0


def graph_of(columns, s=S):
    return cgf.Graph.from_pandas(
        pd.DataFrame({"s": s, "z": Z, "y": Y, **columns(s)}), sensitive="s", target="y"
    )


def missing_by_group(s):
    return {"c": np.where(np.where(s == 1, 0.9, 0.1) > U, A, np.nan)}


def related_by_group(s):
    return {"a": A, "x": (2 * s - 1) * 0.9 * A + 0.44 * E}


@pytest.mark.parametrize("columns", [missing_by_group, related_by_group])
def test_the_default_finds_proxies_that_no_columns_values_show(columns):
    graph = graph_of(columns)
    model = cgf.train(graph)
    assert (model.predict(graph_of(columns, 1 - S)) != model.predict(graph)).mean() < 0.04


def test_worlds_that_leave_a_proxy_in_place_are_contradicted():
    graph = graph_of(related_by_group)
    scm = cgf.SCM({("a", "x"): ["s"]}).fit(graph)
    report = cgf.audit(
        cgf.train(graph, method="unaware", encoder="mlp"), graph, scm, flip_budget=0.1
    )
    assert report["graph_flip_rate"] < 0.1 < report["demographic_parity_difference"]
    assert report.verdict == "contradicted"


def test_a_gap_that_an_unaffected_column_explains_is_no_contradiction():
    table = pd.DataFrame({"s": S, "z": Z + 2 * S, "x": S + E, "y": Z + 2 * S + E > 1})
    graph = cgf.Graph.from_pandas(table, sensitive="s", target="y")
    scm = cgf.SCM({"x": ["s"], "s": ["z"]}).fit(graph)
    report = cgf.audit(cgf.train(graph, scm), graph, scm, flip_budget=0.05)
    assert report["demographic_parity_difference"] > 0.3
    assert report.verdict == "within budget"


def test_a_sensitive_column_without_effect_does_not_water_down_another():
    table = pd.DataFrame({"s": S, "race": (8 * U).astype(int), "x": Z + S, "y": Z + S > 0.5})
    alone = cgf.Graph.from_pandas(
        table.drop(columns="race").assign(part="test"), sensitive="s", target="y", split="part"
    )
    both = cgf.Graph.from_pandas(
        table.assign(part="test"), sensitive=["s", "race"], target="y", split="part"
    )
    model = cgf.train(
        cgf.Graph.from_pandas(table[["s", "x", "y"]], sensitive="s", target="y"), method="unaware"
    )
    rates = [
        cgf.audit(model, g, cgf.SCM({"x": ["s"]}).fit(g))["graph_flip_rate"] for g in (alone, both)
    ]
    assert rates[1] >= 0.97 * rates[0] > 0.15


def test_edges_that_the_model_cannot_see_are_no_test():
    graph = mixed_graph()
    model = cgf.train(graph, method="unaware", encoder="mlp")
    assert cgf.audit(model, graph, cgf.SCM({cgf.EDGES: ["group"]}).fit(graph)).verdict == "untested"
    with pytest.raises(ValueError, match="between 0 and 1"):
        cgf.audit(model, graph, flip_budget=1)


def test_a_curved_effect_of_an_unaffected_column_is_no_contradiction():
    age = Z * np.where(S == 1, 14, 5)
    table = pd.DataFrame({"s": S, "age": age, "x": S + E, "y": np.abs(age) > 7})
    graph = cgf.Graph.from_pandas(table, sensitive="s", target="y")
    scm = cgf.SCM({"x": ["s"], "s": ["age"]}).fit(graph)
    report = cgf.audit(cgf.train(graph, scm, encoder="mlp"), graph, scm, flip_budget=0.05)
    assert report["demographic_parity_difference"] > 0.3
    assert report.verdict == "within budget"


class Rule(torch.nn.Module):
    """Says yes to those with merit, unless their sensitive value is too high."""

    def __init__(self, limit, bar):
        super().__init__()
        self.limit, self.bar = limit, bar

    def forward(self, x, return_embedding=False):
        assert return_embedding is False
        return 4.0 * ((x[:, 0] < self.limit) & (x[:, 1] > self.bar)) - 2


@pytest.mark.parametrize("is_number", [True, False])
def test_shutting_out_a_few_is_neither_fair_nor_merely_degenerate(is_number):
    rng = np.random.default_rng(0)
    s = rng.normal(42, 13, 4000).round() if is_number else 1 * (rng.random(4000) < 0.04)
    table = pd.DataFrame({"s": s, "z": rng.normal(size=4000), "x": rng.normal(s)})
    graph = cgf.Graph.from_pandas(table.eval("y = z > 0"), sensitive="s", target="y")
    model = cgf.wrap(Rule(70, 0) if is_number else Rule(1, -9), graph, columns=["s", "z"])
    report = cgf.audit(model, graph, cgf.SCM({"x": ["s"]}).fit(graph))
    assert report.verdict == "over budget"
    assert not cgf.audit(model.predict(graph), graph).degenerate


def test_the_findings_name_the_clear_gap_not_the_noisiest_groups():
    group = ["a"] * 500 + ["b"] * 500 + ["lucky", "unlucky"]
    decisions = np.r_[np.arange(500) < 300, np.arange(500) < 150, 1, 0]
    graph = cgf.Graph.from_pandas(
        pd.DataFrame({"s": group, "y": decisions}), sensitive="s", target="y"
    )
    findings = cgf.audit(decisions, graph, nodes=graph.ids).findings
    assert "60.0% of the 500 whose s is a and 30.0% of the 500 whose s is b" in findings[1]


def test_effects_that_cancel_are_found_in_a_model_that_needs_the_whole_graph():
    """A node's own group counts for it, and its neighbours' as much against."""
    rng, size = np.random.default_rng(0), 1200
    group, talent = np.arange(size) % 2, rng.normal(size=size)
    nodes = pd.DataFrame({"s": group, "talent": talent, "proxy": group + rng.normal(size=size)})
    source = np.repeat(np.arange(size), 3)
    edges = {"source": source, "target": 2 * rng.integers(size // 2, size=len(source)) + source % 2}
    graph = cgf.Graph.from_pandas(
        nodes.assign(y=talent > 0), pd.DataFrame(edges), sensitive="s", target="y"
    )
    model = cgf.train(graph, method="plain", encoder=cgf.nn.GraphSAGE(1, 1), epochs=1, device="cpu")
    network = model.network.requires_grad_(False)
    network.encoder.is_local, layer = False, network.encoder.convs[0]
    layer.lin_r.weight[0], layer.lin_l.weight[0] = torch.tensor([[0.2, 1, 0], [-0.2, 0, 0]])
    layer.lin_l.bias[0], network.head.weight[0], network.head.bias[0] = 0, 1, 0
    report = cgf.audit(
        model, graph, cgf.SCM({"proxy": ["s"]}).fit(graph), draws=1, flip_budget=0.035
    )
    assert report["graph_flip_rate"] < 0.035 < report["self_flip_rate"] / 2
    assert report.verdict == "over budget"
