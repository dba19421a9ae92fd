import numpy as np
import pandas as pd
import pytest

import causalgraphfair as cgf
from causalgraphfair.counterfactuals import scenarios
from causalgraphfair.scm.contradictions import contradictions
from tests.helpers import SPEC, Rule, mixed_graph

SIZE = 3000
TRUE = {cgf.EDGES: ["g"], "a": ["g", "root"], "b": ["a", "g", cgf.neighbors("g")], "c": ["b"]}


def simulate(seed=0, peers=0.0, homophily=0.7, **more):
    rng = np.random.default_rng(seed)
    g, root, (u, v, w, e) = (
        rng.integers(2, size=SIZE),
        rng.normal(size=SIZE),
        rng.normal(size=(4, SIZE)),
    )
    ends = rng.integers(SIZE, size=(2, 8 * SIZE))
    ends = ends[:, (g[ends[0]] == g[ends[1]]) | (rng.random(8 * SIZE) > homophily)]
    edges = pd.DataFrame(np.unique(np.sort(ends.T), axis=0), columns=["source", "target"]).query(
        "source != target"
    )
    own, other = np.r_[edges, edges.to_numpy()[:, ::-1]].T

    def around(values):
        return np.bincount(own, values[other], SIZE) / np.maximum(
            np.bincount(own, minlength=SIZE), 1
        )

    a = g + 0.5 * root + u
    b = start = 0.5 * a + 0.5 * g + 1.5 * around(g) + v
    for _ in range(30):
        b = start + peers * around(b)
    table = pd.DataFrame({"g": g, "root": root, "a": a, "b": b, "c": 0.6 * b + w})
    table = table.assign(**{name: make(table, e) for name, make in more.items()})
    return cgf.Graph.from_pandas(table.assign(y=1 * (root > 0)), edges, sensitive="g", target="y")


def arrows(graph, spec, read=None, acceptable=()):
    scm = cgf.SCM({k: v for k, v in spec.items() if v}, acceptable=acceptable).fit(graph)
    worlds = [scm.world(graph, scenarios(graph, 0)["random mix"], seed=seed) for seed in (0, 1)]
    return [
        found.arrow
        for found in contradictions(worlds, read or [*graph.features, cgf.EDGES], 0.01, 0)
    ]


def test_right_diagrams_are_seldom_contradicted():
    assert sum(bool(arrows(simulate(seed), TRUE)) for seed in range(25)) <= 1


def test_nor_is_a_right_one_with_every_kind_of_column():
    spec = {("pay", "visits", "owns", "job", "debt"): ["group"]}
    spec |= {"score": SPEC["score"], "grade": ["score"], cgf.EDGES: ["group"]}
    assert sum(bool(arrows(mixed_graph(seed, 1500), spec)) for seed in range(6)) == 0


@pytest.mark.parametrize("acceptable", [(), [("g", "b")]])
@pytest.mark.parametrize(
    ("change", "arrow"),
    [
        ({"a": ["root"]}, ("g", "a")),
        ({"c": None}, ("g", "c")),
        ({"b": ["a", "g"]}, ("neighbors(g)", "b")),
        ({"c": ["g"]}, ("b", "c")),
        ({cgf.EDGES: None}, ("g", "EDGES")),
    ],
)
def test_the_missing_arrow_is_named(change, arrow, acceptable):
    assert arrow in arrows(simulate(), TRUE | change, acceptable=acceptable)


def test_peers_that_are_left_out_are_found():
    graph = simulate(peers=0.4)
    assert ("neighbors(b)", "b") in arrows(graph, TRUE)
    assert not arrows(graph, TRUE | {"b": [*TRUE["b"], cgf.neighbors("b")]})


def test_a_shape_that_a_given_mechanism_misses_is_found_and_a_chosen_one_follows():
    graph = simulate(d=lambda t, e: np.where(t["g"], np.sign(e) + 0.2 * e, e))
    assert arrows(graph, TRUE | {"d": cgf.mechanisms.Linear(["g"])}) == [("g", "d")]
    assert not arrows(graph, TRUE | {"d": ["g"]})


@pytest.mark.parametrize(
    "proxy",
    [
        lambda t, e: e * (1 + t["g"]),
        lambda t, e: np.where((t["g"] == 1) & (e > 1), "north", "south"),
        lambda t, e: t["root"].where((t["g"] == 1) | (e > -0.5)),
        lambda t, e: np.where(t["g"], 0.98 * np.sign(e) + 0.2 * np.roll(e, 1), e),
        lambda t, e: (
            "zip "
            + pd.Series(np.where(e < 0.5, t.index % 12, 12 + 2 * (t.index % 15) + t["g"])).astype(
                str
            )
        ),
    ],
    ids=["spread", "category", "missing", "shape", "rare categories"],
)
def test_an_unaffected_column_that_tells_the_group_counts_only_if_it_is_read(proxy):
    graph = simulate(d=proxy)
    assert arrows(graph, TRUE) == [("g", "d")]
    assert not arrows(graph, TRUE, read=["a", "b", "c", "root"])


def test_the_tests_stay_on_where_the_group_has_a_cause():
    graph = simulate(cause=lambda t, e: t["g"] + e, proxy=lambda t, e: t["g"] + np.roll(e, 1))
    assert arrows(graph, TRUE | {"g": ["cause"]}) == [("g", "proxy")]


def test_a_dependence_that_moves_no_counterfactual_is_let_be():
    graph = simulate(d=lambda t, e: t["g"] + e, f=lambda t, e: t["g"] + e + np.roll(e, 1))
    scm = cgf.SCM(TRUE | {("d", "f"): ["g"]})
    assert scm.falsify(graph).falsified and not arrows(graph, TRUE | {("d", "f"): ["g"]})


def test_the_verdict_names_the_arrow_unless_a_rival_stands():
    graph = simulate()
    wrong, right = (cgf.SCM(spec).fit(graph) for spec in ({"b": ["g"], "a": ["root"]}, TRUE))
    rule = Rule(["a", "b", "g", "root"], lambda t: t["root"] > 0)
    report = cgf.audit(rule, graph, wrong, draws=1)
    assert report.verdict == "contradicted" and "Add the arrow g -> a." in " ".join(report.findings)
    assert cgf.audit(rule, graph, [wrong, right], draws=1).verdict == "within budget"


def test_the_default_follows_an_effect_through_columns_and_neighbours():
    graph = simulate()
    parents = cgf.SCM.default(graph).diagram.parents
    assert {name: set(own) - {"g"} for name, own in parents.items()} == {
        "root": set(),
        "a": {"root"},
        "b": {"a", cgf.neighbors("g")},
        "c": {"b"},
        cgf.EDGES: set(),
    }
    # Where the columns make the edges, neighbours' groups are no cause of them.
    linked = cgf.SCM.default(graph.with_similarity_edges(["a", "b", "c"]))
    assert cgf.neighbors("g") not in linked.diagram.order


def test_numbered_categories_are_no_amounts_to_falsify():
    rng = np.random.default_rng(0)
    g = rng.integers(2, size=SIZE)
    job = 2 * rng.integers(8, size=SIZE) + (rng.random(SIZE) < 0.2 + 0.6 * g)
    table = pd.DataFrame({"g": g, "job": job, "x": job % 2 + rng.normal(size=SIZE)})
    graph = cgf.Graph.from_pandas(table, sensitive="g", types={"job": "categorical"})
    assert not cgf.SCM({"job": ["g"], "x": ["job"]}).falsify(graph).falsified


def verdict_of(table, spec, rule, sensitive="g"):
    graph = cgf.Graph.from_pandas(table.assign(y=table.index % 2), sensitive=sensitive, target="y")
    return cgf.audit(Rule(list(table), rule), graph, cgf.SCM(spec).fit(graph), draws=1)


@pytest.fixture(scope="module")
def many():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(20_000, 22))).add_prefix("u")
    return table.assign(g=rng.integers(2, size=len(table)), h=rng.integers(2, size=len(table)))


def test_a_column_that_tells_only_a_combination_of_groups(many):
    table = many[["g", "h", "u0"]].assign(z=many["u1"] + (many["g"] ^ many["h"]))
    report = verdict_of(table, {"u0": ["g", "h"]}, lambda t: t["z"] > 0.5, ["g", "h"])
    assert report.verdict == "contradicted" and "g, h -> z" in report.findings[1]


def test_many_weak_proxies_add_up(many):
    weak = [f"u{index}" for index in range(1, 22)]
    table = many[["g", "u0"]].join(many[weak].add(0.04 * many["g"], axis=0))
    assert (
        verdict_of(table, {"u0": ["g"]}, lambda t: t[weak].sum(axis=1) > 0).verdict
        == "contradicted"
    )


def test_a_hand_written_equation_is_held_to_the_budget(many):
    table = many[["g"]].assign(x=many["u0"] + many["g"])
    for effect, expected in ((1, "within budget"), (0.88, "contradicted")):
        spec = {"x": cgf.mechanisms.Equation(["g"], lambda g, u, effect=effect: effect * g + u)}
        assert verdict_of(table, spec, lambda t, e=effect: t["x"] > e * t["g"]).verdict == expected


def test_a_curved_common_cause_is_no_contradiction(many):
    wave = np.sin(3 * many["u0"])
    table = many[["u0", "u3"]].assign(g=1 * (wave + many["u1"] > 0), z=wave + many["u2"])
    spec = {"g": ["u0"], "z": ["u0"], "u3": ["g"]}
    assert verdict_of(table, spec, lambda t: t["z"] > 0).verdict == "within budget"
