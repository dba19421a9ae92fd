"""Run each notebook, and check what its prose says."""

import ast
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import nbformat
import pytest
from matplotlib.figure import Figure

from benchmarks import compas, law_school

FOLDER = Path(__file__).parents[1] / "tutorials"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives a notebook's variables. It runs in this process, to spare a kernel's imports."""

    def variables_of(name):
        variables = {}
        for number, cell in enumerate(code_cells(FOLDER / f"{name}.ipynb"), 1):
            code, where = ast.parse(cell.source), f"{name}, cell {number}"
            last = code.body.pop() if isinstance(code.body[-1], ast.Expr) else None
            exec(compile(code, where, "exec"), variables)
            if last:
                shown = eval(compile(ast.Expression(last.value), where, "eval"), variables)
                if isinstance(shown, Figure):  # it must show itself without pyplot's help
                    assert shown._repr_png_().startswith(b"\x89PNG")
                else:
                    assert getattr(shown, "_repr_html_", shown.__repr__)()
        return SimpleNamespace(**variables)

    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield variables_of
    plt.close("all")


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_tested_and_stored_with_small_clean_outputs(path):
    assert f'run("{path.stem}")' in Path(__file__).read_text()
    assert path.stat().st_size < 200_000
    cells = code_cells(path)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]
    assert any("image/png" in output.get("data", {}) for output in outputs)


def test_own_tables_give_a_fair_model(run):
    made = run("1-own-tables")
    assert made.before["graph_flip_rate"] > 0.2
    assert (made.report.verdict, made.looser.verdict) == ("inconclusive", "within budget")
    assert made.report["auc"] < made.before["auc"]
    gaps = made.approved.diff().iloc[-1].abs()
    assert gaps["fair model"] < gaps["plain model"] / 3
    assert (made.loaded.predict(made.graph) == made.model.predict(made.graph)).all()
    assert (made.folder / "report.html").is_file()


def test_flipping_a_column_misjudges_every_model(run):
    made = run("2-flipping-a-column")
    assert (made.truth.nodes["income"] > made.graph.nodes["income"])[made.women].mean() > 0.95
    column, true, estimate = (values for _, values in made.flips.items())
    assert column.drop("fair").max() < 5 < 25 < true.drop("fair").min()
    assert true["fair"] < 5 < 25 < column["fair"]
    assert (estimate - true).abs().max() < 5


def test_what_if_and_recourse_for_one_person(run):
    made = run("3-what-if-and-recourse")
    answer = made.answer
    assert (answer.decision_before, answer.decision_after) == ("no", "yes")
    own = answer.features[answer.features["node"] == answer.node].set_index("column").drop("gender")
    assert set(own.index[own["after"] > own["before"]]) == {"schooling", "income", "savings"}
    others = answer.neighborhoods.iloc[1:]
    men = others["group_before"] == "male"
    assert men[others["tied_after"]].mean() > men[others["tied_before"]].mean()
    assert "schooling" in made.advice.do
    assert made.check.decision_after == "yes"
    assert not made.miss.found and made.miss.nearest.do
    assert made.costs["twin_cost"].item() < made.costs["cost"].item()


def test_effects_take_the_paths_that_the_text_names(run, public_data):
    made = run("4-effects")
    assert len(made.berkeley) == 4526
    lead = made.rates["Male"] - made.rates["Female"]
    assert lead["All"] == pytest.approx(1198 / 2691 - 557 / 1835)
    assert (lead.drop("All") < 0).sum() == 4
    assert abs(made.admissions["natural_direct"]) < 0.025 < 0.1 < made.admissions["total_effect"]
    assert 0 < made.grades["natural_indirect"] < made.grades["natural_direct"]
    assert made.loans["neighbors"] > made.loans["total_effect"] / 3 > 0.1
    assert abs(made.loans["edges"]) < 0.02
    with pytest.raises(ValueError, match="Did you mean 'neighbors'"):
        made.loans.plot("neighbours")


def test_rival_diagrams_make_up_for_a_wrong_one(run):
    made = run("5-wrong-diagram")
    assert "income depends on gender" in str(made.caught)
    assert made.missed.violations.empty
    assert made.alone.verdict == "contradicted" and "gender -> EDGES" in made.alone.summary()
    audited = made.report.by_diagram["flip_rate"]
    assert audited["no network"] < 0.02 < 0.05 < audited["network"]
    assert made.report.verdict == "over budget"
    plain, wrong, both = made.scores["decisions that truly change (%)"]
    assert plain > wrong > 2 * both
    assert made.scores["accuracy (%)"].is_monotonic_decreasing


def test_a_new_notion_is_met_and_brings_no_other(run):
    made = run("6-new-notion")
    plain, _, heavy = (figures for _, figures in made.figures.items())
    assert heavy["shortfall"] < plain["shortfall"] / 3
    assert heavy["auc"] == pytest.approx(plain["auc"], abs=0.02)
    assert heavy["graph_flip_rate"] > 0.05
    gain = made.approved.iloc[:, -1] - made.approved["plain"]
    assert gain["female"] > 0.1 and abs(gain["male"]) < 0.05


def test_fair_contacts_cross_genders_and_keep_to_cities(run):
    made = run("7-links")
    plain, unaware, fair = (figures for _, figures in made.figures.items())
    assert len(made.seen.edges) / len(made.graph.edges) == pytest.approx(0.8, abs=0.02)
    assert unaware["list_flip_rate"] > plain["list_flip_rate"] / 2 > 0.25
    assert (
        made.comparison.reports["fair"].verdict == "inconclusive" and fair["list_flip_rate"] < 0.1
    )
    assert fair["ndcg"] < plain["ndcg"] and fair["list_sameness"] < 0.5
    gender, city = made.shares.loc["same gender"], made.shares.loc["same city"]
    assert gender["plain"] > gender["real ties"] > 0.6
    assert gender["fair"] == pytest.approx(0.5, abs=0.1)
    assert city["fair"] > city["real ties"] > 0.6


def test_fair_recommendations_mix_the_fields_and_stay_local(run):
    made = run("8-recommendation")
    plain, less, fair = (figures for _, figures in made.figures.items())
    assert plain["list_flip_rate"] > 0.9 and less["list_flip_rate"] > 0.7
    assert made.comparison.reports["fair"].verdict == "within budget"
    assert fair["ndcg"] < plain["ndcg"]
    lean = made.shown["male"] - made.shown["female"]
    assert lean["plain"] > 2 * made.is_usual[made.clicks.index].mean() - 1 > 0.3
    assert abs(lean["fair"]) < 0.15 and made.local["fair"] > 0.9
    bias = made.figures.loc["popularity_score_correlation"]
    assert 2 * bias["less popularity"] < bias["plain"] < bias["fair"] + 0.05


def test_law_school_errors_are_the_papers(public_data):
    errors = list(law_school.held_out_errors().values())
    assert errors == pytest.approx([0.873, 0.894, 0.929, 0.918], abs=0.02)


def test_compas_gap_splits_as_published(public_data):
    found = compas.decompose(f"{public_data}/compas/compas_extract.csv", resamples=0)
    assert found["total_variation"] == pytest.approx(0.0864, abs=5e-5)
    assert 0.051 - 0.01 <= found["counterfactual_indirect"] <= 0.057 + 0.01
    assert 0.032 - 0.01 <= found["counterfactual_spurious"] <= 0.040 + 0.01
