import time
from dataclasses import dataclass, replace

import fairlearn.metrics
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import causalgraphfair as cgf
from causalgraphfair.counterfactuals.scenarios import interventions
from causalgraphfair.methods import Loss, Method
from causalgraphfair.reporting.leaderboard import runs
from causalgraphfair.reporting.leaderboard.meter import metered
from causalgraphfair.reporting.leaderboard.node_judge import NodeJudge
from causalgraphfair.reporting.leaderboard.protocols import few_labels
from causalgraphfair.reporting.leaderboard.selection import best
from causalgraphfair.reporting.leaderboard.tasks import RULES

QUICK = {"epochs": 10, "seeds": 1, "trials": 1}


@pytest.fixture(scope="module")
def people():
    return cgf.datasets.loans_population(300)


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr("causalgraphfair.reporting.audit_worlds._MAX_DRAWS", 2)


@pytest.fixture
def trainings(monkeypatch):
    made = []

    def train(*arguments, **keywords):
        made.append(keywords)
        return cgf.train(*arguments, **keywords)

    monkeypatch.setattr(runs, "train", train)
    return made


def regrouped(graph, **roles):
    roles = {"sensitive": "gender", "target": "approved"} | roles
    return cgf.Graph.from_pandas(graph.nodes, graph.edges, **roles)


def test_figures_equal_an_independent_calculation(people):
    graph, found = people.graph, []
    scm, test = cgf.SCM(people.parents).fit(graph), graph.mask("test")
    truth, asked = graph.nodes["approved"][test] == "yes", graph.nodes["gender"][test]
    for seed in range(2):
        model = cgf.train(graph, method="plain", epochs=10, seed=seed)
        gets = model.predict(graph)[test] == "yes"
        worlds = [people.counterfactual(do) for _, do, _ in interventions(graph, 1, seed, "audit")]
        figures = {
            name: getattr(fairlearn.metrics, name)(truth, gets, sensitive_features=asked)
            for name in ("demographic_parity_difference", "equal_opportunity_difference")
        }
        figures["auc"] = roc_auc_score(truth, model.predict_proba(graph)[test, 1])
        figures["f1"] = f1_score(truth, gets)
        figures["graph_flip_rate"] = cgf.audit(model, graph, scm, seed=seed)["graph_flip_rate"]
        flips = [(model.predict(world)[test] == "yes") != gets for world in worlds]
        moved = [world.nodes["gender"][test] != asked for world in worlds]
        figures["true_flip_rate"] = np.array(flips)[np.array(moved)].mean()
        found.append(figures)
    table = cgf.benchmark(people, "plain", **QUICK | {"seeds": 2}).to_frame().loc["graph"]
    assert list(table.index) == ["plain", "mlp", "always yes"]
    for name, values in pd.DataFrame(found).items():
        assert values.min() > 0
        assert table.loc["plain", name] == pytest.approx(np.mean(values))
        assert table.loc["plain", f"{name}_sd"] == pytest.approx(np.std(values, ddof=1))
    always = table.loc["always yes"]
    assert always["f1"] == pytest.approx(f1_score(truth, np.ones(len(truth), bool)))
    assert list(always[["auc", "true_flip_rate", "degenerate"]]) == pytest.approx([0.5, 0, 1])
    assert table.loc["plain", "degenerate"] == 0


def test_the_worst_of_several_sensitive_columns_counts_as_in_an_audit(people):
    graph = regrouped(people.graph, sensitive=["gender", "city"])
    scm = cgf.SCM({"income": ["gender"]}).fit(graph)
    row = cgf.benchmark((graph, scm), [], **QUICK).runs.iloc[0]
    model = cgf.train(graph, method="plain", encoder="mlp", epochs=10)
    assert row["graph_flip_rate"] == pytest.approx(cgf.audit(model, graph, scm)["graph_flip_rate"])


def test_resuming_retrains_nothing_and_never_mixes_settings(
    people, tmp_path, trainings, monkeypatch
):
    def board(**changes):
        trainings.clear()
        options = QUICK | {"seeds": 2, "trials": 2, "methods": [], "out": tmp_path} | changes
        return cgf.benchmark(people, **options)

    first, saved = board(), (tmp_path / "leaderboard.csv").read_text()
    assert [made["seed"] for made in trainings] == [0, 0, 1]
    assert [made["method"].schedule.prior for made in trainings[:2]] == [10, 30]
    with monkeypatch.context() as patch:
        patch.setattr(NodeJudge, "of", None)  # nor are worlds drawn
        assert repr(board()) == repr(first) and not trainings
    assert (tmp_path / "leaderboard.csv").read_text() == saved
    board(seeds=3)
    assert [made["seed"] for made in trainings] == [2]
    for loss in ({"seeds": 2}, {"trials": 1}, {"epochs": 11}, {"select": "utility"}):
        with pytest.raises(ValueError, match="another leaderboard"):
            board(**{"seeds": 3} | loss)
    board(seeds=1, trials=1, methods=["plain"], overwrite=True)
    assert [made["encoder"] for made in trainings] == ["sage"]
    for change in ({"epochs": 11}, {"protocol": "papers", "labels": 20}):
        made = board(seeds=1, trials=1, overwrite=True, **change)
        assert made.to_frame()["runs"].max() == len(trainings) == 1


def test_a_users_changed_loss_is_another_run(people, tmp_path, trainings):
    for loss in (lambda s: s.outputs.mean(), lambda s: s.outputs.mean(), lambda s: s.outputs.std()):
        board = cgf.benchmark(people, {"mine": Loss(loss)}, out=tmp_path, **QUICK)
        assert set(board.runs["status"]) == {"done"}
    assert [made["encoder"] for made in trainings] == ["sage", "mlp", "sage"]


def test_an_interrupted_run_is_not_kept(people, tmp_path, monkeypatch):
    def train(*arguments, **keywords):
        model = cgf.train(*arguments, **keywords)
        if keywords["encoder"] == "mlp":
            model.training.validation["interrupted"] = 1
        return model

    monkeypatch.setattr(runs, "train", train)
    with pytest.raises(KeyboardInterrupt):
        cgf.benchmark(people, "plain", out=tmp_path, **QUICK)
    assert [path.parent.name for path in tmp_path.rglob("*.json")] == ["plain"]


def test_test_labels_do_not_affect_the_chosen_setting(people, tmp_path):
    graph, method = people.graph, Loss(lambda step: step.outputs.mean(), 0.3)
    labels = graph.values["approved"]
    other = graph.with_values(
        {graph.columns["approved"]: np.where(graph.mask("test"), 1 - labels, labels)}
    )
    options = QUICK | {"trials": 3, "select": "utility", "out": tmp_path}
    one, two = (cgf.benchmark({"g": g}, method, **options).runs for g in (graph, other))
    pd.testing.assert_frame_equal(
        *(table.filter(regex="^val_|chosen|factor") for table in (one, two))
    )
    assert list(one["auc"]) == pytest.approx(list(1 - two["auc"]))
    trials = one[one["method"] == "custom"].set_index("factor")
    assert list(trials.index) == pytest.approx([1, 3, 1 / 3])
    assert trials["chosen"].idxmax() == trials.query("val_degenerate == False")["val_auc"].idxmax()


@pytest.mark.parametrize(("select", "winner"), [("utility", 2), ("flips", 3), ("parity", 4)])
def test_the_rule_of_selection(select, winner):
    names = ("auc", "graph_flip_rate", "demographic_parity_difference", "degenerate")
    rows = [(0.99, 0, 0, True), (0.9, 0.3, 0.3, 0), (0.8, 0, 0.3, 0), (0.8, 0.3, 0, 0)]
    trials = [{}, *(dict(zip(names, row, strict=True)) for row in rows * 2)]
    assert best(trials, select, RULES["nodes"]) == winner
    assert best(trials[:2], select, RULES["nodes"]) == 1


@dataclass
class Broken(Method):
    def reader(self, problem):
        raise RuntimeError("no | <b>luck</b>")


def test_failures_and_methods_that_do_not_apply_are_shown(people, tmp_path, trainings):
    graph = replace(people.graph, topology=type(people.graph.topology).empty(300))
    methods = {"=broken": Broken(), "both": "reweighing+rawlsgcn"}
    for retry, count in ((False, 2), (False, 2), (True, 3)):
        board = cgf.benchmark(graph, methods, out=tmp_path, retry=retry, **QUICK)
        assert len(trainings) == count
    for words in ("1 failed", "RuntimeError: no | <b>luck</b>", "not applicable", "needs edges"):
        assert words in repr(board)
    assert r"no \| \<b\>luck" in (tmp_path / "leaderboard.md").read_text()
    saved = pd.read_csv(tmp_path / "leaderboard.csv").set_index("method")["status"]
    assert (saved["'=broken"], saved["both"]) == ("failed", "not applicable")


def test_a_numeric_target(people):
    board = cgf.benchmark(regrouped(people.graph, target="savings"), [], **QUICK)
    table = board.to_frame().loc["graph"]
    assert table.loc["mlp", "r2"] > table.loc["always the mean", "r2"]
    assert "Gap in means" in repr(board) and "AUC" not in repr(board)


def test_the_papers_labels_are_few_and_balanced(people):
    graph = people.graph
    few = few_labels(graph, 40)
    assert list(few.nodes["approved"][few.mask("train")].value_counts()) == [20, 20]
    assert graph.mask("train")[few.mask("train")].all()
    assert all((few.mask(part) == graph.mask(part)).all() for part in ("val", "test"))
    most = few_labels(graph, 10_000)
    assert most.nodes["approved"][most.mask("train")].value_counts().nunique() == 1


def test_memory_is_each_runs_own_peak():
    def megabytes(size):
        with metered() as cost:
            held = [np.ones(5000) for _ in range(25 * size)]  # small, so the allocator keeps them
            time.sleep(0.1)
            del held
        return cost["memory_mb"]

    assert [megabytes(size) for size in (200, 60, 0)] == pytest.approx([200, 60, 0], abs=25)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"trials": 0}, "trials must be"),
        ({"epochs": 0}, "epochs must be"),
        ({"seeds": [1, 1]}, "distinct"),
        ({"select": "flip"}, "Did you mean 'flips'"),
        ({"encoder": "sagee"}, "Did you mean 'sage'"),
        ({"protocol": "papers"}, "how many labels"),
        ({"labels": 50}, "only under the protocol"),
        ({"methods": {"mlp": "nifty"}}, "name of a baseline"),
        ({"methods": ["plain", "plain"]}, "one name"),
    ],
)
def test_mistakes_are_refused_before_any_training(people, trainings, options, words):
    with pytest.raises(ValueError, match=words):
        cgf.benchmark(people, **{"methods": ["plain"]} | options)
    assert not trainings
