import numpy as np
import pandas as pd
import pytest

import causalgraphfair as cgf
from causalgraphfair.scm.mechanisms import Equation, choice

SPEC = {
    "s": choice({0: 0.5, 1: 0.5}),
    "a": Equation(["s"], lambda s, noise: s + noise),
    "b": Equation(["s", "a"], lambda s, a, noise: 10 * s + 100 * a + noise),
    "c": Equation(["a", "b"], lambda a, b, noise: 1000 * a + b + noise),
}


@pytest.mark.parametrize(
    ("blocked", "expected"),
    [
        ([], [1, 110, 1110]),
        ([("s", "a")], [0, 10, 10]),
        (["a"], [0, 10, 10]),
        ([("s", "b")], [1, 100, 1100]),
        ([("s", "a", "b")], [1, 10, 1010]),
        ([("s", "a", "b", "c")], [1, 110, 1010]),
        ([("s", "a", "c"), ("s", "b", "c")], [1, 110, 100]),
    ],
)
def test_blocked_paths_by_hand(blocked, expected):
    graph = cgf.SCM(SPEC).sample(40, sensitive="s").graph
    world = cgf.SCM(SPEC).fit(graph).counterfactual(graph, {"s": 1}, blocked=blocked)
    change = (world.nodes - graph.nodes)[["a", "b", "c"]]
    np.testing.assert_allclose(change, np.outer(1 - graph.nodes["s"], expected), atol=1e-6)


def test_a_path_must_follow_arrows():
    with pytest.raises(ValueError, match="needs an arrow s -> c"):
        cgf.SCM(SPEC, acceptable=[("s", "c")])


@pytest.fixture(scope="module")
def admissions():
    rng = np.random.default_rng(0)
    s, noise = rng.integers(2, size=2500), rng.normal(size=(3, 2500))
    table = pd.DataFrame({"s": s, "course": 2 * s + noise[0], "letter": s + noise[1]})
    table["admitted"] = 2 * table["course"] + table["letter"] + noise[2] > 2.5
    return cgf.Graph.from_pandas(table, sensitive="s", target="admitted")


def test_training_and_audit_honour_acceptable_paths(admissions):
    spec = {"course": ["s"], "letter": ["s"]}
    strict = cgf.SCM(spec).fit(admissions)
    lenient = cgf.SCM(spec, acceptable=[("s", "course")]).fit(admissions)
    model = cgf.train(admissions, lenient)
    report = cgf.audit(model, admissions, lenient, flip_budget=0.05)
    assert report["graph_flip_rate"] <= 0.01 and "s → course" in report.to_html()
    assert (report.verdict, report["auc"] > 0.95) == ("within budget", True)
    assert "acceptable: s -> course" in report.diagram.lines()
    assert cgf.audit(model, admissions, strict)["graph_flip_rate"] > 0.15


def test_rival_diagrams_give_a_range_and_can_all_be_trained_against(admissions):
    talent = np.random.default_rng(1).normal(size=len(admissions))
    nodes = admissions.nodes.assign(talent=talent).eval(
        "admitted = course + letter + 2 * talent > 1.5"
    )
    graph = cgf.Graph.from_pandas(nodes, sensitive="s", target="admitted")
    specs = {"letter": {"letter": ["s"]}, "both": {"course": ["s"], "letter": ["s"]}}
    rivals = {name: cgf.SCM(spec).fit(graph) for name, spec in specs.items()}
    report = cgf.audit(cgf.train(graph, rivals["letter"]), graph, rivals)
    rates = report.by_diagram["flip_rate"]
    assert report["best_flip_rate"] == rates["letter"] <= 0.01 < rates["both"]
    assert (report["graph_flip_rate"], report.verdict) == (
        pytest.approx(rates["both"]),
        "over budget",
    )
    report = cgf.audit(cgf.train(graph, rivals), graph, rivals, flip_budget=0.05)
    assert report["graph_flip_rate"] <= 0.01
    assert (report.verdict, report["auc"] > 0.75) == ("within budget", True)
