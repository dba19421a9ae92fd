import numpy as np
import pandas as pd
import pytest

import causalgraphfair as cgf
from causalgraphfair import EDGES, SCM, neighbors
from causalgraphfair.scm.edges import BlockModel
from causalgraphfair.scm.mechanisms import Equation, Linear, Logistic
from tests.helpers import SPEC, as_graph, assert_same_graph, edge_set, mixed_graph, mixed_tables


@pytest.fixture(scope="module")
def graph():
    return mixed_graph()


@pytest.fixture(scope="module")
def scm(graph):
    return SCM(SPEC).fit(graph)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"age": ["pay"], "pay": ["age"]}, "cycle: (age -> pay -> age|pay -> age -> pay)"),
        ({"pay": [neighbors("pay", "sum")]}, r"cycle: .*neighbors\(pay"),
        ({EDGES: ["pay"], "pay": [neighbors("age")]}, "cycle: .*EDGES"),
        ({"pay": ["grup"]}, "'grup'. Did you mean 'group'"),
        ({"pay": [neighbors("agee")]}, "'agee'. Did you mean 'age'"),
        ({"pay": "group"}, "must be a list"),
        ({"pay": [EDGES]}, "neighbors"),
        ({"pay": ["label"]}, "label 'label' is a parent of 'pay'"),
        ({"pay": Logistic(["age"])}, "Cannot fit 'pay': it is continuous"),
        ({"pay": BlockModel(["age"])}, "describes the edges"),
        ({"score": Linear(["age"], scale="log")}, "Cannot fit 'score'.*lower bound"),
        ({"pay": [neighbors("age", "share")]}, "value="),
    ],
)
def test_a_bad_diagram_is_named(graph, spec, message):
    with pytest.raises((ValueError, TypeError), match=message):
        SCM(spec).fit(graph)


@pytest.mark.parametrize(
    ("do", "nodes", "message"),
    [
        ({"grup": "a"}, None, "Did you mean 'group'"),
        ({"group": "d"}, None, "no value 'd'. Use one of 'a', 'b', 'c'"),
        ({"group": ["a", "b"]}, None, "2 values for 240 nodes"),
        ({"group": "a"}, ["nobody"], "'nobody'"),
        ({"visits": -1}, None, "count"),
        ({"age": np.nan}, None, "missing"),
        ({"age": "old"}, None, "'old'"),
    ],
)
def test_a_bad_intervention_is_named(graph, scm, do, nodes, message):
    with pytest.raises(ValueError, match=message):
        scm.counterfactual(graph, do, nodes=nodes)


def test_an_unfitted_scm_says_so(graph):
    with pytest.raises(ValueError, match="not fitted"):
        SCM(SPEC).counterfactual(graph, {"group": "a"})


def test_one_group_cannot_be_fitted():
    nodes, _ = mixed_tables()
    with pytest.raises(ValueError, match="single value 'a'"):
        SCM({"pay": ["group"]}).fit(as_graph(nodes.assign(group="a")))


def test_every_way_of_writing_a_value_agrees(graph, scm):
    older, chosen = graph.nodes["age"] + 5, graph.ids[[7, 2]]
    expected = scm.counterfactual(graph, {"age": older}, nodes=chosen)
    assert (expected.nodes["age"] != graph.nodes["age"]).sum() == 2
    by_id = older.set_axis(graph.ids).sort_index()
    for value in (
        older.to_numpy(),
        by_id,
        list(older[[7, 2]]),
        lambda a: a + 5,
        lambda a: float(a) + 5,
    ):
        assert_same_graph(scm.counterfactual(graph, {"age": value}, nodes=chosen), expected)
    swapped = scm.counterfactual(graph, {"group": lambda g: "b" if g == "a" else "a"})
    assert swapped.nodes["group"].equals(graph.nodes["group"].map({"a": "b", "b": "a", "c": "a"}))


def test_a_linear_counterfactual_is_least_squares_by_hand(graph):
    nodes = graph.nodes
    design = np.column_stack(
        [np.ones(len(nodes)), nodes["age"], nodes["group"] == "b", nodes["group"] == "c"]
    )
    slope = np.linalg.lstsq(design, nodes["score"])[0][1]
    world = SCM({"score": Linear(["age", "group"])}).fit(graph).counterfactual(graph, {"age": 30})
    np.testing.assert_allclose(world.nodes["score"], nodes["score"] + slope * (30 - nodes["age"]))


def test_another_graph_is_read_in_the_codes_of_the_fit(graph):
    scm = SCM({"score": ["group", "age"], "job": ["group"]}).fit(graph)
    rows = graph.nodes["group"] == "c"
    few = as_graph(graph.nodes[rows][::-1])
    expected = scm.counterfactual(graph, {"group": "a"}).nodes[rows][::-1]
    pd.testing.assert_frame_equal(scm.counterfactual(few, {"group": "a"}).nodes, expected)


def star(directed=False):
    nodes = pd.DataFrame({"g": list("aabc"), "x": [1.0, 2.5, 4.0, 8.0], "y": 0.5})
    edges = pd.DataFrame({"source": [1, 2], "target": [0, 0]})
    return cgf.Graph.from_pandas(nodes, edges, sensitive="g", directed=directed)


@pytest.mark.parametrize(
    ("parent", "directed", "expected"),
    [
        (neighbors("x"), False, [3.25, 1, 1, np.nan]),
        (neighbors("x"), True, [3.25, np.nan, np.nan, np.nan]),
        (neighbors("x", "sum"), False, [6.5, 1, 1, 0]),
        (neighbors("x", "count"), False, [2, 1, 1, 0]),
        (neighbors("g", "count", "a"), False, [1, 1, 1, 0]),
        (neighbors("g", "share", "b"), False, [0.5, 0, 0, np.nan]),
        (neighbors("g"), False, [[0.5, 0.5, 0], [1, 0, 0], [1, 0, 0], [np.nan] * 3]),
    ],
)
def test_summaries_of_neighbours_by_hand(parent, directed, expected):
    graph = star(directed)
    found = parent.summarize(
        graph.columns[parent.column], graph.values[parent.column], graph.topology
    )
    np.testing.assert_array_equal(found.squeeze(), expected)


def test_edge_interventions_reach_neighbours():
    graph = star()
    equation = Equation([neighbors("x", "sum")], lambda total, noise: 0.1 * total + noise)
    change = cgf.EdgeChange(add=[(3, 1)], remove=[(0, 2)])
    world = SCM({"y": equation}).fit(graph).counterfactual(graph, {EDGES: change})
    assert edge_set(world) == {frozenset(pair) for pair in [(0, 1), (1, 3)]}
    np.testing.assert_allclose(world.nodes["y"], 0.5 + 0.1 * np.array([-4, 8, -1, 2.5]))


def test_a_saved_scm_gives_the_same_worlds(graph, scm, tmp_path):
    scm.save(tmp_path / "scm")
    loaded = cgf.load(tmp_path / "scm")
    assert loaded.summary().equals(scm.summary())
    for model in (loaded, loaded.fit(graph)):
        do = {"group": "b"}
        assert_same_graph(
            model.counterfactual(graph, do, seed=4), scm.counterfactual(graph, do, seed=4)
        )


def test_a_diagram_file_reads_what_the_scm_prints(scm, tmp_path):
    spec = SPEC | {"visits": [neighbors("owns", "count", True), cgf.latent("k")]}
    original = SCM(spec, acceptable=[("group", "score"), "job"])
    (tmp_path / "d.txt").write_text("\n".join(["# mine", *original.diagram.lines()]))
    assert SCM.from_file(tmp_path / "d.txt").diagram == original.diagram
    (tmp_path / "d.json").write_text('{"EDGES": ["group"], "pay": ["neighbors(group)"]}')
    expected = SCM({EDGES: ["group"], "pay": [neighbors("group")]})
    assert SCM.from_file(tmp_path / "d.json").diagram == expected.diagram
    (tmp_path / "bad.txt").write_text("group -> pay\npay: age")
    with pytest.raises(ValueError, match="line 2"):
        SCM.from_file(tmp_path / "bad.txt")
