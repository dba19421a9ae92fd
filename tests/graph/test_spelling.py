"""Letter case and spacing decide nothing, in names or in labels."""

import numpy as np
import pandas as pd
import pytest

import causalgraphfair as cgf
from tests.helpers import assert_same_graph

PEOPLE = pd.DataFrame(
    {"sex": ["Male", "Female"] * 4, "ok": ["yes", "yes", "no", "no"] * 2, "pay": np.arange(8) / 3}
)


@pytest.mark.parametrize("types", [None, {"sex": "categorical", "ok": ["no", "yes"]}])
@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_spellings_of_a_group_or_label_are_one(dtype, types):
    untidy = PEOPLE.copy()
    untidy.loc[[0, 2], "sex"], untidy.loc[1, "ok"] = ["male ", "MALE"], " Yes"
    untidy = untidy.astype({"sex": dtype, "ok": dtype})
    with pytest.warns(UserWarning, match="read as '(Male|yes)'") as caught:
        graph = cgf.Graph.from_pandas(untidy, sensitive="sex", target="ok", types=types)
    assert len(caught) == 2
    assert graph.columns["sex"].levels == ("Female", "Male")
    assert graph.nodes.to_dict("list") == PEOPLE.to_dict("list")
    assert untidy.loc[0, "sex"] == "male "


def test_a_declared_feature_keeps_its_codes_apart():
    nodes = PEOPLE.assign(allele=["a", "A"] * 4)
    graph = cgf.Graph.from_pandas(nodes, sensitive="sex", types={"allele": "binary"})
    assert graph.columns["allele"].levels == ("A", "a")


def test_case_does_not_decide_the_larger_label():
    graph = cgf.Graph.from_pandas(PEOPLE.replace("yes", "Yes"), sensitive="sex", target="ok")
    assert graph.columns["ok"].levels == ("no", "Yes")


def test_keywords_name_columns_in_any_spelling():
    nodes = PEOPLE.assign(**{"Client No": range(8), " part": "train"})
    roles = {"id": "client_no", "split": "Part", "types": {"PAY": "continuous"}, "favorable": "NO"}
    graph = cgf.Graph.from_pandas(nodes, sensitive=["SEX "], target="Ok", **roles)
    assert (graph.sensitive, graph.target, graph.ids.name) == (("sex",), "ok", "Client No")
    assert graph.favorable == "no"
    with pytest.raises(ValueError, match="Unknown column 'SEX'"):
        cgf.Graph.from_pandas(PEOPLE.assign(Sex=1), sensitive="SEX")


def test_diagrams_and_questions_do_too(tmp_path):
    rng = np.random.default_rng(0)
    nodes = pd.concat([PEOPLE] * 10, ignore_index=True)
    nodes["pay"] = rng.normal(size=80) + (nodes["sex"] == "Male") + 3 * (nodes["ok"] == "yes")
    edges = pd.DataFrame(rng.integers(80, size=(200, 2)))
    graph = cgf.Graph.from_pandas(nodes, edges, sensitive="sex", target="ok", favorable="yes")
    (path := tmp_path / "diagram.txt").write_text("Sex -> PAY, edges\nNeighbors(SEX) -> Pay\n")
    scm = cgf.SCM.from_file(path).fit(graph)
    assert scm.diagram.parents == {"pay": ("sex", cgf.neighbors("sex")), cgf.EDGES: ("sex",)}
    dos = [{"sex": "Male"}, {"SEX ": "male"}]
    assert_same_graph(*(scm.counterfactual(graph, do) for do in dos))
    question = (cgf.train(graph, scm, method="plain", epochs=3), graph, scm)
    assert len({cgf.what_if(*question, node=3, do=do, draws=2).after for do in dos}) == 1
    plans = [
        cgf.recourse(*question, node=3, actions={name: "free"}, costs={name: 2}).do
        for name in ("pay", "Pay")
    ]
    assert plans[0] == plans[1]
    with pytest.raises(ValueError, match="'sex' is given twice"):
        scm.counterfactual(graph, dos[0] | dos[1])
