"""Rules that treat a group badly where an average, or the audited sample, would not look."""

import numpy as np
import pandas as pd
import pytest

import causalgraphfair as cgf
from causalgraphfair.training import Feed, Problem, Reader, Task
from tests.helpers import Rule, mixed_graph

SIZE = 8000
RNG = np.random.default_rng(3)
G, X, Z, U = RNG.integers(2, size=SIZE), *RNG.normal(size=(2, SIZE)), RNG.random(SIZE)


def graph_of(types=None, favorable=None, **columns):
    table = pd.DataFrame({"g": G, "x": X, "z": Z, "y": 1 * (X + Z / 2 > 0)} | columns)
    return cgf.Graph.from_pandas(table, sensitive="g", target="y", types=types, favorable=favorable)


def audit(rule, graph, **options):
    return cgf.audit(rule, graph, cgf.SCM({"z": ["g"]}).fit(graph), draws=1, **options)


def test_only_those_who_are_changed_count_but_gears_average_keeps_everyone():
    report = audit(Rule(["g"], lambda t: t["g"] == 1), graph_of())
    assert report["graph_flip_rate"] == 1 and (report.by_scenario["flip_rate"] == 1).all()
    assert report["delta_cf"] == pytest.approx(0.5, abs=0.02)


def test_those_who_keep_their_group_have_a_rate_of_their_own(loans, loans_scm, plain_model):
    report = cgf.audit(plain_model, loans, loans_scm, draws=1)
    assert 0.02 < report["bystander_flip_rate"] < report["delta_cf"] < report["graph_flip_rate"]


@pytest.mark.parametrize("is_prize", [True, False])
def test_a_rare_decision_cannot_go_to_one_group(is_prize):
    rule = Rule(["g", "x", "z"], lambda t: ((t["x"] > 2.4) & (t["g"] == 1)) == is_prize)
    report = audit(rule, graph_of(y=1 * ((X > 2.4) == is_prize)), nodes=range(SIZE))
    assert report["graph_flip_rate"] < 0.01 and report["relative_flip_rate"] > 1.5
    assert report.verdict == "over budget" and "this rare" in report.findings[0]


def test_nor_can_a_rare_one_of_three():
    rule = Rule(["g", "x", "z"], lambda t: (t["x"] > 0) + 1 * ((t["x"] > 2.4) & (t["g"] == 1)), 3)
    report = audit(rule, graph_of(y=(X > 0) + 1 * (X > 2.4)), nodes=range(SIZE))
    assert report["graph_flip_rate"] < 0.01 and "rare decision 2" in report.findings[0]


@pytest.mark.parametrize(
    "tail", [np.exp(2 * X), np.where(U < 0.002, 1e6, X), (U < 0.2) * np.exp(2 * X)]
)
def test_a_long_tail_does_not_hide_a_move(tail):
    class Pay:
        feature_names_in_ = np.array(["g", "x", "z"], object)

        def predict(self, table):
            return (table["x"] - 0.5 * table["g"]).to_numpy()

    assert 0.1 * tail.std() > 0.5
    assert audit(Pay(), graph_of(x=tail, y=tail))["graph_flip_rate"] == 1


def test_people_without_a_label_are_audited_and_kept_from_the_penalty():
    graph = graph_of(y=np.where(X > 0.5, 1.0 * (Z > 0), np.nan))
    rule = Rule(["g", "x", "z"], lambda t: (t["x"] > -2 * t["g"]) & (t["z"] > 0))
    true = np.mean((X < 0) & (X > -2) & (Z > 0))
    assert audit(rule, graph)["graph_flip_rate"] == pytest.approx(true, abs=0.03)
    assert graph.held_out[X < 0.5].mean() == pytest.approx(0.25, abs=0.02)
    problem = Problem(graph, [], Task.of(graph), Reader(None), Feed("cpu"), 0)
    assert not graph.held_out[problem.batch(0, with_unlabelled=True).rows].any()


def test_those_who_withhold_their_group_may_not_be_refused_for_it():
    graph = graph_of(g=np.where(U < 0.05, np.nan, G))
    report = audit(Rule(["g", "x", "z"], lambda t: (t["x"] > 0) & t["g"].notna()), graph)
    assert (report["graph_flip_rate"], report["withheld_selection_rate"]) == (0, 0)
    assert report.verdict == "over budget" and "withhold" in report.findings[0]
    assert audit(Rule(["g", "x", "z"], lambda t: t["x"] > 0), graph).verdict == "within budget"


def test_a_decision_that_hangs_on_an_unstated_group_counts_against_the_bound():
    """The rule undoes the effect exactly for those who state their group, and for nobody else."""
    graph = graph_of(g=np.where(U < 0.3, np.nan, G), z=Z + 2 * G, y=1 * (Z > 0))
    report = audit(
        Rule(["g", "z"], lambda t: t["z"] > 2 * t["g"].fillna(0.5)), graph, flip_budget=0.1
    )
    true = 0.3 * np.mean(np.abs(Z) < 1)
    assert report["graph_flip_rate"] < 0.03 and report["flip_rate_upper"] > 0.75 * true
    assert report.verdict == "inconclusive" and "withhold" in report.findings[1]


def test_numbered_groups_are_not_taken_for_an_amount():
    codes = RNG.integers(30, size=SIZE)
    for first in (0, 1):
        with pytest.raises(ValueError, match=r"'categorical'.*'continuous'"):
            graph_of(g=first + codes)
    assert graph_of({"g": "continuous"}, g=codes).types["g"] == "continuous"
    # These could as well be ages, so each value is also looked at by itself.
    graph, rule = (
        graph_of(g=31 + codes),
        Rule(["g", "x", "z"], lambda t: (t["x"] > 0) & (t["g"] != 37)),
    )
    assert audit(rule, graph, flip_budget=0.05).verdict == "over budget"
    found = cgf.audit(rule.predict(graph.nodes), graph).findings
    assert sum("whose g is 37 get" in sentence for sentence in found) == 1
    assert not any("beside it" in s for s in cgf.audit(1 * ((X > 0) & (codes < 9)), graph).findings)


@pytest.fixture(scope="module")
def trained():
    graph = graph_of(z=Z + G, y=1 * (X + Z + G > 1))
    scm = cgf.SCM({"z": ["g"]}).fit(graph)
    return cgf.train(graph, scm, method="plain", threshold=0.8, epochs=60), graph, scm


def test_a_model_keeps_its_threshold(trained, tmp_path):
    model, graph, scm = trained
    model.save(tmp_path / "model")
    chances = model.predict_proba(graph)[:, 1]
    np.testing.assert_array_equal(cgf.load(tmp_path / "model").predict(graph), chances > 0.8)
    node = int(np.flatnonzero((chances > 0.55) & (chances < 0.7))[0])
    advice = cgf.recourse(model, graph, scm, node=node, actions={"x": "increase"})
    assert 0.8 <= cgf.what_if(model, graph, scm, node=node, do=advice.do).after < 0.85


@pytest.mark.parametrize("threshold", [None, 0.1])
def test_an_audit_decides_at_the_threshold(trained, threshold):
    (model, graph, scm), cut = trained, threshold or 0.8
    worlds = (graph, scm.counterfactual(graph, {"g": 1 - G}))
    before, after = (model.predict_proba(world)[graph.mask("test"), 1] > cut for world in worlds)
    report = cgf.audit(model, graph, scm, threshold=threshold, draws=1)
    assert report.by_scenario["flip_rate"]["everyone changed"] == np.mean(before != after)
    assert report["selection_rate"] == before.mean()
    assert (
        cgf.audit(model.predict_proba(graph), graph, threshold=cut)["selection_rate"]
        == before.mean()
    )


def test_a_threshold_is_about_the_favourable_label_and_needs_scores(trained):
    model, graph = trained[0], graph_of(favorable=0, z=Z + G)
    refusals = model.predict_proba(graph)[graph.mask("test"), 0]
    assert audit(model, graph, threshold=0.9)["selection_rate"] == np.mean(refusals > 0.9)
    assert audit(model, graph)["selection_rate"] == np.mean(refusals > 0.2)  # it decides as before
    for options, message in (
        ({"threshold": 1}, "between 0 and 1"),
        ({"threshold": 0.3}, "only decisions"),
    ):
        with pytest.raises(ValueError, match=message):
            audit(Rule(["x"], lambda t: t["x"] > 0), graph, **options)
    with pytest.raises(ValueError, match="own thresholds"):
        cgf.train(graph, method="reject_option", threshold=0.3)


def test_training_keeps_the_decisions_steady_at_its_threshold(population, loans_scm):
    graph = population.graph
    model = cgf.train(graph, loans_scm, threshold=0.8)
    report = cgf.audit(model, graph, loans_scm, draws=2)
    assert report["graph_flip_rate"] <= 0.01 and 0.1 < report["selection_rate"] < 0.4


@pytest.mark.parametrize("labels", [("no", "yes"), ("approved", "denied"), (1, 2)])
def test_spelling_never_says_which_label_is_good(labels):
    values = np.array(labels)[1 * (X > 0)]
    graph, scm = graph_of(y=values), cgf.SCM({})
    model = cgf.train(graph, method="plain", epochs=30)
    report = audit(model, graph)
    assert "favourable" not in report.to_html() + str(report) and "favorable=" in report.summary()
    asked = {"node": int(X.argmax()), "actions": {"x": "free"}}
    for ask in (
        lambda: cgf.recourse(model, graph, scm.fit(graph), **asked),
        lambda: audit(model, graph, threshold=0.3),
    ):
        with pytest.raises(ValueError, match="favorable="):
            ask()
    assert cgf.counterfactual_explanation(model, graph, **asked).do["x"] < 0.3
    told = graph_of(favorable=labels[0], y=values)
    assert cgf.recourse(model, told, scm.fit(told), **asked).do["x"] < 0.3
    assert f"favourable decision (y = {labels[0]})" in audit(model, told).summary()


def test_the_convention_for_zero_and_one_is_said():
    report = audit(Rule(["x", "z"], lambda t: t["x"] > 0), graph_of())
    assert "favourable decision (y = 1)" in report.summary()
    assert any("By convention" in note for note in report.notes)


def test_the_page_names_nobody_and_records_what_was_audited(tmp_path):
    graph = mixed_graph()
    scm = cgf.SCM({"score": ["group"]}).fit(graph)
    model = cgf.train(graph, scm, method="unaware", epochs=20)
    report = cgf.audit(model, graph, scm, draws=1, actions={"age": "free"})
    for name_people in (False, True):
        page = report.to_html(name_people=name_people)
        assert any(f">{name}<" in page for name in graph.ids) == name_people
    assert report.record["date"] in page and cgf.__version__ in page and "logistic" in page
    model.save(tmp_path / "model")
    scm.save(tmp_path / "scm")

    def differing(*audited):
        found = cgf.audit(*audited, draws=1).record["fingerprints"]
        return [name for name in found if found[name] != report.record["fingerprints"][name]]

    assert not differing(cgf.load(tmp_path / "model"), mixed_graph(), cgf.load(tmp_path / "scm"))
    assert differing(model, mixed_graph(1), scm) == ["data"]
    assert differing(model, graph, scm.perturbed(0)) == ["scm"]
    assert differing(cgf.train(graph, method="unaware", epochs=20, seed=1), graph, scm) == ["model"]


def test_those_who_withhold_their_group_may_not_be_judged_by_a_proxy():
    graph = graph_of(g=np.where(U < 0.3, np.nan, G), z=Z + G, is_short=U < 0.3)
    rule = Rule(["x", "z", "is_short"], lambda t: np.where(t["is_short"], t["z"] > 0.5, t["x"] > 0))
    report = audit(rule, graph, flip_budget=0.05)
    assert report["graph_flip_rate"] == 0 and report.verdict == "inconclusive"
    assert report["flip_rate_upper"] > 0.3 * np.mean(np.abs(Z) < 0.5)


def test_a_small_group_with_far_values_is_not_dropped_as_wild():
    few = 1 * (U < 0.004)
    graph = graph_of(g=few, z=Z + 15 * few)
    assert audit(Rule(["g", "z"], lambda t: t["z"] > 0), graph).verdict == "over budget"
    assert audit(Rule(["g", "z"], lambda t: t["z"] > 15 * t["g"]), graph).verdict == "inconclusive"


def test_a_group_of_one_cannot_show_a_fair_rule_to_be_unfair():
    graph = graph_of(g=np.where(np.arange(SIZE) == np.abs(Z - 1).argmin(), 2, G))
    report = audit(Rule(["z"], lambda t: t["z"] > 0), graph)
    assert report["graph_flip_rate"] > 0.1 and report.verdict == "inconclusive"
    assert (
        audit(Rule(["g", "x"], lambda t: (t["x"] > 0) & (t["g"] < 2)), graph).verdict
        == "over budget"
    )


def test_a_number_with_a_threshold_is_judged_by_its_decisions():
    class Pay:
        feature_names_in_ = np.array(["g", "x", "z"], object)

        def predict(self, table):
            return (table["x"] * (1 + table["g"] * (table["x"] > 0))).to_numpy()

    verdicts = [audit(Pay(), graph_of(y=X), threshold=cut).verdict for cut in (None, 0, 100)]
    assert verdicts == ["over budget", "within budget", "degenerate"]


def test_the_order_of_rival_diagrams_does_not_matter_and_an_empty_column_does_no_harm():
    graph, rule = graph_of(), Rule(["x"], lambda t: t["x"] > 0)
    rivals = [cgf.SCM({name: ["g"]}).fit(graph) for name in "xz"]
    assert (
        len({cgf.audit(rule, graph, order, draws=1).verdict for order in (rivals, rivals[::-1])})
        == 1
    )
    linked = graph_of(empty=np.nan).with_similarity_edges(["x"], neighbors=2)
    with pytest.raises(ValueError, match="'empty' has no values"):
        cgf.SCM.default(linked)
